"""Watch a wave until it ends. The loop only reads and escalates: it types nothing anywhere."""

import os
import time
from collections.abc import Callable
from typing import NamedTuple

from orbit.config.settings import Config
from orbit.errors import OrbitError
from orbit.git import branches, worktrees
from orbit.model import Session
from orbit.records import waves
from orbit.records.journals import Journal
from orbit.records.rosters import Agent, State
from orbit.records.waves import SUPERVISOR, Member, Receipt
from orbit.sessions.evidence.waves import sessions_of
from orbit.sessions.monitor import Monitor
from orbit.wave.broker import messages, truth
from orbit.wave.broker.paging import read_page
from orbit.wave.broker.publish import open_journal, publishing
from orbit.wave.config.settings import WaveConfig
from orbit.wave.kit import files
from orbit.wave.launch import running
from orbit.wave.launch.context import locked
from orbit.wave.loop import lease
from orbit.wave.loop.judge import Escalation, Judge, Merge, Outcome, Sight

POLL_SECONDS = 2.0
TAG = "[drive-loop]"


class Summary(NamedTuple):
    outcome: Outcome
    # Each agent's id, the furthest that it got, and what git says of its branch.
    agents: list[tuple[str, str, Merge]]
    escalations: list[Escalation]
    logs: list[str]


def drive(
    receipt: Receipt, config: WaveConfig, orbit: Config, announce: Callable[[str], None]
) -> Summary:
    with (
        lease.holding(receipt) as still_held,
        open_journal(receipt) as journal,
        truth.open_monitor(orbit, streaming=True) as monitor,
    ):
        loop = _Loop(receipt, Judge(config.supervisor.correction), journal, monitor, announce)
        files.write_root_brief(receipt, driven=True)
        announce(f"Driving {receipt.session_name}. Ctrl+C ends the loop, not the wave.")
        try:
            while not (outcome := loop.step() if still_held() else "session-torn-down"):
                time.sleep(POLL_SECONDS)
        finally:
            # A purge that is under way finishes first, so that the file is not written after it.
            with locked(receipt.git_dir):
                if still_held() and (last := waves.load(receipt.session_name)):
                    files.write_root_brief(last, driven=False)
        return loop.summary(outcome)


class _Loop:
    def __init__(
        self,
        receipt: Receipt,
        judge: Judge,
        journal: Journal,
        monitor: Monitor,
        announce: Callable[[str], None],
    ) -> None:
        self._receipt, self._judge, self._journal = receipt, judge, journal
        self._monitor, self._announce = monitor, announce
        self._heard = 0
        self._began = time.time()

    def step(self) -> Outcome | None:
        receipt = waves.load(self._receipt.session_name)
        if not receipt or receipt.created_at != self._receipt.created_at:
            return "session-torn-down"
        self._receipt, found = receipt, running.look(receipt)
        if receipt.status == "stopped" or not found.panes:
            return "session-torn-down"
        if receipt.status == "paused":
            return None
        while (page := read_page(self._journal, self._heard)).entries:
            for message in page.messages:
                self._judge.hear(message)
            self._heard = page.last_seq
        sessions = sessions_of(receipt, self._monitor.snapshot().sessions)
        state, now = self._journal.read(), time.time()
        sights = {one.agent_id: _sight(one, found, sessions, state) for one in receipt.worktrees}
        for escalation in self._judge.escalate(sights, now):
            self._raise(escalation, sights[escalation.agent])
        orchestrator = state.orchestrator(receipt.launched_at)
        over = orchestrator == "finished" or self._judge.all_finished(sights)
        merges = [self._merge(member) for member in receipt.worktrees] if over else None
        # A loop that is started again on an old wave gives it a whole new term.
        idle = min(state.idle_seconds(now), now - self._began)
        return self._judge.conclude(sights, orchestrator, merges, idle, now)

    def _raise(self, escalation: Escalation, sight: Sight) -> None:
        # The time makes a repeat a new question. The same words would be queued only once.
        line = f"{time.strftime('%H:%M:%S')} {escalation}"
        with publishing(self._journal) as transaction:
            transaction.say(messages.question(SUPERVISOR, f"{TAG} {line}"))
            if escalation.kind == "permission" and sight.status and sight.status.waiting_for:
                body = {"command": sight.status.waiting_for[:300]}
                title = f"An agent needed approval for: {body['command']}"
                now = transaction.now
                transaction.learn([messages.learning("permission_pattern", title, body, now)])
        self._announce(line)

    def _merge(self, member: Member) -> Merge:
        repo, path = self._receipt.repo_path, member.worktree_path
        try:
            if not branches.tip(repo, member.branch):
                return "unknown"
            if not branches.is_contained(repo, member.branch, self._receipt.default_branch):
                return "not merged"
            if os.path.isdir(path) and worktrees.uncommitted(path):
                return "uncommitted work"
        except OrbitError:
            return "unknown"
        return "merged" if member.agent_id in self._judge.committers else "nothing to merge"

    def summary(self, outcome: Outcome) -> Summary:
        receipt, judge = self._receipt, self._judge
        agents = [
            (m.agent_id, judge.furthest(m.agent_id), self._merge(m)) for m in receipt.worktrees
        ]
        logs = [receipt.broker_log_path, receipt.journal_path] * os.path.isdir(receipt.folder)
        return Summary(outcome, agents, judge.escalations, logs)


def _sight(
    member: Member, found: running.Running, sessions: dict[str, Session], state: State
) -> Sight:
    pane, agent = found.agents.get(member.agent_id), state.agents.get(member.agent_id, Agent())
    session = sessions.get(member.agent_id)
    # The user may have resumed its conversation somewhere else.
    alive = (pane and not running.has_exited(pane)) or truth.observe(session).status != truth.EXITED
    return Sight(
        label=agent.status,
        status=session.status if session else None,
        exited=not alive,
        owed=bool(member.pending_boot_prompt) or agent.has_untold_mail,
    )
