"""As much of Markdown's structure as it takes to cut it up and to join it safely."""

import re
from collections.abc import Iterator

_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})(.*)")


def closed(text: str) -> str:
    """A code block left open would swallow whatever follows."""
    fence = ""
    for line in text.split("\n"):
        fence = _fence_after(line, fence)
    return f"{text}\n{fence}" if fence else text


def sections(text: str, size: int) -> Iterator[tuple[str, bool]]:
    """Parts of some `size` characters that each read alone as they do together, and whether a
    blank line goes above each. A long table, list item or paragraph stays whole."""
    lines: list[str] = []
    length, fence, opening, spaced = 0, "", "", False
    for line in text.split("\n"):
        if length > size and fence and opening[0] != " " and _fence_after(line, fence):
            yield "\n".join([*lines, fence]), spaced
            lines, length, spaced = [opening], 0, False
        elif length > size and not fence and not lines[-1].strip() and line[:1].strip():
            yield "\n".join(lines), spaced
            lines, length, spaced = [], 0, True
        opening, fence = opening if fence else line, _fence_after(line, fence)
        lines.append(line)
        length += len(line) + 1
    yield "\n".join(lines), spaced


def _fence_after(line: str, opened: str) -> str:
    """The marks that opened the code block that is still open after `line`, if one is."""
    if not (found := _FENCE.match(line)):
        return opened
    fence, rest = found.groups()
    if opened:
        return "" if fence.startswith(opened) and not rest.strip() else opened
    return "" if fence[0] == "`" and "`" in rest else fence
