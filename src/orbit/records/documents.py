"""Small JSON documents in the state folder: versioned, private, and written whole."""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from orbit.errors import OrbitError
from orbit.files import create_private, open_regular, write_atomic

Document = dict[str, Any]


def read(path: str, version: int) -> Document:
    """The document at `path`, less its version; empty if there is none."""
    try:
        with open_regular(path) as file:
            document = json.load(file)
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise OrbitError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError):
        document = None
    if not isinstance(document, dict) or not isinstance(document.get("version"), int):
        raise OrbitError(f"{path} is damaged; repair it or move it away")
    if document.pop("version") > version:
        raise OrbitError(f"{path} was written by a newer orbit; run `orbit update`")
    return document


def write(path: str, version: int, document: Document) -> None:
    try:
        write_atomic(path, json.dumps({"version": version, **document}, indent=1).encode())
    except OSError as error:
        raise OrbitError(f"cannot write {path}: {error.strerror}") from None


@contextmanager
def editing(path: str, version: int) -> Iterator[Document]:
    """Change a document in place, while other orbits wait their turn."""
    try:
        lock = create_private(f"{path}.lock")
    except OSError as error:
        raise OrbitError(f"cannot write {path}: {error.strerror}") from None
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        document = read(path, version)
        yield document
        write(path, version, document)
    finally:
        os.close(lock)
