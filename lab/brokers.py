"""A wave's receipt, worktrees and broker host, with no tmux and no agent CLI."""

import http.client
import json
import os
import secrets
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from lab.sandbox import Sandbox
from lab.waiting import eventually
from orbit.records import waves
from orbit.wave.names import agent_id

WAVE = (sys.executable, "-P", "-m", "orbit.cli.wave")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class BareWave:
    def __init__(
        self, sandbox: Sandbox, *branches: str, mode="bare", config="", cli="claude"
    ) -> None:
        self.sandbox = sandbox
        self.repo = sandbox.project("work/shop")
        (self.repo / ".git-paw").mkdir(exist_ok=True)
        (self.repo / ".git-paw/config.toml").write_text(config)
        members = [
            waves.Member(agent_id(branch), branch, str(self.add_worktree(branch)), cli)
            for branch in branches
        ]
        self.receipt = waves.Receipt(
            "paw-shop",
            str(self.repo),
            str(self.repo / ".git"),
            "shop",
            "2030-01-01T00:00:00Z",
            mode=mode,
            worktrees=tuple(members),
            broker_port=free_port(),
            broker_secret=secrets.token_hex(16),
            broker_authority=secrets.token_hex(32),
        )
        self.save(self.receipt)
        self.host: subprocess.Popen | None = None
        self.host_output = sandbox.root / "host.txt"

    @contextmanager
    def inside(self) -> Iterator[None]:
        """For calls to orbit's own functions, which find the wave through the environment."""
        with mock.patch.dict(os.environ, self.sandbox.env, clear=True):
            yield

    def save(self, receipt: waves.Receipt) -> None:
        self.receipt = receipt
        with self.inside():
            waves.save(receipt)

    def add_worktree(self, branch: str) -> Path:
        path = self.worktree(agent_id(branch))
        self.sandbox.run("git", "worktree", "add", "-q", "-b", branch, path, cwd=self.repo)
        return path

    def worktree(self, agent: str) -> Path:
        return self.repo.with_name(f"shop-{agent}")

    def commit(self, agent: str, *paths: str) -> None:
        for path in paths:
            with open(self.worktree(agent) / path, "a") as file:
                file.write("a line\n")
        self.sandbox.run("git", "add", "-A", cwd=self.worktree(agent))
        self.sandbox.run("git", "commit", "-qm", "Change", cwd=self.worktree(agent))

    def start_host(self) -> "BareWave":
        with open(self.host_output, "a") as output:
            self.host = subprocess.Popen(
                [*WAVE, "__broker", self.receipt.session_name],
                env=self.sandbox.env,
                cwd=self.repo,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        eventually(self.is_up, explain=self.host_output.read_text)
        return self

    def is_up(self) -> bool:
        try:
            return self.request("GET", "/status")[0] == 200
        except (OSError, http.client.HTTPException):
            return False

    def stop_host(self, signal_number: int) -> int:
        self.host.send_signal(signal_number)
        return self.host.wait(60)

    def request(self, method, path, body=None, headers=None, secret=None) -> tuple[int, bytes]:
        connection = http.client.HTTPConnection("127.0.0.1", self.receipt.broker_port, timeout=60)
        prefix = f"/{self.receipt.broker_secret}" if secret is None else secret
        try:
            headers = {"Content-Type": "application/json", **(headers or {})}
            connection.request(method, prefix + path, body, headers)
            response = connection.getresponse()
            return response.status, response.read()
        finally:
            connection.close()

    def get(self, path: str) -> dict:
        status, body = self.request("GET", path)
        assert status == 200, body
        return json.loads(body)

    def publish(self, *documents: dict) -> None:
        authority = {"X-Paw-Authority": self.receipt.broker_authority}
        for document in documents:
            status, body = self.request("POST", "/publish", json.dumps(document), authority)
            assert status == 202, body

    def log(self, kind: str = "") -> list[dict]:
        found = (entry["message"] for entry in self.get("/log")["entries"])
        return [message for message in found if message["type"].endswith(kind)]

    def row(self, agent: str) -> dict:
        return next((r for r in self.get("/status")["agents"] if r["agent_id"] == agent), {})

    def agent(self, name: str, *words: str, **options) -> subprocess.CompletedProcess:
        """Run `broker.sh` in an agent's worktree."""
        return self.sandbox.run(*WAVE, "agent", *words, cwd=self.worktree(name), **options)

    def sweep(self, *words: str, **options) -> subprocess.CompletedProcess:
        """Run `sweep.sh` at the root."""
        return self.sandbox.run(*WAVE, "sweep", *words, **{"cwd": self.repo, **options})
