"""Dispatch to Codex, over `codex app-server`. `codex exec` would refuse approvals in silence."""

import json
import shlex

from orbit import __version__
from orbit.agents.calls import describe
from orbit.agents.contract.headless import Failed, Line, Message, Task
from orbit.agents.rpc import Client
from orbit.model import Reason

OLDEST = (0, 130, 0)
TAKES_AN_ID = False
ENVIRONMENT: dict[str, str] = {}
# Requests that are not for the user, and need a service that orbit has not offered.
_SERVICES = ("item/tool/call", "account/", "attestation/")


def arguments(task: Task) -> list[str]:
    return ["app-server"]


def converse(line: Line, task: Task) -> None:
    threads = _Threads(line)
    server = threads.server
    client = {"name": "orbit", "version": __version__}
    # Older versions count `excludeTurns` as experimental.
    server.call("initialize", clientInfo=client, capabilities={"experimentalApi": True})
    server.notify("initialized")
    if task.follow_up:
        reply = server.call("thread/resume", threadId=task.session, cwd=task.cwd, excludeTurns=True)
    else:
        reply = server.call("thread/start", cwd=task.cwd)
    threads.main = reply["thread"]["id"]
    line.opened(threads.main, reply["thread"].get("path") or "")
    threads.expect(threads.main)
    server.call("turn/start", threadId=threads.main, input=[{"type": "text", "text": task.prompt}])
    while threads.working:
        server.step()
    if threads.error:
        from orbit.agents.codex.transcript import api_message

        raise Failed(api_message(threads.error))


class _Threads:
    """Follows the session's thread and its subagents' threads, which can outlive its turn."""

    def __init__(self, line: Line) -> None:
        self.server = Client(line, self._handle)
        self.main = ""
        self.error = ""
        # The turn that each thread is in. Empty for a turn that is about to start.
        self.working: dict[str, str] = {}
        self._line = line
        self._seen: set[str] = set()
        self._calls: dict[str, str] = {}
        self._stopping = False

    def expect(self, thread: str) -> None:
        if thread not in self._seen:
            self.working.setdefault(thread, "")

    def _handle(self, method: str, params: Message, message: Message) -> None:
        thread = params.get("threadId", "")
        if "id" in message:
            if method.startswith(_SERVICES):
                self.server.decline(message)
            else:
                self._stop_for(*self._asked(method, params))
        elif method == "turn/started":
            self._seen.add(thread)
            self.working[thread] = params["turn"]["id"]
            if self._stopping:
                self._interrupt(thread)
        elif method == "turn/completed":
            self._seen.add(thread)
            self.working.pop(thread, None)
            if thread == self.main:
                self.error = _error_of(params["turn"])
        elif method == "item/started":
            item = params["item"]
            if call := _call_of(item):
                self._calls[item["id"]] = call
                self._line.narrate("tool", call)
        elif method == "item/completed":
            self._completed(params["item"])
        elif method == "error" and params.get("willRetry"):
            self._line.narrate("note", params["error"]["message"])

    def _completed(self, item: Message) -> None:
        if item["type"] == "agentMessage":
            self._line.narrate("reply", item.get("text") or "")
            # Newer models ask in a message, and would carry on without the answer.
            if questions := item.get("questions"):
                self._stop_for("question", "\n".join(each["title"] for each in questions))
        elif item["type"] == "collabAgentToolCall":
            for thread, agent in (item.get("agentsStates") or {}).items():
                if agent.get("status") == "pendingInit":
                    self.expect(thread)
        elif item["type"] == "subAgentActivity" and item.get("kind") == "started":
            self.expect(item["agentThreadId"])

    def _asked(self, method: str, params: Message) -> tuple[Reason, str]:
        if not method.endswith("Approval"):
            return "question", describe(method, json.dumps(params).encode())
        if permissions := params.get("permissions"):
            return "permission", f"more permissions: {json.dumps(permissions)}"
        call = _unwrapped(params.get("command") or "") or self._calls.get(params.get("itemId", ""))
        return "permission", call or params.get("reason") or method

    def _stop_for(self, reason: Reason, text: str) -> None:
        """The request gets no answer at all: interrupting the turn withdraws it."""
        self._line.hand_over(reason, text)
        self._stopping = True
        for thread in self.working:
            self._interrupt(thread)

    def _interrupt(self, thread: str) -> None:
        if turn := self.working[thread]:
            self.server.post("turn/interrupt", threadId=thread, turnId=turn)


def _error_of(turn: Message) -> str:
    if turn["status"] == "completed":
        return ""
    return (turn.get("error") or {}).get("message") or f"the turn ended as {turn['status']}"


def _call_of(item: Message) -> str:
    match item["type"]:
        case "commandExecution":
            return _unwrapped(item["command"])
        case "fileChange":
            return "apply_patch " + ", ".join(change["path"] for change in item["changes"])
        case "mcpToolCall":
            name = f"{item['server']}.{item['tool']}"
            return f"{name} {json.dumps(item.get('arguments') or {}, ensure_ascii=False)}"
        case "collabAgentToolCall":
            return f"{item['tool']} {item.get('prompt') or ''}"
        case "webSearch":
            return f"web search {item.get('query') or ''}"
    return ""


def _unwrapped(command: str) -> str:
    """The command as the model wrote it, without the `/bin/bash -lc` that Codex puts around it."""
    try:
        words = shlex.split(command)
    except ValueError:
        return command
    shell = words[0].rpartition("/") if len(words) == 3 and words[1] in ("-c", "-lc") else None
    ordinary = shell and shell[0] in ("/bin", "/usr/bin") and shell[2] in ("bash", "zsh", "sh")
    return words[2] if ordinary else command
