"""Which sessions are a wave's. Each is labelled with the wave's name."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from orbit import paths
from orbit.files import names_in
from orbit.model import Session, State
from orbit.sessions.evidence import Evidence, Look

if TYPE_CHECKING:
    from orbit.records.waves import Receipt


class Source(Evidence):
    def amend(self, look: Look) -> None:
        look.watch.add(paths.state("waves"))
        names = names_in(paths.state("waves"))
        if not names:
            return
        from orbit.records import waves

        look.watch.update(map(waves.receipt_path, names))
        receipts, warnings = waves.load_all()
        look.warnings += warnings
        members = [(one, receipt.session_name) for receipt in receipts for one in receipt.worktrees]
        by_session = {member.cli_session_id: name for member, name in members}
        # After /clear a pane holds a session that the receipt has yet to hear of.
        by_pane = {(member.pane, member.worktree_path): name for member, name in members}
        for key, row in look.rows.items():
            pane = row.status.pane
            if name := by_session.get(key) or (pane and by_pane.get((pane, row.cwd))):
                look.rows[key] = row._replace(wave=name)


def is_live(row: Session) -> bool:
    return row.status.state is not State.IDLE and not row.host


def sessions_of(receipt: "Receipt", rows: Iterable[Session]) -> dict[str, Session]:
    """Each agent's session: the one in its pane, or else its conversation wherever that runs."""
    live = list(filter(is_live, rows))
    by_pane = {row.status.pane: row for row in live if row.wave == receipt.session_name}
    by_id = {row.id: row for row in live}
    found = {
        member.agent_id: (member.pane and by_pane.get(member.pane))
        or by_id.get(member.cli_session_id or "")
        for member in receipt.worktrees
    }
    return {name: row for name, row in found.items() if row}
