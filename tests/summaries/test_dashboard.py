"""The summary keys, in a real terminal."""

import time

from lab import records
from lab.records import append, prompt, reply
from lab.summarisers import Summariser
from lab.waiting import eventually
from orbit.ui.sessions.features.summaries import DWELL_SECONDS


def test_s_summarises_and_a_failure_keeps_the_stale_summary(sandbox):
    model = Summariser(sandbox)
    path = records.session(sandbox.home, "Only work")
    dashboard = sandbox.dashboard()
    dashboard.wait_for("Only work")

    dashboard.press("s")
    dashboard.wait_for("Gist number 1.", "1/1")
    dashboard.press("s")
    dashboard.wait_for("up to date")
    append(path, prompt("more"))
    dashboard.wait_for("stale: 1 new message")

    model.fail.touch()
    dashboard.press("s")
    dashboard.wait_for("No summary: sh failed: out of credit", "Gist number 1.")
    assert len(model.questions()) == 2


def test_capital_s_runs_two_at_a_time_and_can_be_cancelled(sandbox):
    model = Summariser(sandbox)
    for number in range(5):
        records.session(sandbox.home, f"Task {number}", hours=number + 1)
    records.session(sandbox.home, "Not shown", hours=24 * 90)
    dashboard = sandbox.dashboard()
    dashboard.wait_for("Task 4")
    idle = len(sandbox.processes())
    model.hold.touch()

    dashboard.press("S")
    dashboard.wait_for("Queued 5 summaries", "0/5, 5 to go", "Summarising…")
    eventually(lambda: len(model.running()) >= 2)
    dashboard.press("S")
    dashboard.wait_for("Cancelled 5 summaries")
    dashboard.wait_until_gone("to go")
    eventually(lambda: len(sandbox.processes()) <= idle)
    assert len(model.running()) == 2

    model.hold.unlink()
    dashboard.press("S")
    dashboard.wait_for("━━━━━━━━━━ 5/5", "Summarised 5 of 5.")
    dashboard.press("a")
    dashboard.wait_for(" 5/6")
    assert len(model.questions()) == 5

    model.hold.touch()
    dashboard.press("S")
    eventually(lambda: len(model.running()) == 3)
    dashboard.press("q")
    eventually(lambda: dashboard.exit_code == 0, explain=dashboard.screen)
    eventually(
        lambda: all(p.name().startswith("tmux") for p in sandbox.processes()),
        explain=sandbox.processes,
    )


def test_an_agent_that_keeps_failing_is_not_given_the_rest_of_the_queue(sandbox):
    model = Summariser(sandbox)
    model.fail.touch()
    for number in range(12):
        records.session(sandbox.home, f"Task {number}")
    dashboard = sandbox.dashboard()
    dashboard.wait_for("12 of 12")

    dashboard.press("S")

    dashboard.wait_for("out of credit")
    dashboard.wait_until_gone("to go")
    assert 3 <= len(model.questions()) <= 4


def test_auto_summarises_the_selected_session_and_does_not_retry_a_failure(sandbox):
    model = Summariser(sandbox, "auto = true\nauto_min_new_messages = 2")
    path = records.session(sandbox.home, "First", hours=1)
    records.session(sandbox.home, "Second", hours=2)
    dashboard = sandbox.dashboard()
    dashboard.wait_for("Gist number 1.")

    model.fail.touch()
    append(path, prompt("a"), reply("b"))
    dashboard.wait_for("out of credit")
    model.fail.unlink()
    append(path, prompt("c"), reply("d"))
    dashboard.wait_for("stale: 4 new messages")
    # Long enough on this row for a retry, had there been one to make.
    time.sleep(DWELL_SECONDS * 1.5)
    dashboard.press("j")

    dashboard.wait_for("Gist number 3.")
    assert "Second" in model.questions()[2] and len(model.questions()) == 3
