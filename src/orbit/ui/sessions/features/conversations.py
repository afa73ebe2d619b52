"""Search conversations, open one in the reader, and copy from it."""

from functools import partial
from typing import TYPE_CHECKING

from orbit.errors import OrbitError
from orbit.ui.sessions.searchbox import SearchBox

if TYPE_CHECKING:
    from orbit.ui.sessions.app import Dashboard


def install(dashboard: "Dashboard") -> None:
    box = SearchBox(dashboard)

    def read() -> None:
        from orbit.ui.reader.screen import Reader

        if not (session := dashboard.selected):
            return
        if session.host:
            raise OrbitError(f"it is on {session.host}; read it with `orbit show {session.key}`")
        if not session.path:
            raise OrbitError("this session has no conversation to read yet")
        search = (box.shown.query, box.shown.tools) if box.shown else (None, False)
        Reader(dashboard, session, *search).open()

    def copy(action: str) -> None:
        from orbit.ui.sessions import copying

        if dashboard.selected:
            copying.copy(dashboard, action, dashboard.selected, dashboard.footer)

    copies = {action: partial(copy, action) for action in ("copy_id", "copy_resume", "copy_reply")}
    dashboard.handle(read=read, **copies)
