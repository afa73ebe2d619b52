"""The wave dashboard's rules, with no screen."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import groupby, pairwise
from urllib.parse import parse_qs, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab.waiting import eventually
from orbit.wave.board import roster
from orbit.wave.board.follower import Cursor, Follower
from orbit.wave.board.log import CHIPS, BrokerLog
from orbit.wave.board.wire import AgentRow, Entry
from orbit.wave.broker import messages as m
from orbit.wave.broker.client import Client

maybe = st.sampled_from([None, "x", "y"])
agents = st.sampled_from(["feat-a", "feat-b"])
beat = st.builds(
    m.status, agents, st.sampled_from(["working", "done"]), message=maybe, activity=maybe
)
traffic = st.lists(
    st.one_of(
        st.just(m.status("feat-a", message=None, activity=None)),
        beat,
        st.builds(m.question, agents, st.just("Why?")),
        st.builds(m.answer, agents, st.just("So.")),
    ),
    max_size=40,
)


def entries(documents):
    return [Entry(seq, document, seq) for seq, document in enumerate(documents, 1)]


def filled(documents, capacity=500):
    log = BrokerLog(capacity)
    log.add(entries(documents))
    return log


@given(traffic, st.integers(0, 50), st.integers(0, 40))
def test_rows_are_the_longest_runs_of_equal_heartbeats_in_what_is_held(documents, capacity, cut):
    log = filled(documents[:cut], capacity)
    log.add(entries(documents)[cut:])
    held = documents[-max(1, capacity) :]

    assert [row.newest.message for row in log.rows for _ in range(row.repeats)] == held[::-1]
    assert all(row.repeats == 1 for row in log.rows if row.newest.label != "status")
    for newer, older in pairwise(log.rows):
        assert newer.newest.message != older.newest.message or newer.newest.label != "status"
        assert newer.newest.at - newer.repeats == older.newest.at


@given(traffic, st.lists(st.sampled_from(sorted(CHIPS.values()))))
def test_a_filter_only_hides_rows_and_loses_nothing(documents, presses):
    log = filled(documents)
    everything = log.rows
    for label in presses:
        log.toggle(label)
    active = {label for label, run in groupby(sorted(presses)) if len(list(run)) % 2}

    assert log.rows == [row for row in everything if not active or row.newest.label in active]
    log.show_all()
    assert (log.rows, len(log.held)) == (everything, len(documents))


def test_the_highlight_stays_on_its_message_and_does_not_wrap():
    log = filled([m.question("feat-a", text) for text in "abc"], capacity=4)
    log.move(-1)
    assert log.highlighted.newest.summary == "c"
    log.move(1)
    log.add(entries([m.status("feat-a")] * 2))
    assert (log.position, log.highlighted.newest.summary) == (2, "b")
    log.move(5)
    log.add(entries([m.status("feat-a")]))
    assert log.highlighted.newest.summary == "c"


def test_a_row_is_one_plain_line_whatever_a_broker_sends():
    odd = [m.question("feat-a", "a\nb\x1b[2Jc\x9bd"), {"type": 7}, {"type": "agent.status"}]
    rows = [row.newest for row in filled(odd).rows]
    assert [(r.label, r.agent, r.summary) for r in rows] == [
        ("status", "?", ""),
        ("7", "?", ""),
        ("question", "feat-a", "a b [2Jc d"),
    ]


def test_the_table_pins_the_orchestrator_and_shows_only_the_phases_that_matter():
    rows = [
        AgentRow("fix-z", "working", "", "stuck-on-prompt", 59),
        AgentRow("supervisor", "working", "claude", "watching", 60),
        AgentRow("feat-a", "verified", "codex", "testing", 4500),
        AgentRow("feat-b", "idle", "codex", None, 3600),
    ]
    assert [line[:4] for line in roster.lines(rows)] == [
        ("supervisor", "claude", "🔵 watching", "1m ago"),
        ("feat-a", "codex", "🟢 verified", "1h 15m ago"),
        ("feat-b", "codex", "⚪ idle", "1h 0m ago"),
        ("fix-z", "?", "▲  stuck-on-prompt", "59s ago"),
    ]
    assert roster.tally(rows) == "4 agents: 2 working, 1 done, 0 blocked, 0 committed"


@given(st.integers(0, 100), st.integers(0, 60), st.integers(3, 30))
def test_the_panel_yields_before_the_table_does(room, wanted, table_needs):
    height = roster.panel_height(room, wanted, table_needs)
    assert 0 <= height <= wanted
    assert height == 0 or room - height >= roster.MIN_TABLE_HEIGHT
    if room - wanted >= max(table_needs, roster.MIN_TABLE_HEIGHT):
        assert height == wanted


def test_the_title_gives_its_line_to_the_last_agent_that_would_not_fit():
    # The top half of an 80x24 terminal. An orchestrator and two agents need seven lines.
    assert [roster.layout(11, 20, needs) for needs in (6, 7)] == [(True, 3), (False, 3)]


class OldBroker(HTTPServer):
    """A broker that numbers from 1 after a restart, has no epoch, and cannot hold a request."""

    def __init__(self):
        broker = self
        self.log, self.uptime, self.up, self.requests = [], 0, True, 0

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                broker.requests += 1
                since = int(parse_qs(urlsplit(self.path).query).get("since", [0])[0])
                log = [
                    {"seq": n, "message": m.question("a-b", t)} for n, t in enumerate(broker.log, 1)
                ]
                answer = {"agents": [], "uptime_seconds": broker.uptime, "entries": log[since:]}
                self.send_response(200 if broker.up else 503)
                self.end_headers()
                self.wfile.write(json.dumps(answer).encode())

            def log_message(self, *_):
                pass

        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"


@pytest.fixture
def old_broker():
    with OldBroker() as broker:
        threading.Thread(target=broker.serve_forever, args=(0.01,), daemon=True).start()
        yield broker
        broker.shutdown()


def test_each_message_is_read_once_across_outages_and_restarts(old_broker):
    cursor, client = Cursor(500), Client(old_broker.url, 60)

    def news(log, uptime, outage=False):
        if outage:
            old_broker.up = False
            assert cursor.poll(client) is None
        old_broker.log, old_broker.uptime, old_broker.up = log, uptime, True
        return "".join(e.message["payload"]["question"] for e in cursor.poll(client)[1])

    assert news("ab", 50) == "ab"
    assert news("abc", 55, outage=True) == "c"
    assert news("defg", 1) == "defg"
    assert news("defg", 2) == ""
    # It was away for longer than the last one had been up.
    assert news("hijkl", 9, outage=True) == "hijkl"
    assert news("", 0) == ""
    assert news("m", 1) == "m"


def test_a_broker_that_answers_at_once_is_not_hammered(old_broker, monkeypatch, sandbox):
    monkeypatch.chdir(sandbox.home)
    monkeypatch.setenv("GIT_PAW_BROKER_URL", old_broker.url)
    monkeypatch.setattr("orbit.wave.board.follower.POLL_SECONDS", 3600)
    updates = []
    follower = Follower(None, 500, updates.append)
    follower.start()
    eventually(lambda: len(updates) == 2)
    old_broker.log = "a"
    assert not threading.Event().wait(0.3) and old_broker.requests == 4

    follower.refresh()
    eventually(lambda: any(update.entries for update in updates))
    follower.stop()
