"""The entry point: pick the verb, run it, and turn errors into one line and an exit code."""

import gc
import io
import os
import sys
from collections.abc import Callable

from orbit.errors import OrbitError

# These wait on a sweep of the stores, so it starts before the rest of the line is parsed.
_SWEEPING = ("--json", "--list", "search", "usage")


def main() -> int:
    return guarded(lambda: _run(sys.argv[1:]))


def _run(words: list[str]) -> int:
    if words[:1] == ["wave"]:
        # Agents call these verbs all the time, so they get a parser that imports only their own.
        from orbit.cli.wave.main import run

        return run(words[1:])
    if words == ["status"]:
        # It runs at every shell prompt, and with no options it needs no parser.
        from orbit.cli.verbs.status import show

        return show()
    if words and words[0] in _SWEEPING:
        from orbit.sessions.index import ahead

        ahead.start()
    from orbit.cli.parser import parse

    command, arguments = parse(words)
    if ":" in (getattr(arguments, "id", None) or ""):
        from orbit.cli.remote import forward

        return forward(words, arguments)
    return command.run(arguments)


def guarded(work: Callable[[], int]) -> int:
    """Run a whole command the way every entry point does."""
    # Start-up makes many objects and no garbage: collecting would only slow it.
    gc.set_threshold(50_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        code = work()
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has all it wants. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    except (OrbitError, OSError) as error:
        from orbit.cli.output import warn

        warn(str(error))
        return error.exit_code if isinstance(error, OrbitError) else 1
    # Python would go through every object again on its way out.
    gc.freeze()
    return code
