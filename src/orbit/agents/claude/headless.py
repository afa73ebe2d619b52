"""Dispatch to Claude Code, over the control channel of `claude -p`."""

import json

from orbit.agents.calls import describe
from orbit.agents.claude import store
from orbit.agents.contract.headless import Failed, Line, Message, Task
from orbit.model import Reason

OLDEST = (2, 0, 0)
TAKES_AN_ID = True
# A `result` ends one turn, and subagents outlive it. These events say when all is at rest.
ENVIRONMENT = {"CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS": "1"}
# The turn that a background task's end starts is announced a moment after that end.
_WAKES_WITHIN = 1.5
_REASONS: dict[str, Reason] = {"AskUserQuestion": "question", "ExitPlanMode": "plan"}


def arguments(task: Task) -> list[str]:
    mode = task.settings.claude_permission_mode
    return [
        *("-p", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json"),
        # Without this, a call that needs approval is refused and the model works around it.
        *("--permission-prompt-tool", "stdio"),
        *("--resume" if task.follow_up else "--session-id", task.session),
        *([f"--permission-mode={mode}"] if mode else []),
    ]


def converse(line: Line, task: Task) -> None:
    line.send({"type": "user", "message": {"role": "user", "content": task.prompt}})
    turns = _Turns(line, task)
    while not turns.are_over():
        turns.handle(line.receive())
    # An API error has the subtype "success".
    if turns.result.get("is_error"):
        errors = "; ".join(map(str, turns.result.get("errors") or []))
        raise Failed(turns.result.get("result") or errors or turns.result.get("subtype"))


class _Turns:
    """One task can take several turns: each subagent or background command that ends starts one.

    The input has to stay open until the last. Without it, approvals are refused in silence.
    """

    def __init__(self, line: Line, task: Task) -> None:
        self.result: Message = {}
        self._line = line
        self._task = task
        self._idle = False
        self._stopping = False
        self._reports_state = False
        # None until there has been a background task.
        self._background: list[Message] | None = None

    def are_over(self) -> bool:
        if not self._idle:
            return False
        if self._background is None or self._stopping or self.result.get("is_error"):
            return True
        return not self._background and self._line.is_quiet_for(_WAKES_WITHIN)

    def handle(self, message: Message) -> None:
        match message.get("type"):
            case "system":
                self._system(message)
            case "assistant":
                self._narrate(message)
            case "control_request":
                self._stop_for(message["request"])
            case "result":
                self.result = message
                self._idle = bool(message.get("is_error")) or not self._reports_state
                names = [task.get("description") or "a task" for task in self._background or []]
                if names:
                    self._line.narrate("note", f"waiting for the background: {', '.join(names)}")

    def _system(self, message: Message) -> None:
        match message.get("subtype"):
            case "init":
                self._idle = False
                transcript = store.transcript_of(self._task.session, message["cwd"])
                self._line.opened(self._task.session, transcript)
            case "session_state_changed":
                self._reports_state = True
                self._idle = message.get("state") == "idle" and bool(self.result or self._stopping)
            case "background_tasks_changed":
                self._background = message.get("tasks") or []
            case "api_retry":
                self._line.narrate("note", f"the API failed ({message.get('error')}); retrying")
            case "permission_denied":
                self._line.narrate("note", f"your settings refused {message.get('tool_name')}")

    def _narrate(self, message: Message) -> None:
        for block in message["message"].get("content") or []:
            if block.get("type") == "text":
                self._line.narrate("reply", block["text"])
            elif block.get("type") == "tool_use":
                self._line.narrate("tool", _describe(block["name"], block.get("input")))

    def _stop_for(self, request: Message) -> None:
        if tool := request.get("tool_name"):
            text = _describe(tool, request.get("input"))
            self._line.hand_over(_REASONS.get(tool, "permission"), text)
        else:
            # Such as a question from an MCP server.
            self._line.hand_over("question", request.get("message") or request["subtype"])
        self._stopping = True
        # A denial would stop only the subagent that asked. This stops them all.
        stop = {"subtype": "interrupt"}
        self._line.send({"type": "control_request", "request_id": "hand-over", "request": stop})


def _describe(tool: str, arguments: object) -> str:
    return describe(tool, json.dumps(arguments or {}).encode())
