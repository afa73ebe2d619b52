"""A program to run in Claude's place where the exact bytes matter: it logs them, and echoes them.

    standin.py [--modes N,N] [--flood BYTES_A_SECOND] [--status STATUS] ... --session-id ID

It publishes a status file as Claude does, so orbit sees it as ready. The log is ~/ID.keys.
"""

import argparse
import json
import os
import select
import sys
import time
import tty


def command(*options: str) -> list[str]:
    return [sys.executable, "-IS", __file__, *options]


def config(*options: str) -> str:
    """The lines of config.toml that put the stand-in in Claude's place."""
    return f"[agents.claude]\ncommand = {json.dumps(command(*options))}\n"


def mark(received: int) -> str:
    """A count of bytes as one character, which no terminal can draw piecemeal."""
    return chr(0x4E00 + received % 20000)


def publish(session: str, state: str = "idle") -> None:
    folder, now = os.path.expanduser("~/.claude/sessions"), time.time() * 1000
    os.makedirs(folder, exist_ok=True)
    status = {"pid": os.getpid(), "sessionId": session, "cwd": os.getcwd(), "status": state}
    with open(f"{folder}/{os.getpid()}.json", "w") as file:
        json.dump(status | {"startedAt": now, "statusUpdatedAt": now}, file)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--session-id", "--resume")
    parser.add_argument("--status", default="idle")
    parser.add_argument("--modes", default="2004")
    parser.add_argument("--flood", type=int, default=0)
    options, _ = parser.parse_known_args()
    tty.setraw(0)
    modes = "".join(f"\x1b[?{mode}h" for mode in options.modes.split(","))
    lines = "".join(f"line {number}\r\n" for number in range(100))
    os.write(1, f"{modes}{lines}\x1b[31mred\x1b[0m stand-in {options.session_id}\r\n".encode())
    with open(os.path.expanduser(f"~/{options.session_id}.keys"), "ab", buffering=0) as log:
        publish(options.session_id, options.status)
        received, flooded, started = 0, 0, time.monotonic()
        while True:
            output = ""
            if select.select([0], [], [], 0.01 if options.flood else None)[0]:
                received += log.write(os.read(0, 1 << 16))
            while flooded < options.flood * (time.monotonic() - started):
                text = f"\r\x1b[K\x1b[3{flooded % 7 + 1}m{flooded:012}\x1b[0m {'flood ' * 12}\n"
                output, flooded = output + text, flooded + len(text)
            sys.stdout.write(f"{output}\r\x1b[Kgot {received} {mark(received)}")
            sys.stdout.flush()


if __name__ == "__main__":
    main()
