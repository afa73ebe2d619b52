"""Write config.toml on the first run, and add to it what later versions gain."""

import codecs
import os
import stat

from orbit import paths
from orbit.config.load import config_path
from orbit.errors import OrbitError
from orbit.files import stamp, write_atomic


def template() -> str:
    with open(os.path.join(os.path.dirname(__file__), "default.toml"), encoding="utf-8") as file:
        return file.read()


def tend() -> list[str]:
    """Create or extend the file. Returns what to tell the user.

    A file that is faulty or not orbit's to write is left alone: loading it reports any fault.
    """
    path = config_path()
    try:
        if os.path.lexists(path):
            return _extend(path)
        write_atomic(path, template().encode())
    except (OSError, OrbitError):
        pass
    return []


def is_writable(path: str) -> bool:
    status = os.stat(path)
    # Replacing a file ignores its mode, takes it from its owner and parts it from a hard link.
    mine = status.st_uid == os.geteuid() and status.st_nlink == 1
    return mine and bool(status.st_mode & stat.S_IWUSR) and os.access(path, os.W_OK)


def _extend(path: str) -> list[str]:
    from orbit.config.revise import revise
    from orbit.config.tables import read_toml

    before = stamp(path)
    read_toml(path)
    if not is_writable(path):
        return []
    with open(path, "rb") as file:
        data = file.read()
    if stamp(path) != before:
        return []
    revision = revise(data.decode("utf-8-sig"), template())
    # An editor may have saved the file meanwhile.
    if not (revision.added or revision.retired) or stamp(path) != before:
        return []
    mark = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
    mode = stat.S_IMODE(os.stat(path).st_mode)
    write_atomic(path, mark + revision.text.encode(), mode)
    os.chmod(path, mode)
    notes = []
    if revision.retired:
        notes.append(f"retired {', '.join(revision.retired)}: orbit now supplies its own")
    if revision.added:
        notes.append(f"added to {paths.tilde(path)}: {', '.join(revision.added)}")
    return notes
