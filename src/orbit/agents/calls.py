"""Say in words what a tool call asks for. The agents name their arguments much alike."""

import json
import re
import shlex
from typing import Any

_EXACT = ("command", "cmd", "fullCommandText", "plan", "question")
_OWN_WORDS = {"ask_user": "message", "exit_plan_mode": "summary"}
_SUBJECTS = ("file_path", "notebook_path", "fileName", "path", "url", "pattern", "query")
# The path ends at a line break, whether that is raw or still escaped inside JSON or a script.
_PATCHED = re.compile(r"\*\*\* (?:Add|Update|Delete) File: (.+?)(?:\n|\\n)")


def patched_files(patch: str) -> list[str]:
    """The files named in an `apply_patch` text."""
    return _PATCHED.findall(patch)


def describe(name: str, arguments: bytes) -> str:
    """The exact command or question if there is one, else the tool and what it acts on."""
    text = arguments.decode(errors="replace")
    try:
        value: Any = json.loads(text)
    except (ValueError, RecursionError):
        value = text
    if not isinstance(value, dict):
        files = patched_files(str(value)) if name == "apply_patch" else []
        return f"{name} {', '.join(files)}" if files else str(value) or name
    if isinstance(questions := value.get("questions"), list):
        return "\n".join(describe(name, json.dumps(question).encode()) for question in questions)
    for key in (_OWN_WORDS.get(name), *_EXACT):
        if isinstance(words := value.get(key), list):
            return shlex.join(map(str, words))
        if words and isinstance(words, str):
            return words
    subject = next((value[key] for key in _SUBJECTS if value.get(key)), None)
    return f"{name} {subject or json.dumps(value, ensure_ascii=False)}" if value else name
