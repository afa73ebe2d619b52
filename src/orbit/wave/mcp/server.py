"""Put together the tools for the working tree that the server runs in."""

import asyncio
import functools
import inspect
from collections.abc import Callable
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from orbit import __version__
from orbit.errors import OrbitError
from orbit.git.layout import checkout_around
from orbit.records import waves
from orbit.wave.mcp.coordination import Publishing, Reading

_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_ADDS = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
_CHANGES = ToolAnnotations(read_only_hint=False, destructive_hint=True)


def build(directory: str) -> MCPServer[Any]:
    groups: list[tuple[object, ToolAnnotations]] = [
        (Reading(directory), _READS),
        (Publishing(directory), _ADDS),
    ]
    checkout, place = checkout_around(directory), waves.find(directory)
    # A wave's agent calls its tools without being asked, so it gets none that reach further.
    if not (place and checkout and checkout.is_linked and place.identity != waves.SUPERVISOR):
        from orbit.wave.mcp.orchestration import Lifecycle, Verdicts
        from orbit.wave.mcp.sessions import Sessions

        groups.append((Sessions(), _READS))
        groups += [(Verdicts(directory), _ADDS), (Lifecycle(directory), _CHANGES)] * bool(checkout)
    tools = {
        name: (getattr(group, name), annotations)
        for group, annotations in groups
        for name in vars(type(group))
        if not name.startswith("_")
    }
    server: MCPServer[Any] = MCPServer("orbit", version=__version__, log_level="ERROR")
    for name, (method, annotations) in tools.items():
        description = " ".join((method.__doc__ or "").split())
        server.add_tool(_explained(method), name, description=description, annotations=annotations)
    return server


def _explained(method: Callable[..., Any]) -> Callable[..., Any]:
    """The SDK hides the text of any error that is not its own."""

    @functools.wraps(method)
    async def call(**arguments: Any) -> Any:
        try:
            if inspect.iscoroutinefunction(method):
                return await method(**arguments)
            return await asyncio.to_thread(method, **arguments)
        except (OrbitError, OSError) as error:
            raise ToolError(str(error)) from None

    return call
