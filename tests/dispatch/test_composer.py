"""Dispatch from the dashboard, in a real terminal."""

from lab import records
from lab.waiting import eventually


def test_a_task_is_composed_narrated_followed_up_and_dismissed(lab):
    api, web = lab.project("work/api"), lab.project("work/web")
    records.session(lab.home, "In the API", api, hours=1)
    records.session(lab.home, "In the web", web, hours=2)
    lab.write_config('[agents.copilot]\ncommand = "no-such-cli"\n')
    terminal = lab.dashboard(cwd=lab.home / "work")
    terminal.wait_for("In the API")

    terminal.type("d@gpt SLOW: 600\r")
    terminal.wait_for("DISPATCH", "unknown agent 'gpt'", "@gpt SLOW: 600", "In the web")
    terminal.press("Home", *["DC"] * 4)
    terminal.type("@copilot\r")
    terminal.wait_for("no-such-cli is not on PATH")
    terminal.press("Escape")
    terminal.wait_until_gone("DISPATCH")
    terminal.type("d")
    terminal.wait_for("@copilot SLOW: 600")

    terminal.press("Home", *["DC"] * 8)
    terminal.type("@codex")
    terminal.press("End", "C-j")
    terminal.type("second line\t\x15missing\r")
    terminal.wait_for("~/work/missing does not exist", "second line")
    terminal.type("\x15web\r")
    terminal.wait_for("LIVE", "› SLOW: 600", "working")
    row = eventually(lambda: next((r for r in lab.rows() if r["running"] and r["messages"]), None))
    assert (row["agent"], row["cwd"]) == ("codex", str(web))
    assert row["last_prompt"] == "SLOW: 600\nsecond line"

    terminal.type("q")
    eventually(lambda: terminal.exit_code == 0)
    terminal = lab.dashboard()
    terminal.wait_for("› SLOW: 600")
    terminal.type("D")
    terminal.wait_for("still running a task")
    terminal.type("xy")
    terminal.wait_for("dispatch · cancelled")

    terminal.type("DRUN: touch 'a file'\r")
    terminal.wait_for("needs attention", "asks permission for", "x dismiss")
    assert lab.row(row["id"])["waiting_for"] == "touch 'a file'"
    terminal.type("x")
    terminal.wait_until_gone("needs attention")
    assert lab.row(row["id"])["state"] == "idle"


def test_a_run_that_never_starts_leaves_no_row_and_gives_its_draft_back(sandbox):
    records.session(sandbox.home, "Earlier", sandbox.project())
    sandbox.write_config('[agents.claude]\ncommand = "false"\n')
    terminal = sandbox.dashboard(size=(80, 24))
    terminal.wait_for("Earlier")
    terminal.type("d@gemini ")
    terminal.wait_for("gemini cannot stop")
    terminal.type("\x15a long task\r")
    terminal.wait_for("claude exited with code 1")
    terminal.wait_until_gone("a long task")
    terminal.type("d")
    terminal.wait_for("DISPATCH", "a long task")
