"""Run an agent's CLI once, to answer one question."""

import os
import signal
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from tempfile import TemporaryFile
from threading import Event
from typing import IO

from orbit import agents, paths
from orbit.agents.contract.launch import clean_environment
from orbit.agents.contract.summary import summariser
from orbit.config.settings import AgentCommand, AgentSummary, Config
from orbit.errors import OrbitError
from orbit.files import make_folder
from orbit.text import one_line

TIMEOUT_SECONDS = 120.0
POLL_SECONDS = 0.05
MAX_OUTPUT_BYTES = 4 << 20


class Cancelled(Exception):
    pass


def ask(agent: str, question: str, config: Config, cancel: Event) -> str:
    """The answer. Raises OrbitError with the cause, or Cancelled."""
    if own := config.summary.by_agent.get(agent, AgentSummary()).command:
        code, stdout, stderr = _run(own, clean_environment(), question, cancel)
        # A CLI may repeat the question before it says what went wrong.
        cause = stderr.replace(question.strip(), "").strip()[-300:] or stdout
        return _answer(own[0], code, stdout, cause)
    if not agents.supports(agent, "summary"):
        raise OrbitError(f"{agent} has no summary command; set one under [summary.{agent}]")
    cli = summariser(agent)
    command = config.agents.get(agent, AgentCommand()).command or (agent,)
    environment = clean_environment() | dict(cli.ENVIRONMENT)
    arguments = cli.arguments()
    while True:
        code, stdout, stderr = _run([*command, *arguments], environment, question, cancel)
        cause = cli.cause(stdout, stderr.replace(question.strip(), ""))
        fewer = cli.fallback(arguments, cause) if code else None
        if fewer is None:
            return _answer(command[0], code, stdout, cause)
        arguments = fewer


def _answer(program: str, code: int, stdout: str, cause: str) -> str:
    if code:
        ending = f"exit status {code}" if code > 0 else f"ended by signal {-code}"
        raise OrbitError(f"{program} failed: {one_line(cause, 300) or ending}")
    if not stdout.strip():
        raise OrbitError(f"{program} printed no summary")
    return stdout


def _run(
    command: Sequence[str], environment: dict[str, str], question: str, cancel: Event
) -> tuple[int, str, str]:
    if cancel.is_set():
        raise Cancelled
    try:
        scratch = make_folder(paths.scratch())
    except OSError as error:
        raise OrbitError(f"cannot create {paths.scratch()}: {error.strerror}") from None
    # Files, as a pipe would stay open for as long as any process that the CLI leaves behind.
    with TemporaryFile() as stdin, TemporaryFile() as stdout, TemporaryFile() as stderr:
        stdin.write(question.encode(errors="replace"))
        stdin.seek(0)
        try:
            process = subprocess.Popen(
                [os.path.expanduser(command[0]), *command[1:]],
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                cwd=scratch,
                env=environment | {"PWD": scratch},
                start_new_session=True,
            )
        except FileNotFoundError:
            raise OrbitError(f"{command[0]} was not found; install it or put it on PATH") from None
        except (OSError, ValueError) as error:
            raise OrbitError(f"cannot run {command[0]}: {error}") from None
        try:
            _wait(process, command[0], (stdout, stderr), cancel)
        finally:
            if process.returncode is None:
                with suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        return process.returncode, _text(stdout), _text(stderr)


def _wait(
    process: subprocess.Popen[bytes], program: str, outputs: Sequence[IO[bytes]], cancel: Event
) -> None:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while True:
        with suppress(subprocess.TimeoutExpired):
            process.wait(POLL_SECONDS)
            return
        if cancel.is_set():
            raise Cancelled
        if time.monotonic() > deadline:
            raise OrbitError(f"{program} timed out after {TIMEOUT_SECONDS:g} s")
        if any(os.fstat(file.fileno()).st_size > MAX_OUTPUT_BYTES for file in outputs):
            raise OrbitError(f"{program} printed over {MAX_OUTPUT_BYTES >> 20} MB and was stopped")


def _text(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(MAX_OUTPUT_BYTES).decode(errors="replace")
