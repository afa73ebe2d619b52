"""Start and stop the broker host, in a window of the wave's tmux session."""

import secrets
import socket
import time

from orbit import processes
from orbit.actions.patience import wait_until
from orbit.agents.contract.launch import clean_environment
from orbit.errors import OrbitError
from orbit.records import waves
from orbit.records.waves import Receipt
from orbit.tmux import handoff, keyboard, layout, panes, server
from orbit.tmux.panes import Pane
from orbit.wave.broker.client import probe
from orbit.wave.config.settings import Broker
from orbit.wave.kit.files import wave_command
from orbit.wave.launch.running import BROKER_ROLE

PATIENCE_SECONDS = 30


def can_bind(host: str, port: int) -> int | None:
    """The port that a listener would get; None if it is taken."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        with socket.create_server((host, port), family=family) as listener:
            return int(listener.getsockname()[1])
    except OSError:
        return None


def with_address(receipt: Receipt, settings: Broker) -> Receipt:
    """Give a wave whose host is not running a port. It keeps the one it had, if that is free."""
    if not settings.enabled:
        return receipt._replace(broker_port=0)
    port = can_bind(settings.bind, settings.port or receipt.broker_port)
    if not port and not settings.port:
        port = can_bind(settings.bind, 0)
    if not port:
        others = (one for one in waves.load_all()[0] if one.git_dir != receipt.git_dir)
        holder = next((one for one in others if one.broker_port == settings.port), None)
        cause = f"the wave in {holder.repo_path} has it" if holder else "it is not available"
        raise OrbitError(
            f"the broker cannot bind port {settings.port} on {settings.bind}: {cause}; "
            "change or remove [broker] port"
        )
    return receipt._replace(
        broker_port=port,
        broker_bind=settings.bind,
        broker_secret=receipt.broker_secret or secrets.token_hex(16),
        broker_authority=receipt.broker_authority or secrets.token_hex(32),
    )


def answers(receipt: Receipt) -> bool:
    status = probe(receipt.broker_url, timeout=5) if receipt.broker_url else None
    return bool(status and status.get("repo_root") == receipt.repo_path)


def run_verb(pane: str, receipt: Receipt, verb: str, role: str) -> None:
    """Run one of the wave's own programs in a pane, with this process's environment."""
    command = handoff.wrap(wave_command(verb, receipt.session_name), clean_environment())
    layout.respawn(pane, receipt.repo_path, command, {"wave": receipt.session_name, "role": role})


def start(receipt: Receipt, beside: str) -> None:
    """Returns once the host answers."""
    pane = layout.new_window(beside, "broker", receipt.repo_path)
    # If it dies, what it said stays on the screen.
    server.run("set-option", "-w", "-t", pane, "remain-on-exit", "on")
    run_verb(pane, receipt, "__broker", BROKER_ROLE)
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not answers(receipt):
        found = panes.find_pane(pane)
        if not found or found.dead or time.monotonic() > deadline:
            said = _last_words(pane) if found else ""
            layout.kill_pane(pane)
            raise OrbitError(f"the broker did not start on port {receipt.broker_port}: {said}")
        time.sleep(0.05)


def _last_words(pane: str) -> str:
    lines = keyboard.capture(pane, history=50).splitlines()
    return " ".join([line.strip() for line in lines if line.strip()][-4:])


def stop(pane: Pane) -> None:
    """Returns once the host has flushed its log and let go of its port."""
    layout.kill_pane(pane.id)
    wait_until(lambda: pane.dead or not processes.find(pane.pid), PATIENCE_SECONDS)
