"""Give one run of Claude Code an MCP server."""

import json

from orbit.agents.contract.coordination import ToolServer

APPROVAL = {
    "auto": ("--permission-mode", "acceptEdits"),
    "full-auto": ("--dangerously-skip-permissions",),
}


def tool_arguments(server: ToolServer) -> list[str]:
    entry = {
        "type": "stdio",
        "command": server.program,
        "args": server.args,
        "env": server.env,
        # Otherwise the model sees the tools only after it has searched for them.
        "alwaysLoad": True,
    }
    allowed = ",".join(f"mcp__{server.name}__{tool}" for tool in server.tools)
    # Both flags take any number of words. Joined by `=`, they leave the next one alone.
    return [
        f"--mcp-config={json.dumps({'mcpServers': {server.name: entry}})}",
        f"--allowedTools={allowed}",
    ]
