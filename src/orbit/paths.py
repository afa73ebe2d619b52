"""Where orbit keeps its files.

Paths are strings: importing pathlib would add a quarter to the time of `orbit status`.
"""

import os

from orbit.errors import OrbitError


def home() -> str:
    return os.path.expanduser("~")


def _folder(variable: str, default: str) -> str:
    base = os.environ.get(variable, "")
    # The XDG specification has a relative value ignored.
    return os.path.join(base if os.path.isabs(base) else os.path.join(home(), default), "orbit")


def config(*parts: str) -> str:
    return os.path.join(_folder("XDG_CONFIG_HOME", ".config"), *parts)


def cache(*parts: str) -> str:
    """For what can be rebuilt for free."""
    return os.path.join(_folder("XDG_CACHE_HOME", ".cache"), *parts)


def state(*parts: str) -> str:
    """For what the user would miss."""
    return os.path.join(_folder("XDG_STATE_HOME", ".local/state"), *parts)


def scratch() -> str:
    """Where orbit runs agents for its own ends. Sessions found there are not listed."""
    return cache("scratch")


def absolute(path: str) -> str:
    try:
        return os.path.abspath(path)
    except FileNotFoundError:
        raise OrbitError("the current directory is gone; give a full path, or cd") from None


def tilde(path: str) -> str:
    """`path` with the home directory written as `~`."""
    base = home().rstrip("/")
    return "~" + path[len(base) :] if base and f"{path}/".startswith(f"{base}/") else path


def short(path: str) -> str:
    """The last two parts of `path`: enough to tell projects apart."""
    parts = tilde(path).rstrip("/").split("/")
    return "/".join(parts[-2:]) or path


def expanded(path: str) -> str:
    """The reverse of `tilde`."""
    return home().rstrip("/") + path[1:] if f"{path}/".startswith("~/") else path
