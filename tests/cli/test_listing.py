import json
import subprocess
import sys

import pytest

from lab.records import prompt, save, session
from lab.sandbox import ORBIT
from orbit import __version__
from orbit.errors import OrbitError
from orbit.model import Session
from orbit.sessions.lookup import find_session

HOSTILE = "\x1b]0;owned\x07\x1b[2J\x9b31m [bold]x[/] \u202eevil"


def test_json_lists_every_session_newest_first_with_the_promised_keys(sandbox):
    old = session(sandbox.home, "Ancient", hours=24 * 900)
    new = save(sandbox.home, prompt("Fresh", at=1_798_761_600))
    first, second = sorted(sandbox.rows(), key=lambda row: row["title"], reverse=True)

    assert [row["id"] for row in sandbox.rows()] == [new.stem, old.stem]
    assert second["tokens"] == 100
    assert first == {
        "agent": "claude",
        "id": new.stem,
        "title": "Fresh",
        "cwd": "/work/api",
        "branch": "main",
        "state": "idle",
        "messages": 1,
        "tokens": None,
        "modified": "2027-01-01T00:00:00Z",
        "running": False,
        "resume": f"claude --resume {new.stem}",
        "path": str(new),
        "model": None,
        "last_prompt": "Fresh",
        "waiting_for": None,
        "waiting_since": None,
        "where": None,
        "state_source": "transcript",
    }


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_a_transcripts_escape_sequences_are_printed_as_text(sandbox, locale):
    session(sandbox.home, f"設定 {HOSTILE}", cwd=f"/work/{HOSTILE}")
    table = sandbox.orbit("--list", env={"LC_ALL": locale}).stdout
    assert "設定 ␛]0;owned␇␛[2J" in table
    assert table.count("\n") == 1
    for output in (table, sandbox.orbit("--json", env={"LC_ALL": locale}).stdout):
        assert output.rstrip("\n").isprintable()


def test_a_resume_command_quotes_an_odd_id(sandbox):
    save(sandbox.home, prompt("hi"), session_id="a; touch b")
    assert sandbox.rows()[0]["resume"] == "claude --resume 'a; touch b'"


def test_listed_ids_are_prefixes_that_name_one_session(sandbox):
    ids = ["0123456789-a", "0123456789-b", "fedcba9876-c"]
    for session_id in ids:
        save(sandbox.home, prompt("hi"), session_id=session_id)
    shown = sorted(line.split()[3] for line in sandbox.orbit("--list").stdout.splitlines())
    rows = [Session("claude", session_id) for session_id in ids]

    assert shown == [*ids[:2], "fedcba98"]
    assert [find_session(rows, prefix).id for prefix in shown] == ids
    with pytest.raises(OrbitError, match="2 sessions start with"):
        find_session(rows, "0123")


def test_options_narrow_the_list(sandbox):
    session(sandbox.home, "a", "/work/api", hours=1)
    session(sandbox.home, "b", "/work/api/docs", hours=100)
    session(sandbox.home, "c", "/work/api-two", hours=2)

    def titles(*options):
        return [row["title"] for row in json.loads(sandbox.orbit("--json", *options).stdout)]

    assert titles("--dir", "/work/api/") == ["a", "b"]
    assert titles("--since", "2d") == ["a", "c"]
    assert titles("--agent", "codex") == []


def test_an_empty_list_says_so_to_a_person_only(sandbox):
    terminal = sandbox.terminal("sh", "-c", "orbit --list; orbit --list --agent codex; cat")
    terminal.wait_for("no sessions yet", "no session fits")
    done = sandbox.orbit("--list")
    assert done.stdout + done.stderr == ""


def test_a_closed_pipe_ends_it_quietly(sandbox):
    session(sandbox.home, "one")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    orbit = subprocess.Popen([ORBIT, "--list"], env=sandbox.env, **pipes)
    orbit.stdout.close()
    assert (orbit.stderr.read(), orbit.wait()) == (b"", 141)


@pytest.mark.parametrize(
    ("words", "code", "said"),
    [
        (["--nonsense"], 2, "orbit --help"),
        (["serach"], 2, "did you mean search?"),
        (["attach", "1f"], 2, "did you mean `orbit resume`?"),
        (["config"], 2, "~/.config/orbit/config.toml"),
        (["--list", "--since", "soon"], 2, "'soon' is not an age"),
        ([], 1, "needs a terminal"),
    ],
)
def test_a_mistake_is_one_line_with_its_remedy(sandbox, words, code, said):
    done = sandbox.orbit(*words, check=False)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (code, "", 1)
    assert said in done.stderr


def test_version_and_help(sandbox):
    assert sandbox.orbit("--version").stdout == f"orbit {__version__}\n"
    assert "--json" in sandbox.orbit("--help").stdout


def test_a_warm_listing_needs_no_tmux_and_imports_nothing_heavy(sandbox):
    session(sandbox.home, "one")
    sandbox.orbit("--json")
    command = (sys.executable, "-X", "importtime", "-m", "orbit", "--json")
    done = sandbox.run(*command, env={"PATH": "/nowhere"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    heavy = {"textual", "rich", "msgspec", "psutil", "asyncio", "dataclasses", "subprocess"}

    assert len(json.loads(done.stdout)) == 1
    assert "sqlite3" in imported
    assert not imported & heavy

    session(sandbox.home, "two")
    done = sandbox.run(*command, env={"PATH": "/nowhere"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert len(json.loads(done.stdout)) == 2
    assert imported & {*heavy, "inspect"} == {"msgspec"}
