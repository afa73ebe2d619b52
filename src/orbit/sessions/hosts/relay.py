"""The host's end of the stream: `orbit watch`'s lines, and three more that hold no row.

`hello` opens it, with the protocol's version and the host's clock. `synced` follows the rows that
are present at the start. `beat` shows that a quiet host is still there.
"""

import contextlib
import json
import os
import select
import signal
import sys
import threading
import time
from collections.abc import Callable

from orbit.config.settings import Config
from orbit.model import Dispatch, Session
from orbit.sessions.changes import Changes
from orbit.sessions.monitor import Monitor
from orbit.sessions.wire import to_json

PROTOCOL = 1
BEAT_SECONDS = 2.0
# The other end keeps no more of any text.
_TEXT_CHARS = 20_000
_PROMPT_CHARS = 2000


def serve(config: Config) -> None:
    """Until standard input closes, which is how the end of the ssh connection shows."""
    turn = threading.Lock()

    def say(event: str, **fields: object) -> None:
        line = json.dumps({"event": event, **fields}, separators=(",", ":"))
        with turn:
            print(line, flush=True)

    # On a line of its own, whatever the account's rc files have printed.
    print()
    say("hello", protocol=PROTOCOL, now=time.time())
    with Monitor(config, streaming=True) as monitor:
        beats = threading.Thread(target=_beat, args=(lambda: say("beat"),), daemon=True)
        beats.start()
        changes, first = Changes(), monitor.snapshot()
        for event, row in changes.since_last(first):
            say(event, **_fields(row))
        say("synced")
        for snapshot in monitor.stream():
            for event, row in changes.since_last(snapshot):
                say(event, **_fields(row))


def _fields(row: Session) -> dict[str, object]:
    asked, run = row.status.waiting_for, row.status.dispatch
    status = row.status._replace(
        waiting_for=asked and asked[:_TEXT_CHARS],
        dispatch=run and Dispatch(*(text[:_PROMPT_CHARS] for text in run)),
    )
    brief = row._replace(
        title=row.title[:_PROMPT_CHARS],
        last_prompt=row.last_prompt and row.last_prompt[:_PROMPT_CHARS],
        status=status if asked or run else row.status,
    )
    return to_json(brief) | {"since": status.since}


def _beat(say: Callable[[], None]) -> None:
    with contextlib.suppress(OSError):
        while not select.select([sys.stdin], [], [], BEAT_SECONDS)[0] or os.read(0, 4096):
            say()
    os.kill(os.getpid(), signal.SIGTERM)
