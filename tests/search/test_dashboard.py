"""Search, the reader and the copy keys, in a real terminal."""

import re

from lab import records, traffic
from lab.records import append, prompt, reply, save
from lab.waiting import eventually

# The backgrounds of a match, and of the reader's current one.
MATCH, CURRENT = "48;2;242;193;78m", "48;2;255;140;66m"


def marked(terminal, background):
    return re.findall(rf"{background}(?:\x1b\[[\d;]*m)*([^\x1b\n]+)", terminal.screen(colour=True))


def test_results_come_as_the_user_types_and_escape_clears_them(sandbox):
    records.session(sandbox.home, "Newest work", hours=1)
    old = records.session(sandbox.home, "Ancient work", hours=24 * 400)
    append(old, reply("The [red]Quokka[/] proxy is up", at=1e9))
    tools = records.session(sandbox.home, "Shell work", hours=2)
    append(tools, traffic.command("make", "quokka: not found", at=1.7e9))
    dashboard = sandbox.dashboard()
    assert "Ancient work" not in dashboard.wait_for("Newest work")

    dashboard.type("fuokk")
    screen = dashboard.wait_for("“uokk”", "Ancient work", "reply: The [red]Quokka[/] proxy")
    assert "Newest work" not in screen and "Shell work" not in screen
    assert marked(dashboard, MATCH) == ["uokk"]

    dashboard.press("C-t")
    dashboard.wait_for("+ TOOLS", "Shell work")
    dashboard.press("Enter", "g")
    dashboard.wait_for("tool output: quokka: not found")

    records.session(sandbox.home, "A new quokka", hours=0)
    dashboard.wait_for("A new quokka", "Shell work", "3 of 4 sessions")
    dashboard.press("Escape")
    assert "▸ match" not in dashboard.wait_for("RECENT", "Newest work")


def test_keys_typed_ahead_act_on_the_result(sandbox):
    records.session(sandbox.home, "Newest work", hours=1)
    records.session(sandbox.home, "The wanted one", hours=2)
    dashboard = sandbox.dashboard()
    dashboard.wait_for("The wanted one")

    dashboard.type("fwanted\rv")

    assert "Newest work" not in dashboard.wait_for("match 1 of 1")

    dashboard.type("qvquqf\x15newest\rv")

    assert "wanted" not in dashboard.wait_for("“newest”: match 1 of 1")


def test_the_reader_renders_folds_and_steps_through_matches(sandbox):
    filler = [reply(f"Paragraph {n}.") for n in range(60)]
    save(
        sandbox.home,
        prompt("Find the needle \x1b[31m"),
        reply("Use **bold**, <div> and `code`:\n\n- an item\n\n```python\nx = 1\n```"),
        traffic.command("make check", "first line\na needle in the output", failed=True),
        *filler,
        prompt("Second question"),
        reply("NEEDLE at last"),
        *filler,
        reply("The very end"),
    )
    dashboard = sandbox.dashboard(size=(100, 24))
    dashboard.wait_for("Find the needle")

    dashboard.press("v")
    screen = dashboard.wait_for("Use bold, <div> and code:", "• an item", "prompt 1 of 2 ")
    assert "▸ Bash make check  failed" in screen and "needle ␛[31m" in screen
    assert "first line" not in screen and "```" not in screen
    dashboard.press("Enter")
    dashboard.wait_for("▾ Bash", "│ first line")
    dashboard.press("Tab", "Enter")
    dashboard.wait_until_gone("first line")
    row = next(n for n, text in enumerate(screen.split("\n"), 1) if "▸ Bash" in text)
    for gone in ("▸ Bash", "first line"):
        dashboard.type(f"\x1b[<0;9;{row}M\x1b[<0;9;{row}m")
        dashboard.wait_until_gone(gone)
    dashboard.type("\x1b[<65;9;9M")
    dashboard.wait_until_gone("▎ You")
    dashboard.press("g")

    dashboard.type("/needle\r")
    dashboard.wait_for("match 1 of 2 ")
    dashboard.press("n")
    dashboard.wait_for("match 2 of 2", "NEEDLE at last")
    assert marked(dashboard, CURRENT) == ["NEEDLE"]
    dashboard.press("g", "C-t")
    dashboard.wait_for("match 1 of 3 ")
    dashboard.press("N", "N")
    dashboard.wait_for("match 2 of 3", "│ a needle in the output")

    dashboard.press("]")
    dashboard.wait_for("Second question", "prompt 2 of 2")
    dashboard.press("G")
    dashboard.wait_for("The very end")
    dashboard.resize(30, 8)
    dashboard.wait_for("The very end")
    dashboard.resize(100, 24)
    dashboard.press("q")
    dashboard.wait_for("SESSIONS", "not running")


def test_the_reader_takes_one_enormous_message_and_reloads(sandbox):
    path = save(sandbox.home, prompt("Dump it"), reply("数据 " * 1_000_000 + "the needle"))
    dashboard = sandbox.dashboard()
    dashboard.wait_for("Dump it")

    dashboard.type("v/needle\r")
    dashboard.wait_for("match 1 of 1 ", "needle")
    eventually(lambda: marked(dashboard, CURRENT) == ["needle"])
    append(path, prompt("Added since"))
    dashboard.press("r")
    dashboard.wait_for("Added since")
    path.unlink()
    dashboard.type("rn]\t\rzGq")
    dashboard.wait_for("No sessions yet")


def test_copy_keys_hand_the_text_to_a_clipboard_tool_or_else_to_the_terminal(sandbox):
    path = records.session(sandbox.home, "Copy me", "/work/it's here")
    append(path, reply("Last\n\treply\x1b[201~"))
    tool, board = sandbox.root / "bin/xclip", sandbox.root / "clipboard"
    tool.parent.mkdir()
    tool.write_text(f"#!/bin/sh\ncat > {board}\n")
    tool.chmod(0o700)
    variables = {"DISPLAY": "none", "PATH": f"{tool.parent}:{sandbox.env['PATH']}"}
    dashboard = sandbox.dashboard(env=variables)
    dashboard.wait_for("Copy me")

    for keys, what, text in (
        (["y"], "the id", path.stem),
        (["Y"], "the resume command", f"cd '/work/it'\"'\"'s here' && claude --resume {path.stem}"),
        (["v", "C-y"], "the last reply", "Last\n\treply␛[201~"),
    ):
        dashboard.press(*keys)
        dashboard.wait_for(f"Copied {what}.")
        assert board.read_text() == text

    tool.write_text("#!/bin/sh\nexit 1\n")
    dashboard.tmux("set", "-s", "set-clipboard", "on")
    dashboard.press("y")
    assert "Copied" not in dashboard.wait_for("Sent the id to the terminal")
    assert eventually(lambda: dashboard.tmux("list-buffers")).endswith(f'"{path.stem}"\n')
