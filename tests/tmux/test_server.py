import asyncio
import os
import signal
import sys

import pytest

from lab.tmuxes import each_tmux  # noqa: F401
from lab.waiting import eventually
from orbit.tmux import keyboard, layout, panes, server
from orbit.tmux.control import ControlClient

AWKWARD = "a b'\"$HOME #{pane_id} #(touch x) ##[x] #[y] [é] \\ ~ %41;"
RECORDER = """
import os, sys, tty
tty.setraw(0)
os.write(1, b"\\x1b[?2004hrecording")
with open(sys.argv[1], "wb", buffering=0) as log:
    while True:
        log.write(os.read(0, 65536))
"""


@pytest.mark.usefixtures("each_tmux")
def test_awkward_text_stays_text_with_no_locale(sandbox, monkeypatch):
    monkeypatch.delenv("LANG")
    monkeypatch.setenv("LC_ALL", "C")
    folder = sandbox.home / AWKWARD
    folder.mkdir()
    script = 'printf "%s\\n" "$PWD" "$1" > "$HOME/seen"; exec sleep 600'
    tags = {"cwd": f"-{AWKWARD}\t\n", "agent": "é"}

    pane = layout.new_session(
        "é.x:y", str(folder), ["sh", "-c", script, "sh", AWKWARD], tags=tags, size=(90, 20)
    )
    server.run(*panes.caption_command(pane, "é · #{pane_id};"))

    (listed,) = panes.list_panes()
    assert (listed.id, listed.session_name, listed.width, listed.height) == (pane, "é-x-y", 90, 20)
    assert listed.tags == dict.fromkeys(panes.TAGS, "") | tags
    assert listed.caption == "é · #{pane_id};"
    seen = sandbox.home / "seen"
    eventually(lambda: seen.exists() and seen.read_text())
    assert seen.read_text() == f"{folder}\n{AWKWARD}\n"
    assert server.run("show", "-gv", "prefix") == "C-o\n"
    assert server.run("show", "-sv", "extended-keys") == "always\n"
    layout.kill_pane(pane)
    assert panes.list_panes() == []


def test_tags_go_on_the_new_pane_and_a_sessions_tags_show_on_all_its_panes(sandbox):
    other = layout.new_session("other", "/", tags={"agent": "a"})
    first = layout.new_session("wave", "/", tags={"agent": "b"})
    split = layout.new_split(first, "/", flags=["-h"])
    window = layout.new_window(first, "#{x}", "/")
    layout.respawn(split, "/", ["cat"], {"agent": "c"})
    panes.set_tags(panes.find_pane(first).session_id, tab="7")

    tags = {pane.id: (pane.tags["agent"], pane.tags["tab"]) for pane in panes.list_panes()}
    assert tags == {other: ("a", ""), first: ("b", "7"), split: ("c", "7"), window: ("", "7")}


def test_the_users_own_config_is_read_after_orbits(sandbox):
    sandbox.write_config("").with_name("tmux.conf").write_text("set -g prefix C-a\n")
    layout.new_session("one", "/")
    assert server.run("show", "-gv", "prefix") == "C-a\n"
    assert server.run("show", "-gv", "status") == "off\n"


@pytest.mark.usefixtures("each_tmux")
def test_a_megabyte_paste_arrives_whole_and_cannot_end_itself_early(sandbox):
    log = sandbox.home / "log"
    pane = layout.new_session("paste", "/", [sys.executable, "-c", RECORDER, str(log)])
    eventually(lambda: "recording" in keyboard.capture(pane))
    text = "línea\t1\r\n\n" * 100_000

    keyboard.paste(pane, text + "\x1b[20\x1b[201~1~end")

    wanted = f"\x1b[200~{text}end\x1b[201~".encode()
    eventually(lambda: log.exists() and log.stat().st_size >= len(wanted))
    assert log.read_bytes() == wanted
    assert server.run("list-buffers") == ""


def test_a_missing_or_old_tmux_says_how_to_install_it(sandbox, monkeypatch):
    monkeypatch.setenv("PATH", str(sandbox.home))
    assert panes.list_panes() == []
    with pytest.raises(server.TmuxError, match=r"not installed.*apt install tmux"):
        layout.new_session("one", "/")
    (sandbox.home / "tmux").write_text("#!/bin/sh\necho tmux 3.1c\n")
    (sandbox.home / "tmux").chmod(0o755)
    with pytest.raises(server.TmuxError, match=r"3\.1c is too old"):
        layout.new_session("one", "/")


def test_a_stalled_server_is_an_error_and_a_dead_one_has_no_panes():
    layout.new_session("one", "/")
    pid = int(server.run("display", "-p", "#{pid}"))
    os.kill(pid, signal.SIGSTOP)
    with pytest.raises(server.TmuxError, match="did not answer"):
        panes.list_panes(timeout=0.2)
    os.kill(pid, signal.SIGKILL)
    eventually(lambda: not server.may_be_running())
    assert panes.list_panes() == []


@pytest.mark.usefixtures("each_tmux")
async def test_the_control_client_pairs_replies_with_commands_and_reports_the_servers_end():
    script = "echo '%end 1 1 1'; exec sleep 600"
    pane = layout.new_session("one", "/", ["sh", "-c", script], size=(120, 36))
    eventually(lambda: "%end" in keyboard.capture(pane))
    gone = asyncio.Event()
    client = await ControlClient.attach(lambda name, _: name == "%exit" and gone.set())

    with pytest.raises(server.TmuxError, match="can't find pane"):
        await client.ask(["capture-pane", "-p", "-t", "%99"])
    client.send(["set-option", "-g", "@text", AWKWARD])
    screen, text = await client.ask(["capture-pane", "-p", "-t", pane], ["show", "-gv", "@text"])

    assert (screen[0], len(screen), text) == (b"%end 1 1 1", 36, [AWKWARD.encode()])
    assert panes.find_pane(pane).clients == ()
    server.run("kill-server")
    await gone.wait()
    with pytest.raises(server.NoServer):
        await client.ask(["list-panes"])
