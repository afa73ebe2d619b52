"""Keep orbit's files out of `git status` without touching a tracked file."""

import os

from orbit.git.layout import Checkout


def exclude(checkout: Checkout, patterns: list[str]) -> None:
    """Add patterns to `info/exclude`, which all the repository's working trees share."""
    path = os.path.join(checkout.common_dir, "info", "exclude")
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "a+b") as file:
        file.seek(0)
        text = file.read()
        missing = [line for line in map(os.fsencode, patterns) if line not in text.splitlines()]
        if missing:
            opening = b"\n" if text and not text.endswith(b"\n") else b""
            file.write(opening + b"\n".join(missing) + b"\n")
