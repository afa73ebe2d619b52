"""Another machine, behind a real sshd."""

import json
import os

import pytest

from lab import records
from lab.sandbox import ORBIT, REPOSITORY
from lab.ssh import RemoteMachine
from lab.waiting import eventually
from orbit.config.load import load_config
from orbit.config.settings import Host
from orbit.sessions.hosts import ssh

AWKWARD = "it's a \\\\ \\' \"b\" $HOME `id` ; * ~ é"


@pytest.fixture
def remote(sandbox):
    with RemoteMachine(sandbox) as machine:
        sandbox.write_config("[hosts.build]\n")
        # Two machines that name each other must not go on asking each other.
        machine.box.write_config('[hosts.back]\ndestination = "-"\n')
        yield machine


def test_a_hosts_sessions_are_listed_searched_dispatched_to_and_killed(sandbox, remote):
    remote.box.start_models()
    project = remote.box.project("work/it's here")
    old = records.session(remote.box.home, f"Fix {AWKWARD} there").stem
    mine = records.session(sandbox.home, "Fix it here").stem
    remote.start()

    assert {(row.get("host"), row["id"]) for row in sandbox.rows()} == {
        ("build", old),
        (None, mine),
    }
    assert f"build:{old[:8]}" in sandbox.orbit("--list").stdout
    assert [row["id"] for row in json.loads(sandbox.orbit("--json", "--local").stdout)] == [mine]
    done = sandbox.orbit("search", "--json", AWKWARD)
    [found] = json.loads(done.stdout)
    assert (found["host"], found["id"], done.stderr) == ("build", old, "")
    assert AWKWARD in found["snippet"]
    assert "That is done." in sandbox.orbit("show", f"build:{old[:8]}").stdout

    (project / "Makefile").write_bytes(b"all:\n\techo caf\xe9\r\n")
    there = records.session(remote.box.home, "Build it", project).stem
    sandbox.run("sh", "-c", f"orbit diff build:{there} > patch")
    assert b"+\techo caf\xe9\r\n" in (sandbox.home / "patch").read_bytes()

    task = "@codex RUN: touch 'a b'"
    key = sandbox.orbit(
        "dispatch", task, "--host", "build", "--dir", "~/work/it's here"
    ).stdout.strip()
    done = sandbox.orbit("wait", key, "--json", check=False)
    row = json.loads(done.stdout)
    assert (done.returncode, row["waiting_for"], row["cwd"]) == (3, "touch 'a b'", str(project))
    assert key == f"{row['host']}:{row['id']}"

    sandbox.orbit("dispatch", "-", "--session", key, stdin="SLOW: 600")
    listed = sandbox.row(row["id"])
    assert (listed["state"], listed["path"]) == ("working", "")
    assert "pid" not in listed and "pane" not in listed
    sandbox.orbit("kill", key)
    assert remote.box.row(row["id"])["dispatch"]["status"] == "cancelled"

    for words, complaint in (
        (["kill", "build:nonesuch"], "orbit: build: no session has an id"),
        (["kill", "other:abc"], "there is no host 'other'"),
        (["dispatch", "hi", "--host", "build", "--dir", "nowhere"], "~/nowhere does not exist"),
    ):
        refused = sandbox.orbit(*words, check=False)
        assert refused.returncode == 1 and complaint in refused.stderr
    eventually(lambda: not remote.box.processes() or len(remote.box.processes()) == 1)


def test_the_dashboard_works_on_a_host_and_outlives_losing_it(sandbox, remote):
    remote.box.start_models()
    project = remote.box.project()
    session = remote.box.orbit("dispatch", "@claude SAY: first reply", cwd=project).stdout.strip()
    remote.box.orbit("wait", session)

    # The first run's note about the config file would stand in front of the warning.
    sandbox.orbit("--list", "--local")
    terminal = sandbox.dashboard("--inline")
    terminal.wait_for("host build is lost")
    remote.start()
    terminal.wait_for("build:work/api", "on build", "finished", "last reply")
    terminal.wait_until_gone("is lost")

    terminal.type("D")
    terminal.wait_for("FOLLOW UP")
    terminal.type("RUN: touch made\r")
    terminal.wait_for("needs attention", "asks permission for")

    terminal.press("Enter")
    terminal.wait_for("first reply", "? for shortcuts")
    assert remote.box.row(session)["where"] == "orbit"
    terminal.press("C-o", "d")
    terminal.wait_for("SESSIONS", "finished")

    key = sandbox.orbit("resume", f"build:{session[:8]}", "--detach").stdout.strip()
    sandbox.orbit("send", key, "-", stdin="SAY: sent from afar")
    assert json.loads(sandbox.orbit("wait", key, "--json").stdout)["last_reply"] == "sent from afar"
    shell = sandbox.terminal(ORBIT, "resume", key)
    shell.wait_for("sent from afar")
    shell.press("C-o", "d")
    eventually(lambda: shell.exit_code == 0, explain=shell.screen)

    records.session(remote.box.home, "Another one")
    terminal.wait_for("Another one")
    terminal.type("ffirst rep\r")
    terminal.wait_for("prompt: SAY: first reply")
    assert not any(text in terminal.screen() for text in ("Another one", "reads on"))
    terminal.type("v")
    terminal.wait_for("read it with `orbit show build:")
    terminal.press("Escape")
    terminal.wait_for("Another one")

    remote.stop()
    terminal.wait_for("host build is lost", "When last heard of")
    remote.start()
    terminal.wait_until_gone("is lost")
    terminal.type("x")
    eventually(lambda: not remote.box.row(session)["running"], explain=terminal.screen)

    terminal.type("q")
    eventually(lambda: not remote.connections(), explain=remote.connections)


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_arguments_reach_the_host_whole_in_any_shell(sandbox, shell):
    with RemoteMachine(sandbox, shell) as machine:
        (machine.box.home / "my printf").symlink_to("/usr/bin/printf")
        machine.start()
        os.environ["PATH"] = sandbox.env["PATH"]
        words = [AWKWARD, "", "two\nlines", "ends in \\", "=ls", "%self", "{a,b}"]
        printed = ssh.run("build", Host(command=("~/my printf", "%s|")), words)
    assert printed.decode().split("|")[:-1] == words


def test_a_host_without_orbit_is_named_with_the_remedy(sandbox, remote):
    sandbox.write_config('[hosts.build]\ncommand = "no-orbit-here"\n')
    remote.start()
    mine = records.session(sandbox.home, "Fix it here").stem
    done = sandbox.orbit("--json")
    assert [row["id"] for row in json.loads(done.stdout)] == [mine]
    assert "host build is lost: orbit is not on its PATH" in done.stderr
    # What concerns this machine alone asks no host.
    assert not sandbox.orbit("show", mine).stderr + sandbox.orbit("status").stderr
    assert remote.logins() == 1


def test_no_control_character_from_a_host_reaches_the_terminal(sandbox, remote):
    styled = "\x1b]0;title\x07\x1b[2Jtext"
    row = {"agent": "claude", "id": "abc", "state": "needs attention", "event": "present"}
    row |= dict.fromkeys(("title", "cwd", "waiting_for", "snippet"), styled)
    row |= {"modified": "2027-01-02T03:04:05Z", "found_in": "reply"}
    lines = [{"event": "hello", "protocol": 1}, row, {"event": "synced"}]
    (remote.box.home / "watch").write_text("".join(f"{json.dumps(each)}\n" for each in lines))
    (remote.box.home / "search").write_text(json.dumps([row]))
    (remote.box.home / "show").write_text(styled)
    script = 'cat "$0"; cat show >&2; [ "$0" != show ] || exit 1; cat >/dev/null'
    sandbox.write_config(f"[hosts.build]\ncommand = {json.dumps(['sh', '-c', script])}\n")
    remote.start()
    for words in (["--list"], ["search", "text"], ["show", "build:abc"]):
        done = sandbox.orbit(*words, check=False)
        assert "text" in done.stdout and not {"\x1b", "\x07"} & set(done.stdout + done.stderr)


def test_the_config_in_the_docs_names_its_hosts(sandbox):
    page = (REPOSITORY / "docs/hosts.md").read_text()
    sandbox.write_config(page.split("```toml\n")[1].split("```")[0])
    config, warnings = load_config()
    commands = [ssh.argv(name, host, ["--json"])[-2:] for name, host in config.hosts.items()]
    assert not warnings and commands == [
        ["build", "'orbit' '--json'"],
        ["me@gpu.example.com", "~/'.local/bin/orbit' '--json'"],
    ]
