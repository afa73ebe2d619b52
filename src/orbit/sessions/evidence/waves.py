"""Label each wave's sessions with its name."""

from orbit import paths
from orbit.files import names_in
from orbit.sessions.evidence import Evidence, Look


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
