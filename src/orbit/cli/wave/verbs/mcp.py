"""Serve the wave's tools, and read-only access to sessions, over MCP on standard input."""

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
    from orbit.wave.mcp.server import build

    build(os.path.realpath(arguments.repo)).run()
    return 0
