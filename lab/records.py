"""Write small Claude Code transcripts, for tests that need a session and no real agent."""

import json
import time
import uuid
from datetime import UTC, datetime
from pathlib import Path


def _line(kind: str, cwd: object, at: float | None, **fields: object) -> bytes:
    moment = datetime.fromtimestamp(time.time() if at is None else at, UTC)
    common = {"cwd": str(cwd), "gitBranch": "main", "timestamp": moment.isoformat()}
    record = {"type": kind, **common, **fields}
    return json.dumps(record, separators=(",", ":")).encode() + b"\n"


def prompt(text: str, cwd: object = "/work/api", at: float | None = None, **fields) -> bytes:
    return _line("user", cwd, at, message={"role": "user", "content": text}, **fields)


def reply(
    text: str, tokens: int = 100, cwd: object = "/work/api", at: float | None = None, **fields
) -> bytes:
    message = {
        "id": f"msg_{uuid.uuid4().hex}",
        "role": "assistant",
        "model": "claude-sonnet-4-5",
        "content": [{"type": "text", "text": text}],
        "stop_reason": "end_turn",
        "usage": {"input_tokens": tokens - 1, "output_tokens": 1},
    }
    return _line("assistant", cwd, at, message=message, **fields)


def save(home: Path, *lines: bytes, session_id: str = "", slug: str = "-work-api") -> Path:
    """The transcript's path. Its stem is the session's id."""
    path = home / ".claude/projects" / slug / f"{session_id or uuid.uuid4()}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(lines))
    return path


def append(path: Path, *lines: bytes) -> None:
    with path.open("ab") as file:
        file.write(b"".join(lines))


def session(home: Path, title: str, cwd: object = "/work/api", hours=1.0, tokens=100, **fields):
    """A finished session of one turn, `hours` ago."""
    at = time.time() - hours * 3600
    turn = prompt(title, cwd, at, **fields), reply("That is done.", tokens, cwd, at, **fields)
    return save(home, *turn, slug=str(cwd).replace("/", "-"))
