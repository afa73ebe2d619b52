"""Keep the parsed config beside its text. Importing and running a TOML parser would add a tenth
to the time of every short command."""

import marshal
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from orbit import paths
from orbit.files import open_regular, write_atomic


def remembered(text: bytes, parse: Callable[[bytes], dict[str, Any]]) -> dict[str, Any]:
    path = paths.cache("config")
    with suppress(OSError, EOFError, ValueError, TypeError), open_regular(path) as file:
        known, document = marshal.loads(file.read())
        if known == text:
            return dict(document)
    document = parse(text)
    # A date cannot be marshalled, and a cache may not be writable.
    with suppress(OSError, ValueError):
        write_atomic(path, marshal.dumps((text, document)), sync=False)
    return dict(document)
