"""The wave dashboard in a real terminal, beside a real host."""

import os
import pty
import re
import signal
import subprocess
from pathlib import Path

import psutil

from lab.brokers import WAVE, BareWave
from lab.waiting import eventually
from orbit import processes
from orbit.records import waves
from orbit.wave.broker import messages as m
from orbit.wave.broker.publish import open_journal, send


def panel_height(screen):
    lines = screen.splitlines()
    return len(lines) - next(y for y, line in enumerate(lines) if "Broker log (" in line)


def summaries(terminal):
    return re.findall(r"\d\d:\d\d:\d\d · .*? · .*? · (.*?) *│", terminal.screen())


def test_it_shows_the_roster_and_the_log_and_rides_out_the_hosts_absence(sandbox):
    config = "[dashboard]\nshow_message_log = true\n"
    config += "[dashboard.broker_log]\nmax_messages = 9\nheight_lines = 14\n"
    wave = BareWave(sandbox, "feat/auth", config=config)
    terminal = sandbox.terminal(*WAVE, "__dashboard", "paw-shop", size=(130, 30))
    terminal.wait_for("⚠ broker unreachable", "No agents")
    wave.start_host()
    terminal.wait_until_gone("unreachable")

    wave.publish(m.status("fix-typo"), m.artifact("fix-typo", "done", ["src/typos.rs"]))
    wave.publish(
        *[m.status("feat-auth", activity="testing")] * 3,
        m.feedback("feat-x", ["No"], sender="human"),
    )
    screen = terminal.wait_for("4 shown / 6 held", "2 agents: 1 working, 1 done")
    assert re.search(r"feat-auth +│ claude +│ 🔵 working +│ \d+s ago", screen)
    assert re.search(r"fix-typo +│ \? +│ 🟢 done", screen)
    assert "│ ────" not in screen and panel_height(screen) == 14
    assert summaries(terminal)[:3] == [
        "from human: 1 error: No",
        "working (testing) ×3",
        "done: src/typos.rs",
    ]

    question = "[bold]Why[/bold]\x1b]2;taken\x07 " + "so " * 60 + "long?"
    wave.publish(
        m.status("supervisor", phase="watching", cli="codex"), m.question("feat-auth", question)
    )
    screen = terminal.wait_for("🔵 watching", "[bold]Why[/bold] ]2;taken so", "…")
    assert re.search(r"supervisor │ codex .*\n│ ─+ │.*\n│ feat-auth", screen)
    assert "long?" not in screen and terminal.format("#{pane_title}") != "taken"

    terminal.press("6", "2")
    terminal.wait_for("2 shown / 8 held")
    terminal.press("j", "j", "k", "Enter", "l", "1")
    terminal.wait_for('"type": "agent.question"', "long?")
    terminal.press("Escape")
    terminal.wait_for("2 shown / 8 held")
    terminal.press("a", "l")
    assert "Broker log" not in terminal.wait_for("broker log hidden — press l to show")
    terminal.press("l")
    terminal.wait_for("6 shown / 8 held")
    terminal.resize(80, 30)
    terminal.wait_for("held) — l hide · 1-9·0 filter · ↵ details ─")
    eventually(lambda: re.search(r" ago +\[bold\]Why.*… │", terminal.screen()))
    terminal.resize(130, 16)
    eventually(
        lambda: "fix-typo   │" in (s := terminal.screen()) and "held" in s and panel_height(s) == 7,
        explain=terminal.screen,
    )
    terminal.resize(130, 30)

    with open_journal(wave.receipt) as journal, journal.writing() as state:
        state.clock = state.clock._replace(progress_at=state.clock.progress_at - 3600)
    terminal.wait_for("wave stalled 1h")
    wave.stop_host(signal.SIGKILL)
    terminal.wait_for("wave stalled 1h", "⚠ broker unreachable", "🔵 watching", "8 held")
    send(wave.receipt, m.artifact("feat-auth", "done", ["meanwhile.py"]))
    wave.start_host()
    screen = terminal.wait_for("done: meanwhile.py", "7 shown / 9 held")
    assert "stalled" not in screen and "unreachable" not in screen

    # Another journal numbers from 1 again, and the oldest message falls out of the buffer.
    wave.stop_host(signal.SIGHUP)
    os.remove(wave.receipt.journal_path)
    wave.start_host().publish(m.question("feat-new", "Afresh?"))
    terminal.wait_for("Afresh?")
    assert summaries(terminal)[:2] == ["Afresh?", "done: meanwhile.py"]
    assert summaries(terminal)[-1] == "done: src/typos.rs"

    terminal.press("Enter", "q")
    eventually(lambda: terminal.exit_code == 0, explain=terminal.screen)
    assert len(wave.log()) == 1


def test_outside_a_wave_it_watches_the_broker_in_the_environment_and_no_stuck_agent_is_hidden(
    sandbox,
):
    wave = BareWave(sandbox, config="").start_host()
    wave.publish(
        *(m.status(f"feat-{n:02}") for n in range(24)), m.status("fix-z", phase=m.STUCK_ON_PROMPT)
    )
    address = {"GIT_PAW_BROKER_URL": wave.receipt.broker_url}
    terminal = sandbox.terminal("orbit", "wave", "dashboard", env=address, size=(80, 24))
    terminal.wait_for("25 agents", "stuck-on-prompt fix-z · +16 more")
    terminal.press(*["PageDown"] * 3)
    terminal.wait_for("fix-z      │")
    terminal.resize(20, 5)
    terminal.wait_for("25 agents")
    terminal.resize(200, 24)
    assert "more" not in terminal.wait_for("feat-00", "fix-z      │")


def test_it_leaves_on_a_hangup_with_its_parent_and_with_its_terminal(sandbox):
    wave = BareWave(sandbox, config="[dashboard.broker_log]\ndefault_visible = false\n")
    wave.save(wave.receipt._replace(broker_port=0))
    command = [*WAVE, "__dashboard", "paw-shop"]
    hung_up = sandbox.terminal(*command)
    # The outer shell keeps the terminal alive when the inner one is killed.
    script = 'sh -c \'"$@"; :\' sh "$@"; sleep 600'
    orphaned = sandbox.terminal("sh", "-c", script, "sh", *command)
    master, slave = pty.openpty()
    bereft = subprocess.Popen(command, stdin=slave, stdout=slave, stderr=slave)
    os.close(slave)

    assert "Broker log" not in hung_up.wait_for("broker disabled", "press l to show")
    hung_up.press("l")
    eventually(lambda: "held" in (s := hung_up.screen()) and panel_height(s) == 20)
    pid = hung_up.pid
    hung_up.close()
    eventually(lambda: not processes.find(pid))

    orphaned.wait_for("broker disabled")
    (shell,) = psutil.Process(orphaned.pid).children()
    (dashboard,) = shell.children()
    shell.kill()
    eventually(lambda: not processes.find(dashboard.pid))

    os.read(master, 1)
    os.close(master)
    bereft.wait(60)
    assert "needs a terminal" in sandbox.run(*command, check=False).stderr


def test_a_damaged_receipt_is_named_and_does_not_pass_for_no_wave(sandbox):
    wave = BareWave(sandbox)
    Path(waves.receipt_path("paw-shop")).write_text("{")
    script = "orbit wave dashboard; sleep 600"
    terminal = sandbox.terminal("sh", "-c", script, cwd=wave.repo, size=(300, 10))
    terminal.wait_for("receipt.json is damaged")
