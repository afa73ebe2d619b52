import json
import subprocess
from threading import Event

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab import records, traffic
from lab.records import append, prompt, reply, save
from lab.sandbox import ORBIT
from lab.summarisers import Summariser
from lab.waiting import eventually
from orbit.agents.contract.summary import summariser
from orbit.config import settings
from orbit.config.load import load_config
from orbit.errors import OrbitError
from orbit.model import Session, State, Status
from orbit.records.summaries import Summary
from orbit.summaries import asking, rules
from orbit.summaries.prompt import excerpt, question, tidy


def turns(first, last):
    return [line for n in range(first, last) for line in (prompt(f"ask{n}."), reply(f"say{n}."))]


def summary(sandbox, path, *more):
    return json.loads(sandbox.orbit("summary", path.stem, "--json", *more).stdout)


def test_a_summary_is_cached_then_updated_five_times_then_rebuilt(sandbox):
    model = Summariser(sandbox)
    path = save(sandbox.home, *turns(0, 3), traffic.command("ls", "bulky output"))
    assert summary(sandbox, path) == summary(sandbox, path)
    [first] = model.questions()
    assert "User: ask0." in first and "Agent: say2." in first and "bulky" not in first

    for n in range(3, 8):
        append(path, *turns(n, n + 1))
        cached = summary(sandbox, path, "--cached")
        assert (cached["stale"], cached["unseen"], cached["covers"]) == (True, 2, 2 * n)
        assert summary(sandbox, path)["stale"] is False
        sent = model.questions()[-1]
        assert cached["summary"] in sent and f"ask{n}." in sent and f"say{n - 1}." not in sent

    append(path, *turns(8, 9))
    summary(sandbox, path)
    assert "ask0." in model.questions()[-1] and "Gist" not in model.questions()[-1]


@pytest.mark.parametrize(
    "later", [turns(0, 5), turns(0, 1), [*turns(0, 1), *turns(7, 8)]], ids=["most", "cut", "redone"]
)
def test_it_is_rebuilt_when_most_is_unseen_or_the_conversation_was_rewound(sandbox, later):
    model = Summariser(sandbox)
    path = save(sandbox.home, *turns(0, 2))
    summary(sandbox, path)

    path.write_bytes(b"".join(later))

    assert summary(sandbox, path)["summary"] == "Gist number 2."
    assert "ask0." in model.questions()[1] and "Gist" not in model.questions()[1]


def test_a_failure_shows_its_cause_keeps_the_old_summary_and_is_tried_once(sandbox):
    model = Summariser(sandbox)
    path = save(sandbox.home, *turns(0, 2))
    summary(sandbox, path)
    append(path, *turns(2, 3))
    model.fail.touch()

    done = sandbox.orbit("summary", path.stem, check=False)

    assert (done.returncode, done.stdout, done.stderr) == (
        1,
        "",
        "orbit: sh failed: out of credit\n",
    )
    assert len(model.questions()) == 2
    kept = sandbox.orbit("summary", path.stem, "--cached")
    assert (kept.stdout, kept.stderr) == ("Gist number 1.\n", "orbit: stale: 2 new messages\n")


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ('[agents.claude]\ncommand = ["no-such-cli"]', "no-such-cli was not found"),
        ('[summary.claude]\ncommand = ["true"]', "true printed no summary"),
        ('[summary.claude]\ncommand = ["yes"]', "printed over 4 MB"),
        ("[summary]\nenabled = false", "summaries are off"),
        ("[summary]\nmax_chars = 0", "`max_chars` of at least"),
        ("[summary.claude]\nmax_input_chars = 1", "`max_input_chars` of at least"),
    ],
)
def test_what_stops_a_summary_is_named_and_nothing_is_stored(sandbox, config, cause):
    sandbox.write_config(config)
    path = records.session(sandbox.home, "hello")

    assert cause in sandbox.orbit("summary", path.stem, check=False).stderr
    assert "no summary yet" in sandbox.orbit("summary", path.stem, "--cached", check=False).stderr


def test_a_time_out_or_a_signal_ends_the_cli(sandbox, monkeypatch):
    model = Summariser(sandbox)
    model.hold.touch()
    monkeypatch.setattr(asking, "TIMEOUT_SECONDS", 0.2)
    with pytest.raises(OrbitError, match="timed out"):
        asking.ask("claude", "question", load_config()[0], Event())
    eventually(lambda: not sandbox.processes())

    before = len(model.running())
    orbit = subprocess.Popen([ORBIT, "summary", records.session(sandbox.home, "hello").stem])
    eventually(lambda: len(model.running()) > before)
    orbit.terminate()

    assert orbit.wait() == 143
    eventually(lambda: not sandbox.processes())


def test_each_provider_has_its_own_input_limit(sandbox):
    model = Summariser(sandbox, "max_input_chars = 9000")
    config = sandbox.home / ".config/orbit/config.toml"
    path = save(sandbox.home, *turns(0, 2000))
    summary(sandbox, path)
    config.write_text(config.read_text() + "max_input_chars = 2000\n")
    summary(sandbox, path, "--rebuild")

    for sent, limit in zip(model.questions(), (9000, 2000), strict=True):
        assert 0.9 * limit < len(sent) <= limit
        assert "ask0." in sent and "say1999." in sent and "ask1000." not in sent


@given(st.lists(st.integers(1, 30_000), min_size=1, max_size=40), st.integers(1500, 20_000))
def test_any_excerpt_fits_and_has_both_ends(lengths, limit):
    said = [("user", f"<{n}" + "x" * length + f"{n}>") for n, length in enumerate(lengths)]

    sent = question(said, "so far", 420, limit)

    assert len(sent) <= limit and "User: <0" in sent and f"{len(said) - 1}>\n</" in sent
    assert len(excerpt(said, limit // 100)) <= limit // 100


def test_a_long_answer_is_cut_at_a_sentence_or_a_word():
    assert tidy("One thing\nwas done. Another one was not.", 30) == "One thing was done."
    assert tidy("\x1b[1m" + "word " * 20, 20) == "␛[1mword word word…"


@pytest.mark.parametrize(
    ("auto", "status", "covers", "due"),
    [
        (False, Status(), None, False),
        (True, Status(), None, True),
        (True, Status(State.FINISHED), 13, False),
        (True, Status(State.FINISHED), 12, True),
        (True, Status(State.WORKING), 1, False),
        (True, Status(State.NEEDS_ATTENTION, reason="permission"), None, False),
        (True, Status(State.NEEDS_ATTENTION, reason="error"), 1, True),
    ],
)
def test_auto_waits_for_enough_messages_and_for_the_turn_to_end(auto, status, covers, due):
    stored = Summary("", covers, 0, 0, 0, "", "") if covers else None
    config = settings.Summary(auto=True) if auto else settings.Summary()

    assert rules.is_due(Session("claude", "a", messages=20, status=status), stored, config) is due


@pytest.mark.parametrize(
    ("cause", "falls_back"),
    [
        ("The 'x' model is not supported when using Codex with a ChatGPT account.", True),
        ("Model 'x' not found on provider at http://localhost:500/v1 (HTTP 404).", True),
        ("API Error: 429 rate limit reached for this model", False),
        ("Not logged in", False),
    ],
)
@pytest.mark.parametrize("agent", ["claude", "codex", "copilot"])
def test_only_a_refused_model_is_replaced_and_only_once(agent, cause, falls_back):
    cli = summariser(agent)

    fewer = cli.fallback(cli.arguments(), cause)

    assert (fewer is not None) == falls_back
    assert not fewer or ("--model" not in fewer and cli.fallback(fewer, cause) is None)
