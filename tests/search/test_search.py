import json
import sys
from unicodedata import normalize

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from lab import records, traffic
from lab.records import prompt, reply, save
from lab.sandbox import REPOSITORY
from orbit.sessions.search.probe import Probe
from orbit.sessions.search.query import Query


def search(sandbox, *words):
    return json.loads(sandbox.orbit("search", "--json", *words).stdout)


def ids(sandbox, *words):
    return {row["id"] for row in search(sandbox, *words)}


def test_every_planted_needle_is_found_where_it_is_and_nowhere_else(sandbox):
    home = sandbox.root / "corpus"
    script = REPOSITORY / "lab/make_corpus.py"
    sandbox.run(sys.executable, script, home, "--size", "small", "--seed", "4")
    sandbox.env["HOME"] = str(home)

    for needle in json.loads((home / "truth.json").read_text())["needles"]:
        planted, in_tools = set(needle["sessions"]), needle["place"] == "tool_output"
        rows = search(sandbox, needle["query"])
        assert {row["id"] for row in rows} == (set() if in_tools else planted), needle["name"]
        assert all(needle["planted"] in row["snippet"] for row in rows)
        if in_tools or needle["place"] == "vendor":
            assert ids(sandbox, "--tools", needle["query"]) == planted


_AWKWARD = st.text('aAsSßẞſkKİıfFﬁéÉσςΣжЖ数 "\\😀', max_size=150)


@settings(max_examples=300)
@given(_AWKWARD, st.integers(0, 150), st.integers(1, 20), _AWKWARD)
def test_matching_agrees_with_pythons_case_folding(text, start, length, other):
    for wanted in filter(str.strip, (text[start : start + length].swapcase(), other[:3])):
        query = Query(wanted)
        expected = query.text.casefold() in normalize("NFC", text).casefold()
        assert (query.snippet("prompt", text) is not None) == expected


@settings(max_examples=300)
@given(
    st.text('aAsSßfFﬁéÉσςΣжЖ数か́が한 "\\/😀\n', max_size=60),
    st.tuples(st.integers(0, 60), st.integers(1, 12)),
    st.sampled_from(["NFC", "NFD"]),
    st.booleans(),
    st.binary(max_size=80),
)
def test_raw_json_that_holds_a_match_is_never_ruled_out(text, cut, form, escaped, damage):
    wanted = text[cut[0] : sum(cut)].swapcase()
    assume(wanted.strip() and Query(wanted).count(text))
    raw = json.dumps(normalize(form, text), ensure_ascii=escaped).encode()

    assert Probe(Query(wanted)).may_be_in(damage + raw + damage)
    assert not Probe(Query(f"{wanted} zebra")).may_be_in(raw) or b"\\u" in raw


@pytest.mark.parametrize("word", ["한국어", "é", "ệ"])
def test_a_query_of_composed_letters_alone_still_rules_json_out(word):
    probe = Probe(Query(word))

    assert not probe.may_be_in('{"text": "other words, 다른 말, naïve"}'.encode())
    for spelling in (word, word.upper(), normalize("NFD", word)):
        for escaped in (False, True):
            assert probe.may_be_in(b"\xe2" + json.dumps(spelling, ensure_ascii=escaped).encode())


def test_a_printed_id_names_no_other_session_even_one_that_does_not_match(sandbox):
    for last, text in (("1", "a needle"), ("2", "only hay")):
        path = save(sandbox.home, prompt(text))
        path.rename(path.with_name(f"abcdef012{last}-0000.jsonl"))

    assert " abcdef0121 " in sandbox.orbit("search", "needle").stdout


@pytest.mark.parametrize("stored", ["NFC", "NFD"])
def test_accents_match_whether_or_not_they_are_composed(sandbox, stored):
    text = normalize(stored, "Le CAFÉ de la Straße")
    path = save(sandbox.home, prompt(text), traffic.command("cat", normalize(stored, "déjà Maße")))

    for typed in ("NFC", "NFD"):
        assert ids(sandbox, normalize(typed, "café de la strasse")) == {path.stem}
        assert ids(sandbox, "--tools", normalize(typed, "DÉJÀ masse")) == {path.stem}


def test_a_match_lies_inside_one_message(sandbox):
    save(sandbox.home, prompt("pdate first"), reply("aa second"))

    assert search(sandbox, "update") == search(sandbox, "aaa") == []
    assert search(sandbox, "first aa") == []
    [row] = search(sandbox, "aa")
    assert (row["snippet"], row["found_in"]) == ("aa second", "reply")


def test_a_snippet_is_one_harmless_line_around_the_match(sandbox):
    save(sandbox.home, prompt("word " * 500 + "\x1b]0;x\x07 the\n\tNeedle, here" + " more" * 500))

    snippet = search(sandbox, "needle")[0]["snippet"]

    assert snippet.startswith("…word") and snippet.endswith("…") and len(snippet) < 160
    assert "␛]0;x␇ the Needle, here" in snippet
    assert f"prompt: {snippet}\n" in sandbox.orbit("search", "needle").stdout


def test_filters_narrow_a_search_of_any_age(sandbox):
    old = records.session(sandbox.home, "SAY: first answer", "/work/old", hours=24 * 900).stem
    traffic.install_samples(sandbox.home)

    assert {row["agent"] for row in search(sandbox, "first", "answer")} == {
        *("claude", "codex", "copilot")
    }
    assert {row["agent"] for row in search(sandbox, "first answer", "--agent", "codex")} == {
        "codex"
    }
    assert ids(sandbox, "first answer", "--dir", "/work") == {old}
    assert ids(sandbox, "first answer", "--dir", "/work", "--since", "30d") == set()


def test_commands_and_their_output_are_searched_only_on_request(sandbox):
    output = 'C:\\logs "quoted" 回滚<system-reminder>vendor note</system-reminder>'
    path = save(
        sandbox.home,
        prompt("go"),
        b"\xff damaged zebra\n",
        traffic.command("make zebra", output),
        traffic.call("w", "Write", {"file_path": "/a", "content": "one\nwritten okapi"}),
    )
    subagent = path.with_suffix("") / "subagents/agent-1.jsonl"
    subagent.parent.mkdir(parents=True)
    subagent.write_bytes(traffic.command("terraform destroy", "", isSidechain=True))

    assert search(sandbox, "zebra") == []
    for query in ("ZEBRA", "written okapi", "terraform destroy"):
        assert [row["found_in"] for row in search(sandbox, "--tools", query)] == ["tool call"]
    for query in ('c:\\logs "quoted"', "回滚"):
        assert [row["found_in"] for row in search(sandbox, "--tools", query)] == ["tool output"]
    for structure in ("vendor note", "tool_use_id", "file_path"):
        assert search(sandbox, "--tools", structure) == []


def test_tool_traffic_is_found_in_what_the_real_clis_recorded(sandbox):
    traffic.install_samples(sandbox.home)

    for query, agent in (("aborted by user", "codex"), ("echo shell escape", "copilot")):
        assert search(sandbox, query) == []
        assert {row["agent"] for row in search(sandbox, "--tools", query)} == {agent}


def test_search_follows_a_transcript_as_it_grows_and_goes(sandbox):
    path = save(sandbox.home, prompt("first"))
    assert search(sandbox, "later") == []

    records.append(path, reply("later"))
    assert ids(sandbox, "later") == {path.stem}

    path.unlink()
    assert search(sandbox, "later") == []


@pytest.mark.parametrize(
    "query", ["", "  ", "x" * 1001, "\udcff"], ids=["empty", "blank", "long", "bytes"]
)
def test_a_query_that_cannot_match_is_refused_in_one_line(sandbox, query):
    done = sandbox.orbit("search", query, check=False)

    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "query" in done.stderr
