"""The orchestrator's verbs. `.git-paw/scripts/sweep.sh` runs this in the main working tree."""

import sys
import time
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from orbit.cli.output import print_json, warn
from orbit.cli.wave import asking
from orbit.cli.wave.arguments import whole_number
from orbit.errors import OrbitError, UsageError
from orbit.text import one_line, plain, plural

if TYPE_CHECKING:
    from orbit.wave.talk.caller import Caller


def configure(parser: ArgumentParser) -> None:
    verbs = parser.add_subparsers(dest="verb", required=True, metavar="VERB", prog=parser.prog)

    def add(name: str, summary: str, *words: str, reports: bool = False) -> ArgumentParser:
        verb = verbs.add_parser(name, help=summary, description=summary)
        for word in words:
            verb.add_argument(word.rstrip("?"), nargs="?" if word.endswith("?") else None)
        if reports:
            verb.add_argument("--json", action="store_true", help="print JSON")
        return verb

    verb = add("status", "the roster", reports=True)
    verb.add_argument("--all", action="store_true", help="also ids that are not the wave's")
    verb = add("inbox", "questions, feedback and blocks that are addressed to you", reports=True)
    verb.add_argument("since", type=whole_number, nargs="?", default=0)
    add("worktrees-status", "how many files each agent has yet to commit", reports=True)
    verb = add("events", "wait for messages after a cursor, and print them as JSON", reports=True)
    verb.add_argument("since", type=whole_number)
    verb.add_argument("wait", type=whole_number, nargs="?", default=30, help="seconds, up to 60")
    verb = add("status-publish", "say what you are doing", "message")
    verb.add_argument("--phase", help="the label of your row, such as watching or merging")
    verb.add_argument("--cli", help="your own CLI (default: the one that runs this)")
    verb.add_argument("--detail", type=_object, metavar="OBJECT", help="anything more, in JSON")
    add("answer", "answer an agent; it is typed in once the agent is idle", "agent", "text", "re?")
    add("verified", "pass an agent's work", "agent", "message")
    add("feedback-gate", "send an agent back for a failed gate", "agent", "gate", "message")
    add("conflict-ack", "accept that two agents edit one file", "a", "b", "file", "note?")
    add("advanced-main", "announce a merge that you have made", "branch", "summary")
    verb = add("learn", "record a lesson", "category", "title")
    verb.add_argument("body", type=_object, metavar="object", help="its details, in JSON")
    add("snapshot", "the last 20 lines of every agent's pane")
    add("capture", "the last 50 lines of one pane, named by its agent or its number", "pane")
    add(
        "tell",
        "type a prompt (default: standard input) into an idle agent; "
        "exit 0 if delivered, 2 if typed but not taken, 3 if refused",
        *("agent", "text?"),
    )
    add("detect-stuck", "name and publish the agents that are getting nowhere", reports=True)


def _object(text: str) -> dict[str, Any]:
    import json

    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise ArgumentTypeError('it must be a JSON object, such as {"files": 3}')
    return value


def run(arguments: Namespace) -> int:
    from orbit.wave.talk import caller

    if arguments.verb == "events":
        print_json(caller.events(".", arguments.since, arguments.wait))
    else:
        _VERBS.get(arguments.verb, _publish)(caller.orchestrator(), arguments)
    return 0


def _publish(caller: "Caller", given: Namespace) -> None:
    from orbit.wave.broker import messages
    from orbit.wave.talk import verdicts

    match given.verb:
        case "status-publish":
            verdicts.status(caller, given.message, given.phase, given.cli, given.detail)
        case "answer":
            verdicts.answer(caller, given.agent, given.text, given.re)
        case "verified":
            verdicts.verify(caller, given.agent, given.message)
        case "feedback-gate":
            verdicts.correct(caller, given.agent, [given.message], given.gate)
        case "conflict-ack":
            verdicts.accept_conflict(caller, (given.a, given.b), given.file, given.note)
        case "advanced-main":
            if warning := verdicts.announce_merge(caller, given.branch, given.summary):
                warn(warning)
        case "learn":
            caller.send(messages.learning(given.category, given.title, given.body, time.time()))


def _table(rows: list[tuple[str, ...]], empty: str) -> None:
    cells = [[one_line(cell, 100_000) for cell in row] for row in rows]
    asking.say(asking.columns(cells, indent="") or empty)


def _status(caller: "Caller", given: Namespace) -> None:
    from orbit.wave.broker import views
    from orbit.wave.broker.publish import open_journal
    from orbit.wave.broker.summaries import idle_time

    with open_journal(caller.receipt) as journal:
        status = views.status(journal, time.time())
    known = {caller.name, *(member.agent_id for member in caller.receipt.worktrees)}
    agents = [row for row in status["agents"] if given.all or row["agent_id"] in known]
    if given.json:
        return print_json(status | {"agents": agents})
    rows: list[tuple[str, ...]] = [
        (
            *(row["agent_id"], row["cli"] or "?", row["status"], row.get("phase", "-")),
            f"{idle_time(row['last_seen_seconds'])} ago",
        )
        for row in agents
    ]
    _table(rows, "no agent has reported yet")
    if status["wave"]["stalled"]:
        print(f"wave stalled {idle_time(status['wave']['idle_seconds'])}")


def _inbox(caller: "Caller", given: Namespace) -> None:
    from orbit.cli.wave.cursor import print_cursor
    from orbit.wave.broker import protocol, summaries
    from orbit.wave.broker.paging import read_page
    from orbit.wave.broker.publish import open_journal

    wanted = (protocol.QUESTION, protocol.FEEDBACK, protocol.BLOCKED)
    with open_journal(caller.receipt) as journal:
        page = read_page(journal, given.since, caller.name, wanted)
    if given.json:
        return print_json({"messages": page.messages, **page.cursor})
    rows: list[tuple[str, ...]] = []
    for entry in page.entries:
        message = entry["message"]
        text = summaries.with_errors(message)
        rows.append((str(entry["seq"]), summaries.label(message), summaries.subject(message), text))
    _table(rows, "no questions, feedback or blocks")
    print_cursor(page)


def _worktrees(caller: "Caller", given: Namespace) -> None:
    from orbit.git.worktrees import uncommitted

    counts: dict[str, int | None] = {}
    for member in caller.receipt.worktrees:
        try:
            counts[member.agent_id] = len(uncommitted(member.worktree_path))
        except OrbitError:
            counts[member.agent_id] = None
    if given.json:
        return print_json({"uncommitted": counts})
    rows: list[tuple[str, ...]] = [
        (name, "cannot be read" if files is None else plural(files, "uncommitted file"))
        for name, files in counts.items()
    ]
    _table(rows, "the wave has no agents")


def _snapshot(caller: "Caller", given: Namespace) -> None:
    from orbit.wave.talk import panes

    if not (found := panes.with_panes(caller.receipt)):
        raise OrbitError("none of the wave's panes is open; run `orbit wave start`")
    for member, pane in found:
        print(f"=== {member.agent_id} ({plain(member.cli)}) ===\n{panes.last_lines(pane, 20)}\n")


def _capture(caller: "Caller", given: Namespace) -> None:
    from orbit.wave.talk import panes

    print(panes.last_lines(panes.find(caller.receipt, given.pane)[1], 50))


def _tell(caller: "Caller", given: Namespace) -> None:
    from orbit.wave.talk import panes

    text = sys.stdin.read() if given.text is None and not sys.stdin.isatty() else given.text
    if not (text and text.strip()):
        raise UsageError("there is nothing to tell; give the text as an argument or on stdin")
    panes.tell(caller.receipt, given.agent, text)


def _detect_stuck(caller: "Caller", given: Namespace) -> None:
    from orbit.wave.config.load import load_wave_config
    from orbit.wave.talk.stuck import detect

    found = detect(caller.receipt, load_wave_config(caller.receipt.repo_path).config.supervisor)
    if given.json:
        return print_json({"stuck": found})
    _table([(one["agent_id"], one["phase"], one["message"]) for one in found], "no agent is stuck")


_VERBS: dict[str, Callable[["Caller", Namespace], None]] = {
    "status": _status,
    "inbox": _inbox,
    "worktrees-status": _worktrees,
    "snapshot": _snapshot,
    "capture": _capture,
    "tell": _tell,
    "detect-stuck": _detect_stuck,
}
