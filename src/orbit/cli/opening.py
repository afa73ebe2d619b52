"""What `new` and `resume` do once the agent is starting: wait for it, then show it or name it."""

import os
import sys
from argparse import ArgumentParser, Namespace

from orbit.cli.output import print_json, warn
from orbit.config.settings import Config
from orbit.errors import UsageError


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--detach", action="store_true", help="print its id once it is ready")
    parser.add_argument("--json", action="store_true", help="as --detach, but print its whole row")


def size_to_start_at(arguments: Namespace) -> tuple[int, int] | None:
    """This terminal's size if it is to show the agent. Raises if it is to and there is none."""
    if arguments.detach or arguments.json:
        return None
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UsageError("there is no terminal to attach in; add --detach")
    columns, lines = os.get_terminal_size()
    return (columns, lines) if columns and lines else None


def show_when_ready(pane: str, config: Config, arguments: Namespace, is_new: bool) -> int:
    from orbit.actions.ready import wait_prompt_taken, wait_ready
    from orbit.sessions.wire import to_json

    row = wait_ready(pane, config)
    assert row
    if is_new and arguments.prompt and (arguments.json or arguments.detach):
        # Or an `orbit wait` that follows would find it at rest, and return at once.
        row = wait_prompt_taken(row, config)
    if arguments.json:
        print_json(to_json(row))
    elif arguments.detach:
        print(row.id)
        if row.status.reason == "dialog":
            warn(f"it waits for you ({row.status.waiting_for}); run `orbit resume {row.id}`")
    else:
        from orbit.actions.place import place
        from orbit.tmux import clients

        # A session that was asked for in this terminal opens in it.
        placed = place(pane, "inline" if is_new else config.attach, config)
        if placed.note:
            warn(placed.note)
        if not placed.elsewhere:
            clients.attach(pane, note=placed.note)
    return 0
