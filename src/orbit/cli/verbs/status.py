"""Print one line of counts, for a shell prompt or a status bar

The line is empty while no session is live. It covers this machine only.
"""

from typing import TYPE_CHECKING

from orbit.cli.output import print_json, wants_colour
from orbit.model import State
from orbit.text import ICONS

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

# Each state's key in JSON, and its colour for a terminal and for tmux.
_SHOWN = {
    State.NEEDS_ATTENTION: ("needs_attention", "1;33", "fg=yellow,bold"),
    State.WORKING: ("working", "36", "fg=cyan"),
    State.FINISHED: ("finished", "32", "fg=green"),
}
# These change no session's state.
_NOT_NEEDED = ("unread", "collisions", "marks")


def configure(parser: "ArgumentParser") -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("--tmux", action="store_true", help="colour it with tmux's own markup")
    add("--json", action="store_true", help="print the counts as JSON")


def run(arguments: "Namespace") -> int:
    return show(as_json=arguments.json, for_tmux=arguments.tmux)


def show(as_json: bool = False, for_tmux: bool = False) -> int:
    from orbit.tmux.panes import list_ahead

    list_ahead(timeout=0.5)
    from orbit.config.settings import Config
    from orbit.sessions.monitor import Monitor

    # No setting changes a state, so the config file is not read. Its warnings, and the
    # snapshot's, are left to other commands: here they would follow every shell prompt.
    with Monitor(Config(), live_only=True, states_only=True, without=_NOT_NEEDED) as monitor:
        states = [row.status.state for row in monitor.snapshot().sessions]
    if as_json:
        print_json({key: states.count(state) for state, (key, _, _) in _SHOWN.items()})
        return 0
    form = "\x1b[{ansi}m{text}\x1b[0m" if wants_colour() else "{text}"
    form = "#[{tmux}]{text}#[default]" if for_tmux else form
    parts = [
        form.format(text=f"{ICONS[state]} {states.count(state)}", ansi=ansi, tmux=tmux)
        for state, (_, ansi, tmux) in _SHOWN.items()
        if state in states
    ]
    print(" ".join(parts))
    return 0
