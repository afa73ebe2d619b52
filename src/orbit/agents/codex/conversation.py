"""Tool calls and results in Codex's rollouts, and the history that a fork starts from."""

import re
from contextlib import suppress

from msgspec import Raw, Struct

from orbit.agents.codex.records import Text, text_of
from orbit.agents.codex.store import ROLLOUTS, discover
from orbit.agents.contract.conversation import ToolCall, ToolResult
from orbit.agents.contract.store import Walk
from orbit.agents.jsonl import decoder
from orbit.agents.lines import read_lines

# What Codex writes above a command's output, for the model.
_PREAMBLE = re.compile(
    r"(?:(?:Chunk ID|Wall time|Exit code|Process|Original token|Total output|Script) ?.*\n)+"
    r"Output:\n*"
)
_FAILED = re.compile(r"^(?:Exit code: |Process exited with code )-?[1-9]|^Script failed", re.M)


class _Metadata(Struct, gc=False):
    exit_code: int | None = None


class _Wrapped(Struct, gc=False):
    """Older versions put a command's output in JSON of its own."""

    output: str
    metadata: _Metadata | None = None


class _Base(Struct, gc=False):
    thread_id: str
    end_byte_offset: int


class _Item(Struct, gc=False):
    type: str = ""
    call_id: str | None = None
    name: str = ""
    arguments: Raw = Raw()
    input: Raw = Raw()
    action: Raw = Raw()
    output: str | list[Text] | dict[str, Raw] = ""
    history_base: _Base | None = None


class _Record(_Item):
    # The oldest rollouts have no envelope: each line is an item.
    payload: _Item | None = None


_decode = decoder(_Record)
_decode_wrapped = decoder(_Wrapped)
_decode_string = decoder(str)


def tool_events(line: bytes) -> list[ToolCall | ToolResult]:
    record = _decode(line)
    if not record or (record.payload and record.type != "response_item"):
        return []
    item = record.payload or record
    if item.type.endswith("_call_output"):
        return [_result(item)]
    if not item.type.endswith("_call"):
        return []
    arguments = bytes(item.arguments or item.input or item.action)
    if arguments.startswith(b'"'):
        arguments = (_decode_string(arguments) or "").encode()
    return [ToolCall(item.call_id or "", item.name or item.type.removesuffix("_call"), arguments)]


def _result(item: _Item) -> ToolResult:
    if isinstance(item.output, dict):
        text = _decode_string(bytes(item.output.get("content", Raw(b'""')))) or ""
    else:
        text = text_of(item.output)
    failed = False
    if text.startswith('{"output":') and (wrapped := _decode_wrapped(text.encode())):
        text, failed = wrapped.output, bool(wrapped.metadata and wrapped.metadata.exit_code)
    elif preamble := _PREAMBLE.match(text):
        text, failed = text[preamble.end() :], bool(_FAILED.search(preamble[0]))
    return ToolResult(item.call_id or "", text, failed)


def inherited(path: str) -> tuple[str, int] | None:
    with suppress(OSError, ValueError, LookupError, StopIteration):
        header = _decode(next(read_lines(path))[0])
        if header and header.payload and (base := header.payload.history_base):
            # `thread_id` is the last id in the earlier file's name.
            names = tuple(base.thread_id + ending for ending in ROLLOUTS)
            earlier = next(file for file in discover(Walk()) if file.endswith(names))
            return earlier, base.end_byte_offset
    return None
