"""Mark the sessions that have finished a turn since the user last looked at them."""

from functools import cache

from orbit.model import State
from orbit.records import seen
from orbit.sessions.evidence import Evidence, Look


class Source(Evidence):
    def amend(self, look: Look) -> None:
        finished = [row for row in look.active() if row.status.state is State.FINISHED]
        if not finished:
            return
        look.watch.add(seen.path())
        looked, in_view = seen.read(), cache(_panes_in_view)
        for row in finished:
            # A fresh or resumed session is at rest since it opened, with no new turn to read.
            since = row.status.since or 0
            is_new = row.messages and row.modified >= since - 1 and since > looked.get(row.key, 0)
            if not is_new or look.details(row.id).ending != "finished":
                continue
            if row.status.on_screen and row.status.pane in in_view():
                seen.mark(row.key, look.now)
            else:
                look.rows[row.key] = row._replace(status=row.status._replace(unread=True))


def _panes_in_view() -> set[str]:
    """Those that a terminal is attached to, with the user in it and not in another tab."""
    from orbit.tmux import clients

    return {each.pane for each in clients.attached() if each.focused}
