"""A tool call as a person reads it and searches it."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from orbit import agents, paths
from orbit.agents.calls import describe
from orbit.agents.contract.conversation import ToolCall
from orbit.agents.contract.transcript import reader


class Tool(NamedTuple):
    """A call, with its result if one was recorded."""

    name: str
    # The exact command, or what the tool acts on.
    subject: str
    # The arguments that `subject` leaves out, by name.
    arguments: tuple[tuple[str, str], ...] = ()
    output: str | None = None
    failed: bool = False


def has_tool_traffic(agent: str, path: str) -> bool:
    return agents.supports(agent, "conversation") and reader(agent).begin(path) is not None


def cannot_read(path: str, error: OSError | ValueError) -> str:
    """The cause comes first, as a transcript's path can fill a line."""
    cause = error.strerror if isinstance(error, OSError) else error
    return f"cannot read a transcript ({cause}): {paths.tilde(path)}"


def tool_of(call: ToolCall) -> Tool:
    text = call.arguments.decode(errors="replace")
    try:
        value = json.loads(text)
        pairs = list(_flattened("" if isinstance(value, dict) else "input", value))
    except (ValueError, RecursionError):
        pairs = [("input", text)]
    subject = describe(call.name, call.arguments)
    values = [value for _, value in pairs]
    if subject not in values:
        subject = subject.removeprefix(call.name).lstrip()
    if subject not in values and subject.startswith('{"'):
        # No argument is known to be the main one, and JSON reads badly.
        subject = dict(pairs).get("description") or max(values[:3], key=len, default="")
    rest = [(_whole(name), _whole(value)) for name, value in pairs if value not in ("", subject)]
    return Tool(call.name, _whole(subject), tuple(rest))


def _flattened(name: str, value: object) -> Iterator[tuple[str, str]]:
    """Each leaf under its dotted name. Strings are left unescaped, as a person would search."""
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flattened(f"{name}.{key}" if name else str(key), inner)
    else:
        yield name, value if isinstance(value, str) else json.dumps(value)


def _whole(text: str) -> str:
    """JSON can spell half of a character, which no terminal can be sent."""
    return text.encode(errors="replace").decode()
