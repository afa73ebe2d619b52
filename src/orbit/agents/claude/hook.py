"""A hook for one launch of Claude Code: a second source of state, beside its status file.

It comes as a plugin, because a second `--settings` would replace the user's own. Each event
overwrites a file of its name, so the newest file is the state and nothing grows.
"""

import json
import os
from typing import Any

from orbit.agents.contract.launch import Sighting
from orbit.files import open_regular, stamp, write_atomic
from orbit.model import Reason, State
from orbit.text import one_line

SOURCE = "hook"
STATES = {
    "SessionStart": State.FINISHED,
    "UserPromptSubmit": State.WORKING,
    "PermissionRequest": State.NEEDS_ATTENTION,
    "PostToolBatch": State.WORKING,
    "Stop": State.FINISHED,
    "StopFailure": State.NEEDS_ATTENTION,
    "Interrupt": State.FINISHED,
}
_REASONS: dict[str, Reason] = {"AskUserQuestion": "question", "ExitPlanMode": "plan"}
# Only the time of these matters, so prompts and tool output are not kept.
_UNREAD = ("UserPromptSubmit", "PostToolBatch", "Interrupt")


def install(folder: str) -> str:
    """Write the plugin into a launch's folder, and return the plugin's own."""
    hooks = {
        event: [{"hooks": [{"type": "command", "command": _command(event), "timeout": 5}]}]
        for event in STATES
    }
    # Compaction also counts as a start, in the middle of a turn.
    hooks["SessionStart"][0]["matcher"] = "startup|resume|clear|fork"  # type: ignore[assignment]
    plugin = os.path.join(folder, "orbit")
    path = os.path.join(plugin, "hooks", "hooks.json")
    # No pane outlasts a power cut, and each launch gets its own.
    write_atomic(path, json.dumps({"hooks": hooks}).encode(), sync=False)
    return plugin


def _command(event: str) -> str:
    # Output would reach the model, and a failure the user's screen.
    file = f'"$CLAUDE_PLUGIN_ROOT/{event}"'
    record = f"echo >{file}; cat" if event in _UNREAD else f"cat >{file}"
    return f"exec >/dev/null 2>&1; umask 077; {record}; exit 0"


def read(folder: str, watch: set[str]) -> Sighting | None:
    plugin = os.path.join(folder, "orbit")
    watch.update(f"{plugin}/{event}" for event in STATES)
    times = {event: found[1] for event in STATES if (found := stamp(f"{plugin}/{event}"))}
    if not times:
        return None
    # Between events of one clock tick, the later in a turn wins.
    event = max(reversed(times), key=times.__getitem__)
    payload = _payload(f"{plugin}/{event}")
    session_id = str(_payload(f"{plugin}/SessionStart").get("session_id", ""))
    seen = Sighting(STATES[event], SOURCE, session_id, times[event] / 1e9)
    if event == "Stop" and payload.get("background_tasks"):
        return seen._replace(state=State.WORKING)
    if event == "StopFailure":
        return seen._replace(reason="error", waiting_for=one_line(str(payload.get("error", ""))))
    if event == "PermissionRequest":
        tool = str(payload.get("tool_name", ""))
        request = _request(tool, payload.get("tool_input"))
        return seen._replace(reason=_REASONS.get(tool, "permission"), waiting_for=request)
    return seen


def _request(tool: str, arguments: object) -> str:
    match arguments:
        case {"command": str(text)} | {"questions": [{"question": str(text)}, *_]}:
            return text
        case {"file_path": str(text)} | {"url": str(text)}:
            return f"{tool} {text}"
    return tool


def _payload(path: str) -> dict[str, Any]:
    try:
        with open_regular(path) as file:
            payload = json.load(file)
    except (OSError, ValueError):
        return {}  # It is being written.
    return payload if isinstance(payload, dict) else {}
