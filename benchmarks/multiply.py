"""Make a corpus from real transcripts, by copying them many times under new ids."""

import re
from pathlib import Path

UUID_END = re.compile(rb"(?<=-[0-9a-f]{4}-[0-9a-f]{8})[0-9a-f]{4}\b")
RESPONSE_ID = re.compile(rb'"(?:msg|req|resp)_')


def multiply(source: Path, folder: Path, size: int) -> None:
    """`source` has folders named claude, codex and copilot, laid out as those agents' stores."""
    files = {
        f".{path.relative_to(source)}": path.read_bytes()
        for agent in ("claude", "codex", "copilot")
        for path in (source / agent).rglob("*")
        if path.suffix in (".jsonl", ".yaml")
    }
    for copy in range(size // sum(map(len, files.values()))):
        for name, content in files.items():
            path = folder / renamed(name.encode(), copy).decode()
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(renamed(content, copy))


def renamed(text: bytes, copy: int) -> bytes:
    text = UUID_END.sub(lambda end: b"%04x" % (int(end[0], 16) ^ copy), text)
    return RESPONSE_ID.sub(lambda start: start[0] + b"%d" % copy, text)
