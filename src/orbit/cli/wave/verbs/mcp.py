"""Serve the wave's tools, and read-only access to sessions, over MCP on standard input."""

import gc
import os
from argparse import ArgumentParser, Namespace

from orbit.errors import OrbitError


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--repo",
        default=".",
        metavar="PATH",
        help="a worktree, to speak as its agent, or the main working tree (default: here)",
    )


def run(arguments: Namespace) -> int:
    if not os.path.isdir(arguments.repo):
        raise OrbitError(f"--repo {arguments.repo} is not a folder")
    # The SDK builds hundreds of models as it loads. They stay for good, so none is searched.
    gc.disable()
    from orbit.wave.mcp.server import build

    server = build(os.path.realpath(arguments.repo))
    gc.freeze()
    gc.enable()
    server.run()
    return 0
