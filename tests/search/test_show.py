import json

from markdown_it import MarkdownIt

from lab import traffic
from lab.records import prompt, reply, save
from orbit.agents.contract.conversation import ToolCall
from orbit.config.settings import Config
from orbit.sessions.conversation import Said, entries, sources_of
from orbit.sessions.monitor import Monitor
from orbit.sessions.search.prose import messages
from orbit.sessions.toolcalls import tool_of

CODEX_FORK = "01a2d74f-3380-7a52-a7ed-5976b8062f0f"


def shown(sandbox, *words):
    return json.loads(sandbox.orbit("show", "--json", *words).stdout)["entries"]


def test_the_reader_and_the_index_agree_on_what_was_said(sandbox):
    traffic.install_samples(sandbox.home)
    with Monitor(Config()) as monitor:
        rows, db = monitor.snapshot().sessions, monitor.catalogue.db
        assert len(rows) > 15
        for row in rows:
            said = [entry for entry in entries(sources_of(db, row)) if isinstance(entry, Said)]
            own = said[-row.messages :] if row.id == CODEX_FORK else said
            assert own == messages(db, row.id) and len(own) == row.messages, row.id


def test_a_codex_fork_opens_with_the_history_it_inherited(sandbox):
    traffic.install_samples(sandbox.home)

    prompts = [entry["text"] for entry in shown(sandbox, CODEX_FORK) if entry["role"] == "user"]

    assert prompts[0] == "SAY: parent one" and prompts[-1] == "SAY: after the rewind"
    assert prompts.count("SAY: in the fork") == 1


def test_each_agents_recorded_calls_have_their_commands_and_results(sandbox):
    traffic.install_samples(sandbox.home)

    for session, command, output in (
        ("bbd170c3", "echo hi", "hi"),
        ("01a2d746", "touch denied.txt", "aborted by user"),
        ("51fe0345", "touch old.txt", "Permission denied"),
    ):
        calls = [entry for entry in shown(sandbox, session, "--tools") if entry["role"] == "tool"]
        assert output in next(call for call in calls if call["text"] == command)["output"]


def test_results_join_their_calls_in_whatever_order_they_come(sandbox):
    path = save(
        sandbox.home,
        prompt("go"),
        traffic.call("a", "Bash", {"command": "slow"}),
        traffic.call("b", "Read", {"file_path": "/x.py"}),
        traffic.result("b", [{"type": "text", "text": "source"}, {"type": "image"}]),
        b'{"type": "user", "mess\n',
        traffic.result("a", "boom", failed=True),
        traffic.call("c", "Bash", {"command": "never answered"}),
        reply("over"),
    )

    found = shown(sandbox, path.stem, "--tools")

    assert [(entry["text"], entry.get("output"), entry.get("failed")) for entry in found] == [
        ("go", None, None),
        ("slow", "boom", True),
        ("/x.py", "source\n[image]", False),
        ("never answered", None, False),
        ("over", None, None),
    ]


def test_no_content_breaks_out_of_the_markdown_or_drives_the_terminal(sandbox):
    path = save(
        sandbox.home,
        prompt("\x1b[2Jlook"),
        reply("cut short:\n```make\nall:\n\techo"),
        traffic.command("echo `date`", "```\n## not a heading"),
        prompt("next"),
    )

    brief, full = (sandbox.orbit("show", path.stem[:8], *more).stdout for more in ([], ["--tools"]))

    assert "- **Bash** `` echo `date` ``" in brief and "not a heading" not in brief
    assert "\x1b" not in full and "\techo" in full and "not a heading" in full
    tokens = MarkdownIt().parse(full)
    headings = [tokens[n + 1].content for n, t in enumerate(tokens) if t.type == "heading_open"]
    assert headings == ["␛[2Jlook", "You", "Claude Code", "You"]


def test_a_call_with_no_main_argument_is_named_in_words_and_not_in_json(sandbox):
    arguments = {"subagent_type": "Explore", "description": "List the files", "prompt": "Go"}
    path = save(sandbox.home, prompt("go"), traffic.call("a", "Agent", arguments))

    assert "- **Agent** `List the files`\n" in sandbox.orbit("show", path.stem).stdout
    assert sandbox.orbit("search", "--json", "--tools", "subagent_type").stdout == "[]\n"


def test_half_a_character_in_a_calls_arguments_is_replaced():
    tool = tool_of(ToolCall("a", "shell", rb'{"cmd": "echo \ud800", "\ud801": "\ud802"}'))

    assert (tool.subject, tool.arguments) == ("echo ?", (("?", "?"),))


def test_an_unknown_id_gets_one_line(sandbox):
    done = sandbox.orbit("show", "nope", check=False)

    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
