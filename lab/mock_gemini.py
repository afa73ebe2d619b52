"""A scripted Gemini API server that the real `gemini` CLI can talk to.

The last prompt selects the reply, with the directives of mock_openai.py. Each request is logged
with the usage served, so that expected token totals need not trust the CLI.
"""

import itertools
import json
import time
from http.server import ThreadingHTTPServer
from pathlib import Path

from lab import mock_openai
from lab.mock_openai import Json, Reply, Usage


def script(body: Json) -> Reply:
    messages = []
    for content in body.get("contents", []):
        parts = content.get("parts", [])
        if any("functionResponse" in part for part in parts):
            messages.append({"role": "tool"})
        elif content.get("role") == "user":
            messages.append({"role": "user", "content": parts[-1:]})
    reply = mock_openai.script({"messages": messages}, chat=True)
    if reply.tool == "bash":
        return Reply(tool="run_shell_command", arguments={"command": reply.arguments["command"]})
    return reply


class Server(ThreadingHTTPServer):
    def __init__(self, port: int, log: Path) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.log, self.numbers = log, itertools.count(1)


class Handler(mock_openai.Handler):
    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))))
        model, _, method = self.path.rpartition("/")[2].partition(":")
        if method.startswith("countTokens"):
            return self.send(200, json.dumps({"totalTokens": 10}))
        # The CLI puts its own questions, such as for a session's title, without streaming.
        streamed = method.startswith("stream")
        reply = script(body) if streamed else Reply(mock_openai.TITLE)
        usage = Usage.for_request(next(self.server.numbers))
        entry = {"model": model, "streamed": streamed, "reply": vars(reply), "usage": vars(usage)}
        with open(self.server.log, "a", encoding="utf-8") as log:
            log.write(json.dumps(entry | {"body": body}) + "\n")
        time.sleep(reply.delay)
        if reply.status != 200:
            error = {"code": reply.status, "message": reply.text, "status": "INVALID_ARGUMENT"}
            return self.send(reply.status, json.dumps({"error": error}))
        call = {"functionCall": {"name": reply.tool, "args": reply.arguments}}
        content = {"role": "model", "parts": [call if reply.tool else {"text": reply.text}]}
        answer = {
            "candidates": [{"content": content, "finishReason": "STOP", "index": 0}],
            "modelVersion": model,
            # Here the cached tokens are part of the prompt's, but thoughts are not the reply's.
            "usageMetadata": {
                "promptTokenCount": usage.input,
                "cachedContentTokenCount": usage.cached,
                "candidatesTokenCount": usage.output - usage.reasoning,
                "thoughtsTokenCount": usage.reasoning,
                "totalTokenCount": usage.input + usage.output,
            },
        }
        if streamed:
            return self.send(200, f"data: {json.dumps(answer)}\n\n", "text/event-stream")
        self.send(200, json.dumps(answer))
