"""Each session's usage by day and model. It is worked out when the session changes, and stored
beside its row in the index."""

import json
import os
import sqlite3
import time
from typing import TYPE_CHECKING, NamedTuple

from orbit.sessions.index.database import Database
from orbit.usage import prices

if TYPE_CHECKING:
    from orbit.agents.contract.transcript import Response

# Raise this when what is stored changes.
VERSION = 1
BATCH = 500
# The start of the year 9999.
LATEST = 253_370_764_800

_SCHEMA = "CREATE TABLE IF NOT EXISTS usage (revision INTEGER PRIMARY KEY, basis TEXT, lines TEXT)"


class Line(NamedTuple):
    # In local time.
    day: str
    # Empty if unknown.
    model: str
    # All of them. Those that no response accounts for are in none of the kinds below.
    tokens: int
    # It includes both cache counts.
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cost: float | None = None


def lines_by_session(database: Database) -> dict[str, list[Line]]:
    db, zone = database.connection, (time.tzname, time.timezone, os.environ.get("TZ"))
    basis = f"{VERSION} {zone} {prices.edition()}"
    if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'usage'").fetchone():
        with database.writing():
            db.execute(_SCHEMA)
    stored = db.execute(
        "SELECT id, lines FROM sessions LEFT JOIN usage"
        " ON usage.revision = sessions.revision AND basis = ? WHERE listed AND tokens",
        (basis,),
    ).fetchall()
    try:
        found = {key: [Line(*line) for line in json.loads(text)] for key, text in stored if text}
    except (ValueError, TypeError) as error:
        raise sqlite3.DatabaseError(f"stored usage is damaged: {error}") from None
    changed = [key for key, text in stored if not text]
    for start in range(0, len(changed), BATCH):
        found |= _work_out(database, changed[start : start + BATCH], basis)
    return found


def _work_out(database: Database, sessions: list[str], basis: str) -> dict[str, list[Line]]:
    from orbit.sessions.index.merging import Ledger

    db = database.connection
    ledger, query = Ledger(db), "SELECT revision, tokens, modified FROM sessions WHERE id = ?"
    # One read, so that a row and its responses are of the same moment.
    db.execute("BEGIN")
    with db:
        rows = {key: row for key in sessions if (row := db.execute(query, (key,)).fetchone())}
        responses = {key: list(ledger.own_responses(key).values()) for key in rows}
    tariffs = prices.tariffs({each.model for own in responses.values() for each in own})
    found = {key: _lines(responses[key], row[1], row[2], tariffs) for key, row in rows.items()}
    with database.writing():
        db.execute("DELETE FROM usage WHERE revision NOT IN (SELECT revision FROM sessions)")
        values = [(rows[key][0], basis, json.dumps(lines)) for key, lines in found.items()]
        db.executemany("REPLACE INTO usage VALUES (?, ?, ?)", values)
    return found


def _lines(
    responses: "list[Response]",
    tokens: int | None,
    modified: float,
    tariffs: dict[str, prices.Tariff | None],
) -> list[Line]:
    from orbit.sessions.index.merging import moment

    # Finding a time's day is most of the work, so it is done once for all of a minute's responses.
    minutes: dict[tuple[str, str], list[Response]] = {}
    for response in responses:
        at = f"{response.at[:16]}Z" if response.at.endswith("Z") else response.at
        minutes.setdefault((at, response.model), []).append(response)
    groups: dict[tuple[str, str], list[Response]] = {}
    for (at, model), group in minutes.items():
        groups.setdefault((day_of(moment(at) or modified), model), []).extend(group)
    lines = [_line(day, model, group, tariffs[model]) for (day, model), group in groups.items()]
    # An agent's database may know of rewound turns, but not when they were or with what model.
    rest = (tokens or 0) - sum(line.tokens for line in lines)
    return [*lines, Line(day_of(modified), "", rest)] if rest > 0 else lines


def _line(day: str, model: str, group: "list[Response]", tariff: prices.Tariff | None) -> Line:
    costs = [tariff.cost(each, each.at or day) for each in group] if tariff else [None]
    sent, received = sum([each.input for each in group]), sum([each.output for each in group])
    return Line(
        *(day, model, sent + received, sent, received),
        cache_read=sum([each.cache_read for each in group]),
        cache_write=sum([each.cache_write for each in group]),
        cost=None if None in costs else sum(filter(None, costs)),
    )


def day_of(seconds: float) -> str:
    """A time that no clock could have given is taken as the nearest that one could."""
    return time.strftime("%Y-%m-%d", time.localtime(min(max(0, seconds), LATEST)))
