"""Run installers and git, unattended."""

import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Mapping
from typing import IO

from orbit import paths
from orbit.errors import OrbitError
from orbit.text import one_line

PATIENCE = 1800
_UNATTENDED = {"GIT_TERMINAL_PROMPT": "0", "PIP_NO_INPUT": "1", "NO_COLOR": "1"}
# These would point git or Python at the project that the user happens to be working in.
_OF_THE_PROJECT = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "PYTHONPATH", "VIRTUAL_ENV")

# None removes a variable.
Variables = Mapping[str, str | None]

# With these, only its arguments and its own records tell an installer where to look for a package.
NO_OTHER_INDEX: Variables = {
    **dict.fromkeys(("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS")),
    **dict.fromkeys(("UV_INDEX", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL")),
    **dict.fromkeys(("UV_FIND_LINKS", "UV_INDEX_STRATEGY", "UV_CONFIG_FILE")),
    "PIP_CONFIG_FILE": os.devnull,
    "UV_NO_CONFIG": "1",
}


def find(name: str) -> str:
    # Where uv's and pipx's own installers put them, which a shell may have no PATH to.
    path = os.pathsep.join((os.environ.get("PATH", ""), f"{paths.home()}/.local/bin"))
    if found := shutil.which(name, path=path):
        return found
    raise OrbitError(f"{name} installed this copy, but is not on PATH")


def run(*command: str, variables: Variables | None = None, timeout: float = PATIENCE) -> str:
    """Return its output, or raise OrbitError with its last complaint.

    It has no terminal to ask for a password on, and no project folder to take settings from.
    """
    name = os.path.basename(command[0])
    merged = {**os.environ, **_UNATTENDED, **dict.fromkeys(_OF_THE_PROJECT), **(variables or {})}
    # Files, not pipes: should orbit be killed, a broken pipe would stop an installer half way.
    with _text_file() as output, _text_file() as complaints:
        try:
            process = subprocess.Popen(
                command,
                env={key: value for key, value in merged.items() if value is not None},
                cwd="/",
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=complaints,
                start_new_session=True,
            )
        except OSError as error:
            raise OrbitError(f"cannot run {name}: {error.strerror}") from None
        try:
            code = process.wait(timeout)
        except subprocess.TimeoutExpired:
            raise OrbitError(f"{name} did not finish within {timeout:g} s") from None
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        output.seek(0)
        complaints.seek(0)
        if code:
            raise OrbitError(f"{name}: {_cause(complaints.read()) or f'exit code {code}'}")
        return output.read()


def _text_file() -> IO[str]:
    return tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace")


def _cause(complaints: str) -> str:
    lines = [line.strip() for line in complaints.splitlines() if line.strip()]
    errors = [line for line in lines if line.lower().startswith(("error", "fatal", "×"))]
    return one_line(errors[0] if errors else "".join(lines[-1:]), 200)
