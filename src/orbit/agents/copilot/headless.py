"""Dispatch to Copilot CLI, over the Agent Client Protocol. `-p` would refuse calls in silence."""

import json
from typing import Any

from orbit.agents.calls import describe
from orbit.agents.contract.headless import Failed, Line, Message, Task
from orbit.agents.copilot import store
from orbit.agents.rpc import Client
from orbit.files import open_regular, stamp

# By its changelog, the first that can load a session over this protocol.
OLDEST = (0, 0, 410)
TAKES_AN_ID = False
ENVIRONMENT: dict[str, str] = {}


def arguments(task: Task) -> list[str]:
    return ["--acp", *(["--allow-all-tools"] if task.settings.copilot_allow_all_tools else [])]


def converse(line: Line, task: Task) -> None:
    turn = _Turn(line)
    agent = turn.agent
    agent.call("initialize", protocolVersion=1, clientCapabilities={})
    place: dict[str, Any] = {"cwd": task.cwd, "mcpServers": []}
    if task.follow_up:
        agent.call("session/load", sessionId=task.session, **place)
    turn.session = task.session or agent.call("session/new", **place)["sessionId"]
    events = f"{store.sessions_folder()}/{turn.session}/{store.EVENTS}"
    line.opened(turn.session, events)
    start = (stamp(events) or (0,))[0]
    prompt = [{"type": "text", "text": task.prompt}]
    result = agent.call("session/prompt", sessionId=turn.session, prompt=prompt)
    turn.flush()
    if result.get("stopReason") != "end_turn":
        raise Failed(f"the turn ended as {result.get('stopReason')}")
    # A model error ends the turn in the same way. Only the transcript tells them apart, and it
    # is whole only once the agent has left.
    line.drain()
    if error := _error_in(events, start):
        raise Failed(error)


class _Turn:
    def __init__(self, line: Line) -> None:
        self.agent = Client(line, self._handle)
        # Empty while a session that is being loaded replays its history.
        self.session = ""
        self._line = line
        self._chunks: list[str] = []

    def flush(self) -> None:
        self._line.narrate("reply", "".join(self._chunks))
        self._chunks.clear()

    def _handle(self, method: str, params: Message, message: Message) -> None:
        if method == "session/request_permission":
            self.flush()
            self._line.hand_over("permission", _describe(params["toolCall"]))
            self.agent.notify("session/cancel", sessionId=self.session)
            self.agent.answer(message, outcome={"outcome": "cancelled"})
        elif "id" in message:
            self.agent.decline(message)
        elif method == "session/update" and self.session:
            self._update(params["update"])

    def _update(self, update: Message) -> None:
        if update["sessionUpdate"] == "agent_message_chunk":
            self._chunks.append(update["content"].get("text") or "")
            if self._chunks[-1].endswith("\n"):
                self.flush()
        elif update["sessionUpdate"] == "tool_call":
            self.flush()
            if update.get("title") == "ask_user":
                # It has no way to ask here: the call would fail, and the model would guess.
                self._line.hand_over("question", _describe(update))
                self.agent.notify("session/cancel", sessionId=self.session)
            else:
                self._line.narrate("tool", _describe(update))


def _describe(call: Message) -> str:
    given = call.get("rawInput") or {}
    name = call.get("kind") if call.get("kind") not in (None, "other") else call.get("title")
    text = describe(name or "tool", json.dumps(given).encode())
    return text if given and isinstance(given, dict) else call.get("title") or text


def _error_in(events: str, start: int) -> str:
    """The error that ended the turn written from `start` on, if one did."""
    from orbit.agents.copilot.transcript import Events

    transcript = Events()
    try:
        with open_regular(events) as file:
            file.seek(start)
            for record in file:
                transcript.feed([record], [])
    except FileNotFoundError:
        return ""
    return transcript.error
