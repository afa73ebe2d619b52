"""Keep a dashboard busy with 50 live sessions, and print what it holds as time passes."""

import argparse
import json
import random
import time
from pathlib import Path

import psutil

from lab import records, standin
from lab.sandbox import Sandbox

SESSIONS = 50
# Each errand leaves the dashboard as it found it.
ERRANDS = (
    ("j",),
    ("k",),
    ("G",),
    ("g",),
    ("o",),
    ("p",),
    ("Tab", "z", "C-g"),
    ("/", "t", "a", "Escape"),
    ("f", "t", "u", "r", "n", "Escape"),
    ("v", "G", "Escape"),
    ("u", "Escape"),
    ("?", "Escape"),
)


def stir(status_file: Path, transcript: Path, chance: random.Random) -> None:
    """Move one session on, as Claude Code would."""
    status = json.loads(status_file.read_text())
    state = chance.choice(("busy", "waiting", "idle"))
    say = records.reply if state == "idle" else records.prompt
    records.append(transcript, say(f"A turn about task {chance.random()}", cwd=status["cwd"]))
    update = {"status": state, "statusUpdatedAt": 1000 * time.time()}
    status_file.write_text(json.dumps(status | update))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=60)
    minutes, chance = parser.parse_args().minutes, random.Random(1)
    with Sandbox() as sandbox:
        sandbox.write_config(standin.config())
        for _ in range(SESSIONS):
            sandbox.orbit("new", "claude", "--detach", cwd=sandbox.project())
        sessions = [
            (file, records.save(sandbox.home, session_id=json.loads(file.read_text())["sessionId"]))
            for file in sandbox.home.glob(".claude/sessions/*.json")
        ]
        dashboard = sandbox.dashboard(size=(200, 50))
        process, started = psutil.Process(dashboard.pid), time.monotonic()
        print("| Minute | Resident MiB | Open files | Threads | Children |\n|---|---|---|---|---|")
        for minute in range(1, minutes + 1):
            while time.monotonic() < started + 60 * minute:
                for key in chance.choice(ERRANDS):
                    stir(*chance.choice(sessions), chance)
                    dashboard.press(key)
                    time.sleep(1)
            assert dashboard.exit_code is None, dashboard.history()
            held = process.num_fds(), process.num_threads(), len(process.children())
            cells = minute, f"{process.memory_info().rss / 2**20:.1f}", *held
            print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
