"""A wave calls for the user when a question goes unanswered, or when it has stalled."""

from typing import TYPE_CHECKING

from orbit.config.settings import Config
from orbit.files import stamp
from orbit.model import Reason, Session, State
from orbit.sessions.evidence import Evidence, Look
from orbit.sessions.evidence.waves import is_live, sessions_of
from orbit.text import age

if TYPE_CHECKING:
    from orbit.records import rosters
    from orbit.records.journals import Journal
    from orbit.records.waves import Receipt

# A question is the orchestrator's to answer. The user hears of it only if that has not.
ORCHESTRATOR_SECONDS = 60
_AT_LIBERTY = (State.WORKING, State.FINISHED)


class Source(Evidence):
    def __init__(self, config: Config, streaming: bool) -> None:
        super().__init__(config, streaming)
        # Kept open, as closing a journal can change its files and so call for another look.
        # They are keyed by inode too: a purged wave's successor has the same path.
        self._journals: dict[tuple[str, int], Journal] = {}

    def amend(self, look: Look) -> None:
        used = set()
        for name in {row.wave for row in look.rows.values() if row.wave and is_live(row)}:
            from orbit.records import waves

            if (receipt := waves.load(name)) and (found := stamp(receipt.journal_path)):
                used.add(key := (receipt.journal_path, found[2]))
                self._amend_wave(look, receipt, key)
        for key in self._journals.keys() - used:
            self._journals.pop(key).close()

    def _amend_wave(self, look: Look, receipt: "Receipt", key: tuple[str, int]) -> None:
        from orbit.records.journals import Journal

        if key not in self._journals:
            self._journals[key] = Journal(receipt.journal_path)
        journal, name = self._journals[key], receipt.session_name
        look.watch.add(f"{receipt.journal_path}-wal")
        state, rows = journal.read(), sessions_of(receipt, look.rows.values())
        grace = ORCHESTRATOR_SECONDS if state.orchestrator(receipt.launched_at) == "working" else 0
        for agent, asked in state.questions.items():
            is_due = look.now - asked.since >= grace
            if is_due and agent in rows and rows[agent].status.state in _AT_LIBERTY:
                _call(look, rows[agent], "question", "\n".join(asked.texts)[-20_000:], asked.since)
        rows = {agent: look.rows[row.key] for agent, row in rows.items()}
        if state.is_stalled(look.now) and (row := _to_blame(rows, state)):
            text = f"wave stalled: no progress in {name} for over {age(state.rules.stall_seconds)}"
            _call(look, row, "stopped", text, state.clock.progress_at + state.rules.stall_seconds)

    def close(self) -> None:
        for journal in self._journals.values():
            journal.close()


def _to_blame(rows: dict[str, Session], state: "rosters.State") -> Session | None:
    """One row stands for a stalled wave: of those not yet verified, the longest silent."""
    if any(row.status.state is State.NEEDS_ATTENTION for row in rows.values()):
        return None
    unfinished = [
        row
        for name, row in rows.items()
        if name not in state.agents or state.agents[name].status != "verified"
    ]
    return min(unfinished, key=lambda row: (row.modified, row.id), default=None)


def _call(look: Look, row: Session, reason: Reason, text: str, since: float) -> None:
    status = row.status._replace(
        state=State.NEEDS_ATTENTION,
        source="wave broker",
        reason=reason,
        waiting_for=text,
        since=since,
    )
    look.rows[row.key] = row._replace(status=status)
