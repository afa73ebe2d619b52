"""The end of a printed inbox."""

import sys

from orbit.wave.broker.paging import Page


def print_cursor(page: Page) -> None:
    print(f"last_seq: {page.last_seq}", flush=True)
    if page.more:
        # Not on standard output, whose last line is the cursor.
        print(f"there is more; read again from {page.last_seq}", file=sys.stderr)
