"""Bad input gets one clear line, and starts nothing."""

import sys

import pytest

from lab import records
from orbit.actions.inputbox import read_box
from orbit.records import dispatches
from orbit.records.dispatches import Run


def agent_that(sandbox, code, name="codex"):
    script = sandbox.home / "agent.py"
    script.write_text(f"import json, sys\n{code}")
    sandbox.write_config(f'[agents.{name}]\ncommand = ["{sys.executable}", "{script}"]\n')


@pytest.mark.parametrize(
    ("words", "stdin", "complaint"),
    [
        (["dispatch", "@gpt do it"], "", "unknown agent 'gpt'; choose from claude"),
        (["dispatch", "@claude"], "", "the task is empty"),
        (["dispatch", "-"], "a\0b", "not UTF-8 text"),
        (["dispatch", "-"], "x" * 1_000_001, "limited to 1,000,000 characters"),
        (["dispatch", "hi", "--dir", "~/nowhere"], "", "~/nowhere does not exist"),
        (["dispatch", "@codex hi"], "", "no-such-cli is not on PATH"),
        (["dispatch", "hi", "--session", "zzz"], "", "no session has an id"),
        (["dispatch", "@codex hi", "--session", "old"], "", "that is a claude session"),
        (["dispatch", "hi", "--session", "old"], "", "/work/api does not exist"),
        (["send", "old", "hi"], "", "the session is not running"),
        (["send", "old", "!rm x"], "", "as a command"),
        (["send", "old", "a\x1b[201~b"], "", "is not text"),
        (["send", "old", "-"], "x" * 20_001, "limited to 20 kB"),
        (["wait", "old"], "", "old is not running"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_it_is_refused_in_one_line(sandbox, words, stdin, complaint):
    records.save(sandbox.home, records.prompt("hello"), records.reply("hi"), session_id="old")
    sandbox.write_config(
        '[agents.codex]\ncommand = "no-such-cli"\n[agents.claude]\ncommand = "false"\n'
    )
    done = sandbox.orbit(*words, stdin=stdin, check=False)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert complaint in done.stderr
    assert not dispatches.load_all()


@pytest.mark.parametrize(
    ("version", "complaint"),
    [
        ("0.29.0", "Codex 0.29.0 is too old to dispatch to; update it to 0.130.0 or later"),
        ("0.177.4", "codex exited with code 2 before the task was done: Error: not logged in"),
    ],
)
def test_a_cli_that_never_starts_is_explained_and_leaves_no_row(sandbox, version, complaint):
    agent_that(
        sandbox,
        f"print('codex-cli {version}' if '--version' in sys.argv else '')\n"
        "print('Error: not logged in\\n  at main.js:1', file=sys.stderr)\nsys.exit(2)",
    )
    assert sandbox.orbit("dispatch", "@codex hi", check=False).stderr == f"orbit: {complaint}\n"
    assert sandbox.rows() == []


def test_a_huge_task_reaches_an_agent_that_talks_first_and_then_crashes(sandbox):
    agent_that(
        sandbox,
        "print(json.dumps({'type': 'system', 'subtype': 'init', 'cwd': '/'}))\n"
        "print('noise\\n' * 100_000, flush=True)\n"
        "sys.exit('Error: ' + str(len(json.loads(input())['message']['content'])))",
        "claude",
    )
    session = sandbox.orbit("dispatch", "@claude", "-", stdin="é" * 1_000_000).stdout.strip()
    done = sandbox.orbit("wait", session, check=False)
    assert done.returncode == 3 and "claude exited with code 1" in done.stderr
    assert done.stderr.endswith("Error: 1000000\n")


def test_a_stopped_run_stays_until_its_conversation_moves_on_and_a_finished_one_for_a_day(sandbox):
    def ended(status, when):
        path = records.session(sandbox.home, status)
        run = Run(path.stem, "claude", "/", "task", 1, 0, "", path.stem, transcript=str(path))
        dispatches.save(run._replace(pending="rm x").ending(status, when))
        return path

    stopped, _ = ended("stopped", when=1), ended("finished", when=1)
    (sandbox.home / dispatches.folder() / "damaged.json").write_text("{")
    done = sandbox.orbit("--list")
    assert "damaged.json is damaged" in done.stderr
    assert {row["title"]: row["state"] for row in sandbox.rows()} == {
        "stopped": "needs attention",
        "finished": "idle",
    }

    records.append(stopped, records.prompt("carried on in another terminal"))
    assert sandbox.orbit("status").stdout == "\n"
    assert not dispatches.load_all()


@pytest.mark.parametrize(
    ("screen", "cursor", "box"),
    [
        ("───\n❯\xa0\x1b[7m \x1b[0m\n───", (2, 1), "empty"),
        ('───\n❯\xa0\x1b[7mT\x1b[0;2mry "fix it"\x1b[0m\n───', (2, 1), "empty"),
        ("───\n› \x1b[2mAsk Codex\x1b[0m\n───", (2, 1), "empty"),
        ("───\n❯\xa0\x1b[7md\x1b[0m\n───", (2, 1), "draft"),
        ("───\n❯ dra\n\n───", (2, 2), "draft"),
        ("───\n❯\n  below\n───", (2, 1), "draft"),
        ("───\n!\n───", (2, 1), "hidden"),
        ("Pick one\n  ❯ 1. Default\n", (2, 1), "hidden"),
    ],
)
def test_the_input_box_is_read_from_the_screen(screen, cursor, box):
    assert read_box(screen, *cursor)[0] == box
