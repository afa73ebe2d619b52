"""Claude Code records of tool calls, and the recorded stores, for tests that read conversations."""

import json
import shutil
import uuid
from pathlib import Path

from lab import records
from lab.sandbox import REPOSITORY

SAMPLES = REPOSITORY / "tests/samples"


def _with_content(line: bytes, block: dict) -> bytes:
    record = json.loads(line)
    record["message"]["content"] = [block]
    return json.dumps(record).encode() + b"\n"


def call(identifier: str, name: str, arguments: dict, **fields) -> bytes:
    block = {"type": "tool_use", "id": identifier, "name": name, "input": arguments}
    return _with_content(records.reply("", **fields), block)


def result(identifier: str, output: object, failed: bool = False, **fields) -> bytes:
    block = {"tool_use_id": identifier, "type": "tool_result", "content": output}
    return _with_content(records.prompt("", **fields), block | {"is_error": failed})


def command(text: str, output: str, failed: bool = False, **fields) -> bytes:
    identifier = uuid.uuid4().hex
    asked = call(identifier, "Bash", {"command": text}, **fields)
    return asked + result(identifier, output, failed, **fields)


def install_samples(home: Path) -> None:
    """Every recorded store, old layouts included."""
    for store in SAMPLES.glob("*/store*"):
        shutil.copytree(store, home / f".{store.parent.name}", dirs_exist_ok=True)
