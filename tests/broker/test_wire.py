"""The host's HTTP routes, against a real host process."""

import http.client
import json
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from lab.brokers import BareWave
from orbit.records.rosters import State
from orbit.wave.broker import fold, messages
from orbit.wave.broker.protocol import MAX_BYTES, admit
from orbit.wave.broker.publish import send
from orbit.wave.broker.summaries import summary

CASES = Path(__file__).parent.parent / "samples/broker/cases.jsonl"


@pytest.fixture
def wave(sandbox):
    return BareWave(sandbox).start_host()


def matches(expected, actual):
    if isinstance(expected, dict):
        return all(key in actual and matches(value, actual[key]) for key, value in expected.items())
    if isinstance(expected, list):
        return len(expected) == len(actual) and all(map(matches, expected, actual))
    return expected == actual and type(expected) is type(actual)


def at(document, dotted):
    for step in dotted.split("."):
        document = document[int(step) if step.isdigit() else step]
    return document


def test_every_recorded_wire_case_passes_in_order(wave):
    worktree, state = wave.add_worktree("fix/tax"), State()
    cases = CASES.read_text().replace("$WORKTREE", str(worktree)).splitlines()
    assert len(cases) == 48
    for number, case in enumerate(map(json.loads, cases)):
        name, request, expect = case["name"], case["request"], case["expect"]
        headers = request.get("headers", {})
        if request.get("authority"):
            headers["X-Paw-Authority"] = wave.receipt.broker_authority
        body = request.get("raw") or (request["body"] and json.dumps(request["body"]))

        status, raw = wave.request(request["method"], request["path"], body, headers)

        assert status == expect["status"], (name, raw)
        assert (raw == b"") == expect.get("empty", False), name
        answer = json.loads(raw or "{}")
        assert matches(expect.get("json", {}), answer), (name, answer)
        assert expect.get("error_contains", "") in answer.get("error", ""), name
        for path, kind in expect.get("types", {}).items():
            assert type(at(answer, path)) is {"integer": int, "string": str}[kind], name
        for path in expect.get("absent", ()):
            with pytest.raises(KeyError):
                at(answer, path)
        if "summary" in expect:
            assert summary(request["body"]) == expect["summary"], name
        if "progress" in expect:
            outcome = fold.apply(state, admit(request["body"], authority=True), number, 1.0)
            assert outcome.progress == expect["progress"], name


def test_no_one_gets_in_without_the_secret_a_loopback_host_and_a_loopback_origin(wave):
    body, secret = json.dumps(messages.status("feat-a")), wave.receipt.broker_secret
    for prefix in ("", f"/{secret[:-1]}", f"/{secret}0", f"/{secret.upper()}x", "/%C3%A9", "/"):
        for method, path in (("POST", "/publish"), ("GET", "/status"), ("GET", "/nowhere")):
            assert wave.request(method, path, body, secret=prefix)[0] == 403, (prefix, path)
    for host in ("shop.test", "localhost.shop.test", "127.0.0.1.shop.test", "localhost:x", ""):
        assert wave.request("POST", "/publish", body, {"Host": host})[0] == 403, host
    for origin in ("null", "http://localhost.shop.test", "http://127.0.0.1@shop.test", ""):
        assert wave.request("POST", "/publish", body, {"Origin": origin})[0] == 403, origin
    assert wave.log() == []

    for headers in ({"Host": "LOCALHOST:1"}, {"Host": "[::1]"}, {"Origin": "http://127.0.0.1:80"}):
        assert wave.request("POST", "/publish", body, headers)[0] == 202

    with socket.create_connection(("127.0.0.1", wave.receipt.broker_port)) as connection:
        connection.sendall(f"GET /{secret}/status\x01 HTTP/9\r\n\r\n".encode())
        assert b" 400 " in connection.recv(100)
    assert secret not in wave.host_output.read_text()


def test_bad_bodies_are_refused_and_use_no_number(wave):
    def status_with(detail):
        start = '{"type":"agent.status","agent_id":"feat-a","payload":{"status":"x","detail":'
        return f"{start}{detail}}}}}".encode()

    for body in (
        b"",
        b"[]",
        b"\xff\xfe",
        b"[" * 1_000_000,
        status_with("[" * 200 + "]" * 200),
        status_with("NaN"),
        status_with("1e999"),
        status_with("9" * 100_000),
        status_with('"\\ud800"'),
        json.dumps(messages.status("a" + "-" * 1_000_000 + "!")),
        json.dumps(messages.status("\ud800")),
        json.dumps(messages.intent("feat-a", "x", ["a"], 10**400)),
    ):
        status, answer = wave.request("POST", "/publish", body)
        assert (status, type(json.loads(answer)["error"])) == (400, str), body[:80]

    # Refused on its header alone: the body is never sent.
    connection = http.client.HTTPConnection("127.0.0.1", wave.receipt.broker_port, timeout=60)
    connection.putrequest("POST", f"/{wave.receipt.broker_secret}/publish")
    connection.putheader("Content-Type", "application/json")
    connection.putheader("Content-Length", str(MAX_BYTES + 1))
    connection.endheaders()
    assert connection.getresponse().status == 413
    chunks = iter([b" " * MAX_BYTES, b"{}"])
    assert wave.request("POST", "/publish", chunks)[0] == 413

    assert wave.request("POST", "/publish", b"\xef\xbb\xbf" + status_with('"é"'))[0] == 202
    assert [entry["seq"] for entry in wave.get("/log")["entries"]] == [1]


def test_only_the_credential_speaks_for_the_orchestrator(wave):
    for document in (
        messages.status("supervisor"),
        messages.status("feat-a", "verified"),
        messages.artifact("feat-a", "verified", []),
        messages.question("supervisor", "Why?"),
        messages.answer("feat-a", "Yes"),
        messages.feedback("feat-a", ["No"], sender=" Supervisor"),
        messages.verify_now("feat-a"),
        messages.advanced_main("feat/a", "abc", "main", None, 0),
        messages.learning("doc_gap", "Gap", {}, 0),
    ):
        assert wave.request("POST", "/publish", json.dumps(document))[0] == 403, document
        wave.publish(document)


def test_a_waiting_reader_hears_of_a_message_that_another_process_wrote(wave):
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(wave.get, "/log?since=0&wait=59")
        send(wave.receipt, messages.question("feat/a", "Which?"))
        (entry,) = waiting.result(timeout=50)["entries"]
    assert entry["message"]["agent_id"] == "feat-a"


def test_a_long_log_is_served_whole_or_by_its_tail(wave):
    send(wave.receipt, *(messages.blocked("feat-a", f"{n} " * 500, "feat-b") for n in range(600)))

    log = wave.get("/log")
    assert [entry["seq"] for entry in log["entries"]] == list(range(1, 601))
    assert [entry["seq"] for entry in wave.get("/log?tail=2")["entries"]] == [599, 600]
    inbox = wave.get("/messages/feat-b?since=10")
    assert (len(inbox["messages"]), inbox["last_seq"], inbox["epoch"]) == (590, 600, log["epoch"])
    assert wave.get(f"/log?since={2**64 - 1}")["last_seq"] == 2**64 - 1
    assert wave.request("GET", "/messages/")[0] == 404
