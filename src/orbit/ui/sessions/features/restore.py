"""Offer to bring back the sessions that were live when the machine or tmux went down."""

from typing import TYPE_CHECKING

from orbit import paths
from orbit.model import Snapshot
from orbit.text import one_line, plural
from orbit.ui.sessions.driving import driving_of
from orbit.ui.sessions.rows import title_of
from orbit.ui.sessions.standing import StandingWarning

if TYPE_CHECKING:
    from orbit.actions.restore import Interrupted, Restored
    from orbit.ui.sessions.app import Dashboard

LISTED = 8


def install(dashboard: "Dashboard") -> None:
    offer = StandingWarning(dashboard)
    # What the offer was last worked out from.
    basis: object = None

    def find() -> "list[Interrupted]":
        from orbit.actions import restore

        return restore.interrupted(restore.orphaned_launches(), dashboard.snapshot.sessions)

    def reconsider(snapshot: Snapshot) -> None:
        nonlocal basis
        live = {row.key for row in snapshot.active if row.status.running}
        if basis != (basis := (live, len(snapshot.sessions))):
            dashboard.background(find, make_offer)

    def make_offer(lost: "list[Interrupted]") -> None:
        key = dashboard.keymap.label("restore") or "`orbit restore`"
        text = f"{plural(len(lost), 'session')} stopped with tmux or the machine: {key} restores"
        offer.show(text if lost else "")

    def ask() -> None:
        from orbit.actions import restore
        from orbit.ui.widgets.choice import Option, choose

        if not (lost := find()):
            dashboard.say("Nothing to restore.")
            return
        size = driving_of(dashboard).side.size_for_new_pane()

        def bring_back() -> None:
            dashboard.say(f"Restoring {plural(len(lost), 'session')}…", sticky=True)
            dashboard.background(lambda: restore.restore(lost, dashboard.config, size), report)

        def forget() -> None:
            restore.forget(each.launch for each in lost)
            offer.show("")

        lines = [
            one_line(f"{paths.short(row.cwd)} · {title_of(row)}", 66) for row, _ in lost[:LISTED]
        ]
        lines += [f"and {len(lost) - LISTED} more"] if len(lost) > LISTED else []
        options = [
            Option("y", "resume them, sending no prompt", bring_back),
            Option("f", "forget them: each can still be resumed", forget),
        ]
        choose(dashboard, "Restore", "\n".join(lines), options)

    def report(results: "list[Restored]") -> None:
        nonlocal basis
        # Those that failed are on offer again, though the rows may be as they were.
        basis = None
        failed = [each for each in results if each.problem]
        text = f"Restored {plural(len(results) - len(failed), 'session')}."
        if failed:
            some = f"{text} " if len(failed) < len(results) else ""
            first = f"“{one_line(title_of(failed[0].session), 24)}”: {failed[0].problem}"
            text = f"{some}{len(failed)} failed; {first}"
        dashboard.say(text, "error" if failed else "info")

    dashboard.on_snapshot.append(reconsider)
    dashboard.handle(restore=ask)
