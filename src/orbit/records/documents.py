"""Small JSON documents in the state folder: versioned, private, and written whole."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from orbit.errors import OrbitError
from orbit.files import locked, open_regular, write_atomic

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


def encoded(version: int, document: Document) -> bytes:
    return json.dumps({"version": version, **document}, indent=1).encode()


def write(path: str, version: int, document: Document) -> None:
    try:
        write_atomic(path, encoded(version, document))
    except OSError as error:
        raise OrbitError(f"cannot write {path}: {error.strerror}") from None


@contextmanager
def editing(path: str, version: int) -> Iterator[Document]:
    """Change a document in place, while other orbits wait their turn."""
    with turn_at(path):
        document = read(path, version)
        yield document
        write(path, version, document)


@contextmanager
def turn_at(path: str) -> Iterator[None]:
    """Keep other orbits that ask for `path` waiting."""
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(f"{path}.lock"))
        except OSError as error:
            raise OrbitError(f"cannot write {path}: {error.strerror}") from None
        yield
