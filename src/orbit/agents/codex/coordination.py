"""Give one run of Codex an MCP server. The server runs outside Codex's sandbox."""

import json

from orbit.agents.contract.coordination import ToolServer

APPROVAL = {
    "auto": ("--sandbox", "workspace-write"),
    "full-auto": ("--dangerously-bypass-approvals-and-sandbox",),
}


def tool_arguments(server: ToolServer) -> list[str]:
    settings = {
        "command": server.program,
        "args": server.args,
        **{f"env.{name}": value for name, value in server.env.items()},
        "enabled_tools": server.tools,
        "default_tools_approval_mode": "approve",
        # Otherwise the first prompt is sent before the server is up, and without its tools.
        "required": True,
        # A wave starts many agents at once, and `wait_for_events` can hold for a minute.
        "startup_timeout_sec": 120,
        "tool_timeout_sec": 90,
    }
    # These values read the same in TOML as in JSON, so long as they have no surrogate escapes.
    return [
        word
        for key, value in settings.items()
        for word in (
            "-c",
            f"mcp_servers.{server.name}.{key}={json.dumps(value, ensure_ascii=False)}",
        )
    ]
