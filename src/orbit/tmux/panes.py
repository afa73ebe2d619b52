"""Facts about the server's panes, all read in one call, and the tags that orbit keeps on them."""

from collections.abc import Callable
from typing import NamedTuple

from orbit.aside import Aside
from orbit.tmux import server

# Stored as the pane options `@orbit_NAME`. A pane also shows those set on its tmux session.
TAGS = ("agent", "session", "cwd", "launch", "phase", "role", "wave", "tab")

_FIELDS = (
    *("pane_id", "session_id", "window_id", "pane_pid", "pane_tty", "pane_dead"),
    *("pane_width", "pane_height", "cursor_x", "window_active", "session_attached_list"),
    *("session_name", "@orbit_title"),
    *(f"@orbit_{name}" for name in TAGS),
    # The program in the pane chooses this one, so it goes last.
    "pane_title",
)
FORMAT = "\t".join(f"#{{{field}}}" for field in _FIELDS)
# What would break a listing's lines, or is printed differently by some version of tmux.
_ESCAPES = {code: f"%{code:04x}" for code in (*range(32), *b"%$\\\x7f", *range(0xDC80, 0xDD00))}


class Pane(NamedTuple):
    # Such as "%3". Never reused while the server runs.
    id: str
    # Its tmux session and window, such as "$1" and "@2".
    session_id: str
    window_id: str
    session_name: str
    pid: int
    tty: str
    dead: bool
    width: int
    height: int
    cursor_x: int
    # The terminals attached to its tmux session. The live pane is not among them.
    clients: tuple[str, ...]
    # One of those terminals is showing it.
    on_screen: bool
    # The title of a terminal that shows it, as `caption_command` left it.
    caption: str
    # The title that its program set.
    title: str
    # Every name in TAGS; empty where unset.
    tags: dict[str, str]


_LIST = ("list-panes", "-a", "-F", FORMAT)
_ahead: list[Callable[[], str | None]] = []


def list_ahead(timeout: float) -> None:
    """Have the next `list_panes` answered on another core meanwhile. See `Aside` for when."""
    if server.may_be_running():
        _ahead.append(Aside(lambda: server.run(*_LIST, timeout=timeout)).result)


def list_panes(timeout: float = server.PATIENCE) -> list[Pane]:
    """Every pane. With no server there are none, and tmux is not run."""
    if _ahead and (listing := _ahead.pop()()):
        return parse(listing)
    if not server.may_be_running():
        return []
    try:
        return parse(server.run(*_LIST, timeout=timeout))
    except server.NoServer:
        return []
    except server.TmuxError as error:
        # A server that is starting or leaving has no session to list from.
        if "no current target" in str(error):
            return []
        raise


def find_pane(pane_id: str) -> Pane | None:
    return next((pane for pane in list_panes() if pane.id == pane_id), None)


def parse(listing: str) -> list[Pane]:
    rows = (line.split("\t", len(_FIELDS) - 1) for line in listing.split("\n"))
    # A window that is linked into two sessions is listed twice.
    return list({row[0]: _pane(row) for row in rows if len(row) == len(_FIELDS)}.values())


def _pane(row: list[str]) -> Pane:
    pane, session, window, pid, tty, dead, width, height, cursor_x, active, attached = row[:11]
    name, caption, *tags, title = row[11:]
    clients = tuple(client for client in attached.split(",") if client.startswith("/"))
    return Pane(
        id=pane,
        session_id=session,
        window_id=window,
        session_name=name,
        pid=int(pid or 0),
        tty=tty,
        dead=dead == "1",
        width=int(width),
        height=int(height),
        cursor_x=int(cursor_x),
        clients=clients,
        on_screen=bool(clients) and active == "1",
        caption=caption,
        title=title,
        tags=dict(zip(TAGS, map(_unescape, tags), strict=True)),
    )


def _unescape(value: str) -> str:
    first, *escaped = value.split("%")
    try:
        return first + "".join(chr(int(part[:4], 16)) + part[4:] for part in escaped)
    except ValueError:
        return value  # Someone set it by hand.


def tag_commands(target: str | None, **tags: str) -> list[server.Command]:
    """Commands that tag a pane ("%3"), a tmux session ("$1"), or the pane just created (None)."""
    assert tags.keys() <= set(TAGS), f"add {tags.keys() - set(TAGS)} to TAGS"
    scope = [] if target and target.startswith("$") else ["-p"]
    scope += ["-t", target] if target else []
    return [
        ["set-option", *scope, f"@orbit_{name}", value.translate(_ESCAPES)]
        for name, value in tags.items()
    ]


def set_tags(target: str, **tags: str) -> None:
    server.run_all(tag_commands(target, **tags))
    server.announce_change()


def caption_command(pane_id: str | None, caption: str) -> server.Command:
    """The command that titles the terminals showing a pane. `caption` is one plain line."""
    return ["set-option", "-p", *(["-t", pane_id] if pane_id else []), "@orbit_title", caption]
