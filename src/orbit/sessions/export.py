"""A conversation as Markdown or as JSON."""

import re
from collections.abc import Iterable, Iterator

from orbit import agents, paths
from orbit.model import Session
from orbit.sessions.conversation import Entry, Said
from orbit.sessions.markdown import closed
from orbit.sessions.toolcalls import Tool
from orbit.text import one_line, printable, rfc3339


def speaker(entry: Entry, agent: str) -> str:
    return "You" if isinstance(entry, Said) and entry.role == "user" else agents.named(agent).label


def as_markdown(session: Session, entries: Iterable[Entry], tools: bool) -> Iterator[str]:
    """Lines and paragraphs to print. Without `tools`, a call takes one line."""
    yield f"# {one_line(session.title or '(no prompt yet)', 120)}"
    facts = (session.id, paths.tilde(session.cwd), session.branch)
    known = [_code(fact) for fact in facts if fact]
    yield "\n" + " · ".join([agents.named(session.agent).label, *known, rfc3339(session.modified)])
    heading, listing = "", False
    for entry in entries:
        who = speaker(entry, session.agent)
        if who != heading:
            heading, listing = who, False
            yield f"\n## {who}"
        if isinstance(entry, Said):
            yield "\n" + closed(printable(entry.text).strip("\n"))
        elif tools:
            yield from _in_full(entry)
        else:
            yield ("- " if listing else "\n- ") + _headline(entry)
        listing = isinstance(entry, Tool)


def as_json(entry: Entry, tools: bool) -> dict[str, object]:
    if isinstance(entry, Said):
        return {"role": entry.role, "text": entry.text}
    call = {"role": "tool", "name": entry.name, "text": entry.subject, "failed": entry.failed}
    return call | {"arguments": dict(entry.arguments), "output": entry.output} if tools else call


def _headline(tool: Tool) -> str:
    subject = f" {_code(tool.subject)}" if tool.subject.strip() else ""
    return f"**{one_line(tool.name, 60)}**{subject}{' (failed)' * tool.failed}"


def _in_full(tool: Tool) -> Iterator[str]:
    yield f"\n{_headline(tool)}"
    for text in (full_input(tool), tool.output):
        if text:
            fence = _fence(text, least=3)
            yield f"\n{fence}text\n{printable(text).rstrip()}\n{fence}"


def is_brief(tool: Tool) -> bool:
    return one_line(tool.subject, 60) == tool.subject


def full_input(tool: Tool) -> str:
    """Whatever of a call's input its one-line form leaves out."""
    lines = [] if is_brief(tool) else [tool.subject]
    for name, value in tool.arguments:
        lines.append(f"{name}:\n{value}" if "\n" in value else f"{name}: {value}")
    return "\n".join(lines)


def _code(text: str) -> str:
    line = one_line(text, 200)
    fence = _fence(line, least=1)
    return f"{fence} {line} {fence}" if "`" in line else f"`{line}`"


def _fence(text: str, least: int) -> str:
    """More backticks than any run in `text`."""
    runs = re.findall("`+", text) if "`" in text else []
    return "`" * max(least, 1 + max(map(len, runs), default=0))
