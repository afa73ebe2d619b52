import json
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime

import genai_prices
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab import records, traffic
from lab.records import append, prompt, save
from orbit.agents.contract.transcript import Response
from orbit.usage import pricelist
from orbit.usage.prices import Rate, Tariff

NOON = datetime(2026, 6, 10, 12, tzinfo=UTC).timestamp()


def response(model, at, cwd="/work/api", **usage):
    record = json.loads(records.reply("Done.", cwd=cwd, at=at))
    record["message"] |= {"model": model, "usage": usage}
    return json.dumps(record).encode() + b"\n"


def usage(sandbox, *words, zone="UTC"):
    return json.loads(sandbox.orbit("usage", "--json", *words, env={"TZ": zone}).stdout)


def column(table, name, field="tokens"):
    return {row[name]: row[field] for row in table[f"{name}s"]}


def test_every_table_adds_up_to_the_listed_rows_across_forks_and_subagents(sandbox):
    traffic.install_samples(sandbox.home)
    dump = traffic.SAMPLES / "copilot/store/session-store.sql"
    with closing(sqlite3.connect(sandbox.home / ".copilot/session-store.db")) as db:
        db.executescript(dump.read_text())

    found = usage(sandbox)

    listed = sum(row["tokens"] or 0 for row in sandbox.rows())
    assert found["total"]["tokens"] == listed > 0
    for name in ("day", "project", "agent", "model"):
        assert sum(column(found, name).values()) == listed
    # A rewound turn is known only to Copilot's database.
    assert column(found, "model")[None] > 0
    assert usage(sandbox) == found


def test_cost_follows_each_kind_of_token_and_an_unknown_model_has_none(sandbox):
    counts = {
        "input_tokens": 1000,
        "output_tokens": 2000,
        "cache_read_input_tokens": 100_000,
        "cache_creation_input_tokens": 30_000,
        "cache_creation": {"ephemeral_1h_input_tokens": 10_000},
    }
    known = response("claude-sonnet-4-5", NOON, **counts)
    save(sandbox.home, prompt("go"), known, response("claude-sonnet-99", NOON, input_tokens=50))

    found = usage(sandbox)

    cost = (1000 * 3 + 2000 * 15 + 100_000 * 0.3 + 20_000 * 3.75 + 10_000 * 6) / 1e6
    assert column(found, "model", "cost") == {"claude-sonnet-4-5": cost, "claude-sonnet-99": None}
    assert (found["total"]["cost"], found["total"]["unpriced_tokens"]) == (cost, 50)
    assert (
        "$0.20+. Cost is an estimate at API prices. 50 tokens have no"
        in sandbox.orbit("usage").stdout
    )


@given(
    st.sampled_from(
        ["claude-sonnet-4-5", "claude-opus-4-6", "gpt-5.4", "gpt-5-codex", "gpt-6-luna"]
    ),
    st.lists(st.sampled_from([0, 1, 70_000, 199_999, 200_000, 272_000]), min_size=5, max_size=5),
    st.sampled_from(["2026-03-12T23:59:59Z", "2026-03-13T00:00:00Z", "2026-12-01T00:00:00Z"]),
)
def test_the_cached_rates_give_what_genai_prices_gives(model, counts, at):
    fresh, output, read, written, for_an_hour = counts
    sent, written = fresh + read + written + for_an_hour, written + for_an_hour
    tariff = Tariff(None, [Rate(*rate) for rate in pricelist.tariff(model)["rates"]])

    cost = tariff.cost(Response(at, model, sent, output, read, written, for_an_hour), at)

    theirs = genai_prices.Usage(
        input_tokens=sent,
        output_tokens=output,
        cache_read_tokens=read,
        cache_write_tokens=written,
        cache_write_1h_tokens=for_an_hour,
    )
    moment = datetime.fromisoformat(at)
    price = genai_prices.calc_price(theirs, model, genai_request_timestamp=moment)
    assert cost == pytest.approx(float(price.total_price))


def test_a_total_for_a_whole_run_is_not_priced_as_one_long_context(sandbox):
    totals = {"usage": {"inputTokens": 1_000_000, "outputTokens": 0}}
    events = [
        ("user.message", {"content": "go"}),
        ("session.shutdown", {"modelMetrics": {"claude-sonnet-4.5": totals}}),
    ]
    path = sandbox.home / ".copilot/session-state/old/events.jsonl"
    path.parent.mkdir(parents=True)
    common = {"id": "a", "timestamp": "2026-06-10T12:00:00Z"}
    path.write_text("".join(json.dumps({"type": k, "data": d} | common) + "\n" for k, d in events))
    save(sandbox.home, prompt("go"), response("claude-sonnet-4-5", NOON, input_tokens=1_000_000))

    assert column(usage(sandbox), "agent", "cost") == {"copilot": 3, "claude": 6}


def test_days_are_local_and_follow_the_transcripts(sandbox):
    late = NOON + 11 * 3600
    path = save(sandbox.home, prompt("go", at=NOON), response("m", NOON, input_tokens=1))
    assert column(usage(sandbox), "day") == {"2026-06-10": 1}

    append(path, response("m", late, input_tokens=10))
    other = save(sandbox.home, response("m", NOON + 86400, "/other", input_tokens=100))

    assert column(usage(sandbox), "day") == {"2026-06-10": 11, "2026-06-11": 100}
    assert column(usage(sandbox, zone="JST-9"), "day") == {"2026-06-10": 1, "2026-06-11": 110}
    assert usage(sandbox, "--since", "2026-06-11", zone="JST-9")["total"]["tokens"] == 110
    assert column(usage(sandbox, "--dir", "/other", "--by", "project"), "project") == {
        "/other": 100
    }
    other.unlink()
    assert usage(sandbox)["total"]["tokens"] == 11


def test_a_machine_with_no_sessions_has_used_nothing(sandbox):
    assert usage(sandbox)["total"]["tokens"] == 0
    assert sandbox.orbit("usage").stdout.startswith("0 tokens, $0.00.")


def test_the_dashboard_charts_usage_and_shows_context_and_quota(sandbox):
    records.session(sandbox.home, "Half full", "/work/recent", tokens=100_000)
    records.session(sandbox.home, "Older", "/work/older", hours=24 * 50, tokens=20_000)
    stamp = datetime.fromtimestamp(time.time() - 6 * 3600, UTC).isoformat()
    limits = {
        "primary": {"used_percent": 12, "window_minutes": 300},
        "secondary": {"used_percent": 40, "window_minutes": 10080},
    }
    lines = [
        ("session_meta", {"id": "quota", "cwd": "/work/codex"}),
        ("event_msg", {"type": "user_message", "message": "Metered"}),
        ("event_msg", {"type": "token_count", "rate_limits": limits}),
    ]
    rollout = sandbox.home / ".codex/sessions/rollout-quota.jsonl"
    rollout.parent.mkdir(parents=True)
    rollout.write_text(
        "".join(json.dumps({"timestamp": stamp, "type": k, "payload": p}) + "\n" for k, p in lines)
    )
    # No clock gave these, and in UTC they fall outside the calendar.
    for at in ("0001-01-01T00:00:00+23:00", "9999-12-31T23:59:59-23:00"):
        record = json.loads(response("m", NOON, "/work/odd", input_tokens=1)) | {"timestamp": at}
        save(sandbox.home, json.dumps(record).encode() + b"\n", prompt("on", "/work/odd", NOON))
    dashboard = sandbox.dashboard(size=(180, 36), env={"TZ": "UTC"})
    dashboard.wait_for("context 50% of 200k")
    dashboard.press("j")
    # The five-hour limit has started afresh since.
    dashboard.wait_for("quota 40% of 7d")

    dashboard.press("u")
    screen = dashboard.wait_for("LAST 30 DAYS", "100k tokens · $0.30", "100k ┤", "/work/recent")
    assert "/work/older" not in screen
    dashboard.press("Right", "Tab")
    dashboard.wait_for("LAST 90 DAYS", "120k tokens", "cost per day", "$0.30 ┤", "/work/older")
    dashboard.resize(80, 20)
    dashboard.press("Right")
    assert "9999" not in dashboard.wait_for("ALL TIME", "more lines")
    dashboard.press("G")
    assert "more line" not in dashboard.wait_for("by day", "9999-01-01", "1970-01-01")
    dashboard.resize(20, 5)
    dashboard.press("Right", "Escape")
    dashboard.resize(100, 30)
    dashboard.wait_for("SESSIONS")
