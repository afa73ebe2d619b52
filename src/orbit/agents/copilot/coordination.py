"""Give one run of Copilot CLI an MCP server."""

import json

from orbit.agents.contract.coordination import ToolServer

APPROVAL = {"auto": ("--allow-tool=write",), "full-auto": ("--allow-all",)}


def tool_arguments(server: ToolServer) -> list[str]:
    entry = {
        "type": "local",
        "command": server.program,
        "args": server.args,
        "env": server.env,
        "tools": server.tools,
    }
    return [
        f"--additional-mcp-config={json.dumps({'mcpServers': {server.name: entry}})}",
        *(f"--allow-tool={server.name}({tool})" for tool in server.tools),
    ]
