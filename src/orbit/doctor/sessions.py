"""The stores, the index, and the state signal that each agent gives."""

import os
from collections import Counter
from collections.abc import Collection, Iterator

from orbit import paths
from orbit.agents import AGENTS, supports
from orbit.agents.contract.health import health
from orbit.agents.contract.store import store
from orbit.config.settings import Config
from orbit.doctor.check import Check, from_error
from orbit.model import Session
from orbit.sessions.monitor import Monitor
from orbit.text import plural

SHOWN_PROBLEMS = 10


def check_sessions(config: Config, installed: Collection[str]) -> Iterator[Check]:
    with Monitor(config) as monitor:
        snapshot = monitor.snapshot()
        verdict = monitor.query(lambda db: db.execute("PRAGMA quick_check(1)").fetchone()[0])
        database = monitor.catalogue.database
    for agent in AGENTS:
        rows = [row for row in snapshot.sessions if row.agent == agent]
        if rows or agent in installed:
            yield _check_store(agent, rows, agent in installed)
            if supports(agent, "health"):
                yield _check_signal(agent, rows)
    problems = [warning for warning in snapshot.warnings if warning != database.problem]
    for problem in problems[:SHOWN_PROBLEMS]:
        yield from_error("sessions", "warn", problem, "check its permissions, or move it away")
    if more := problems[SHOWN_PROBLEMS:]:
        yield Check("sessions", "warn", f"and {len(more)} more", "`orbit --list` names them all")
    where = paths.tilde(database.path)
    if database.problem:
        remedy = f"make {paths.tilde(paths.cache())} writable, or set XDG_CACHE_HOME"
        yield Check("index", "warn", database.problem, remedy)
    elif verdict != "ok":
        yield Check("index", "fail", f"{where} is damaged", "delete it; orbit builds it again")
    else:
        yield Check("index", "ok", f"{plural(len(snapshot.sessions), 'session')} in {where}")


def _check_store(agent: str, rows: list[Session], installed: bool) -> Check:
    name, root = f"{agent} store", store(agent).root()
    if not os.path.exists(root):
        return Check(name, "ok", f"none yet at {paths.tilde(root)}")
    detail = f"{plural(len(rows), 'session')} in {paths.tilde(root)}"
    if installed:
        return Check(name, "ok", detail)
    remedy = f"install {AGENTS[agent].label}, or set agents.{agent}.command in config.toml"
    return Check(name, "warn", f"{detail}, but no CLI to resume with", remedy)


def _check_signal(agent: str, rows: list[Session]) -> Check:
    description, remedy = health(agent).signalling()
    sources = Counter(row.status.source for row in rows if row.status.running)
    if sources:
        seen = ", ".join(f"{number} by {source}" for source, number in sources.items())
        description += f" (live now: {seen})"
    return Check(f"{agent} state", "warn" if remedy else "ok", description, remedy)
