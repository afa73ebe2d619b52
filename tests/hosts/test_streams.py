"""What a host sends is untrusted, and a host can go quiet."""

import json
import os
import signal
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab import records
from lab.ssh import RemoteMachine
from lab.waiting import eventually
from orbit.config.settings import Host
from orbit.errors import OrbitError
from orbit.sessions.hosts import link
from orbit.sessions.hosts.link import Link, Stream
from orbit.sessions.wire import to_json

ROW = {
    "event": "present",
    "agent": "claude",
    "id": "abc",
    "state": "working",
    "modified": "2027-01-02T03:04:05Z",
    "since": 1000.0,
    "where": "orbit",
}


def lines(*messages):
    return "".join(f"{json.dumps(message)}\n" for message in messages).encode()


def greeted(clock_lag=0):
    stream = Stream("build")
    hello = {"event": "hello", "protocol": 1, "now": time.time() - clock_lag}
    stream.feed(b"Welcome!\n" + lines(hello))
    return stream


def test_nothing_in_a_row_can_name_something_on_this_machine():
    stream = greeted()
    local = {"pid": 1, "pane": "%0", "path": "/etc/passwd", "host": "other", "background": "x"}
    stream.feed(lines(ROW | local | {"title": "x" * 100_000}))
    row = stream.rows["build:abc"]
    assert (row.host, row.path, len(row.title), stream.skipped) == ("build", "", 300, False)
    assert (row.status.pid, row.status.pane, row.status.background) == (None, None, None)


@pytest.mark.parametrize(
    "fault",
    [{"id": "--force"}, {"id": "a b"}, {"id": "a\n"}, {"state": "x"}, {"agent": "../x"},
     {"tokens": -1}, {"since": 1e300}, {"title": 3}, {"modified": "soon"}, {"title": "\ud800"}],
)  # fmt: skip
def test_a_bad_row_costs_only_itself(fault):
    stream = greeted()
    stream.feed(lines(ROW | {"id": "bad"} | fault, ROW))
    assert list(stream.rows) == ["build:abc"] and stream.skipped


scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text()
values = scalars | st.lists(scalars) | st.datetimes().map(lambda moment: f"{moment.isoformat()}Z")


@given(st.sampled_from([*ROW, "cwd", "tokens", "alerts", "dispatch", "waiting_for"]), values)
def test_any_value_in_any_field_leaves_rows_that_can_be_printed(field, value):
    stream = greeted()
    stream.feed(lines(ROW | {"state": "needs attention", field: value}, ROW | {"id": "good"}))
    assert "good" in [to_json(row)["id"] for row in stream.rows.values()]


def test_times_follow_this_machines_clock():
    stream = greeted(clock_lag=3600)
    stream.feed(lines(ROW))
    assert stream.rows["build:abc"].status.since == pytest.approx(4600, abs=30)


def test_an_endless_line_or_another_protocol_ends_the_connection():
    with pytest.raises(OrbitError, match="over 1 MB"):
        greeted().feed(b"x" * (2 << 20))
    with pytest.raises(OrbitError, match="another version"):
        Stream("build").feed(lines({"event": "hello", "protocol": 2}))


def test_a_quiet_host_is_slow_then_lost_then_reached_again(sandbox, monkeypatch):
    with RemoteMachine(sandbox) as machine:
        session = records.session(machine.box.home, "Over there").stem
        machine.start()
        os.environ["PATH"] = sandbox.env["PATH"]
        host = Link("build", Host())
        try:
            eventually(lambda: host.view.health == "live", explain=lambda: host.view)
            [relay] = [p for p in machine.box.processes() if p.cmdline()[-1:] == ["--relay"]]
            relay.send_signal(signal.SIGSTOP)
            monkeypatch.setattr(link, "SLOW_AFTER", 0.5)
            eventually(lambda: host.view.health == "slow")
            monkeypatch.setattr(link, "LOST_AFTER", 0.5)
            lost = eventually(lambda: (view := host.view).health == "lost" and view)
            monkeypatch.undo()
            assert list(lost.rows) == [f"build:{session}"] and "no answer" in lost.problem
            eventually(lambda: host.view.health == "live")
        finally:
            host.close()


def test_retries_back_off(monkeypatch):
    waits = []

    class Clock(link.threading.Event):
        def wait(self, seconds=None):
            if seconds is None:
                return super().wait()
            waits.append(seconds)
            return len(waits) < 9 or self.set()

    monkeypatch.setattr(link.threading, "Event", Clock)
    host = Link("not a name", Host())
    eventually(lambda: len(waits) == 9)
    assert waits == pytest.approx([1, 2, 4, 8, 16, 32, 60, 60, 60], rel=0.21)
    assert "cannot name a host" in host.view.problem
