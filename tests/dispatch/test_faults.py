"""Whatever dies or fails under a dispatch, no row stays working and nothing is left running."""

import contextlib
import os
import random
import signal
import subprocess
import time

import psutil

from lab import records
from lab.sandbox import ORBIT
from lab.waiting import eventually
from orbit.config.settings import Config
from orbit.model import State
from orbit.records import dispatches
from orbit.records.dispatches import Run
from orbit.sessions.monitor import take_snapshot

# What each victim's command line holds.
VICTIMS = {
    "orbit dispatch": "@codex SLOW: 600",
    "runner": "import orbit.dispatch.runner",
    "agent": "app-server",
    "tmux": "new-session",
}
ROUNDS = int(os.environ.get("ORBIT_TEST_ROUNDS", "8"))


def having(lab, words):
    found = []
    for process in lab.processes():
        with contextlib.suppress(psutil.Error):
            line = " ".join(process.cmdline())
            # tmux has the runner's command line in its own.
            if words in line and ("new-session" in line) == (words == "new-session"):
                found.append(process)
    return found


def working():
    snapshot = take_snapshot(Config())
    assert not snapshot.warnings
    return [row for row in snapshot.sessions if row.status.state is State.WORKING]


def test_kill_9_at_random_points_never_leaves_a_row_working(lab):
    project, chance = lab.project(), random.Random(1)

    def all_stopped():
        rows = working()
        for row in rows:
            lab.orbit("kill", row.id, check=False)
        return not rows

    for number in range(ROUNDS):
        victim = list(VICTIMS)[number % len(VICTIMS)]
        command = [ORBIT, "dispatch", "@codex SLOW: 600"]
        with subprocess.Popen(command, env=lab.env, cwd=project, stderr=-1, stdout=-1) as start:
            eventually(lambda victim=victim: having(lab, VICTIMS[victim]), interval=0)
            time.sleep(chance.uniform(0, 0.5) ** 2)
            for process in having(lab, VICTIMS[victim]):
                with contextlib.suppress(psutil.Error):
                    process.kill()
            complaint = start.communicate(timeout=60)[1].decode()
        assert complaint.count("\n") <= 1, complaint

        # A run outlives the command that started it, and may start after a tmux client's death.
        eventually(all_stopped if victim in ("orbit dispatch", "tmux") else lambda: not working())
        eventually(lambda: not lab.processes(), explain=lab.processes)

    session = lab.orbit("dispatch", "@codex SAY: still works", cwd=project).stdout.strip()
    lab.orbit("wait", session)


def test_a_dead_runners_row_has_failed_and_dismissing_it_ends_what_it_left(lab):
    project = lab.project()
    (project / "slow.sh").write_text("(setsid sleep 7001 &)\nsleep 7002\n")
    (lab.home / ".claude/settings.json").write_text('{"permissions": {"allow": ["Bash"]}}')
    session = lab.orbit("dispatch", "@claude RUN: sh slow.sh", cwd=project).stdout.strip()
    eventually(lambda: having(lab, "sleep 7001") and having(lab, "sleep 7002"))

    os.kill(lab.row(session)["pid"], signal.SIGKILL)
    waited = lab.orbit("wait", session, check=False)
    assert waited.returncode == 3 and "the runner died before the task was done" in waited.stderr
    eventually(lambda: not having(lab, "stream-json"))
    assert lab.row(session)["state"] == "needs attention" and having(lab, "sleep 7001")

    lab.orbit("kill", session)
    eventually(lambda: not lab.processes(), explain=lab.processes)
    assert lab.row(session)["state"] == "idle"


def test_a_dead_runners_row_outlasts_its_agents_last_words_but_not_a_later_prompt(sandbox):
    path = records.session(sandbox.home, "task")
    dispatches.save(Run("run", "claude", "/", "task", 1, 0, "", path.stem, transcript=str(path)))
    assert sandbox.orbit("status").stdout == "▲ 1\n"
    records.append(path, records.reply("interrupted"))
    assert sandbox.orbit("status").stdout == "▲ 1\n"
    os.utime(path, (time.time() + 60, time.time() + 60))
    assert sandbox.orbit("status").stdout == "\n"


def test_a_state_folder_that_cannot_be_written_starts_nothing(lab):
    (lab.home / "full").write_text("")
    state = {"XDG_STATE_HOME": str(lab.home / "full")}
    done = lab.orbit("dispatch", "@codex hi", cwd=lab.project(), env=state, check=False)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "cannot write" in done.stderr and "full/orbit" in done.stderr
    assert not lab.processes()
