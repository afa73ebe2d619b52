"""Damaged messages reach a real host. It takes or refuses each, and every reader copes."""

import json
import random

import msgspec

from lab.brokers import BareWave
from orbit.wave.board import roster
from orbit.wave.board.log import BrokerLog
from orbit.wave.board.wire import Log, Status
from orbit.wave.broker import messages as m
from orbit.wave.broker import notebook, regions, views
from orbit.wave.broker.publish import open_journal
from orbit.wave.config.settings import Correction
from orbit.wave.host.courier import letter
from orbit.wave.loop.judge import Judge

SEED, ROUNDS = 1, 1500
AGENTS = ("feat-a", "feat-b")
ODD_VALUES = (
    *(None, True, -1, 0, 2**53, 2**64, 1.5, "", " ", "\0", "\x1b[2J\u202e", "é" * 5000, "<x>"),
    *([], [""], [None], [[]], {}, {"path": "a.py"}, {"source": m.OBSERVER, "turn_began": "x"}),
    *("supervisor", "feat-a", "verified", "committed", "a.py", m.ACK_TAG, f"{m.ACK_TAG} a a a"),
)


def sound(name):
    claims = regions.claims(["b.py"], ["a.py#function=f", "a.py#range=1-9", "c.py#block=x"])
    return [
        m.status(name, modified_files=["a.py"], message="x", phase="y", cli="z", detail={"a": 1}),
        m.artifact(name, "committed", ["a.py"], ["A"]),
        m.blocked(name, "a key", "supervisor"),
        m.question(name, "Which?"),
        m.answer(name, "That", "it"),
        m.feedback(name, ["No", f"{m.ACK_TAG} feat-a feat-b a.py"], "testing"),
        m.verified(name, "Fine"),
        m.intent(name, "Edit", claims, 60),
        m.advanced_main("feat/a", "abc", "main", "In", 0),
        m.learning("doc_gap", "Gap", {"a": [1]}, 0, name),
        m.verify_now(name),
    ]


def places(value):
    """Every holder and key inside a JSON value."""
    if isinstance(value, (dict, list)):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def damaged(chance):
    document = chance.choice(sound(chance.choice(AGENTS)))
    holder, key = chance.choice(list(places(document)))
    harm = chance.choice(("value", "value", "key", "bytes"))
    if harm == "value":
        holder[key] = chance.choice(ODD_VALUES)
    elif harm == "key":
        del holder[key]
    body = bytearray(json.dumps(document).encode())
    if harm == "bytes":
        start = chance.randrange(len(body))
        body[start : start + chance.randrange(4)] = chance.randbytes(chance.randrange(3))
    return bytes(body)


def test_no_message_breaks_the_host_or_any_reader_of_its_journal(sandbox):
    config = "[supervisor]\nlearnings = true\n[supervisor.conflict]\nwindow_seconds = 0\n"
    wave = BareWave(sandbox, mode="supervisor", config=config).start_host()
    chance, authority = random.Random(SEED), {"X-Paw-Authority": wave.receipt.broker_authority}
    taken = 0
    for _ in range(ROUNDS):
        body = damaged(chance)
        status, answer = wave.request("POST", "/publish", body, authority)
        assert status == 202 or (status == 400 and json.loads(answer)["error"]), (body, answer)
        taken += status == 202
    assert ROUNDS / 10 < taken < ROUNDS / 2

    entries = msgspec.convert(wave.get("/log"), Log).entries
    assert [entry.seq for entry in entries] == list(range(1, len(entries) + 1))
    assert len(entries) >= taken
    log, judge = BrokerLog(len(entries)), Judge(Correction(auto_loopback=True))
    log.add(entries)
    for entry in entries:
        judge.hear(entry.message)
    shown = [held.summary for held in log.held] + wave.sweep("inbox").stdout.split("\n")
    for line in roster.lines(msgspec.convert(wave.get("/status"), Status).agents):
        shown += line[:5]
    with open_journal(wave.receipt) as journal:
        json.dumps([view(journal.read(), 0) for view in (views.conflicts, views.intents)])
        shown += [line for name in AGENTS for line in letter(journal, name)[0].split("\n")]
        shown += [*notebook.sections(journal.learnings().values())]
    assert not [text for text in shown if "\x1b" in text or "\0" in text or "\n" in text]
    assert len(wave.host_output.read_text().splitlines()) == 1
