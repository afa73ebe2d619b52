"""Update from a process of its own, which finishes the job even if the dashboard quits.

It reports in JSON lines: `{"doing": text}` any number of times, then an outcome or an error.
"""

import contextlib
import json
import os
import subprocess
import sys
from collections.abc import Iterator

from orbit.errors import OrbitError

Report = dict[str, str]


def reports() -> Iterator[Report]:
    """Start an update, and yield what it says until it ends."""
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as process:
        assert process.stdout
        yield from map(json.loads, process.stdout)
    if process.returncode:
        yield {"error": "the update was cut short; run `orbit update`"}


def _report(report: Report) -> None:
    with contextlib.suppress(BrokenPipeError):
        os.write(1, f"{json.dumps(report)}\n".encode())


def _main() -> None:
    from orbit.update.upgrade import upgrade

    try:
        _report(upgrade(lambda text: _report({"doing": text}))._asdict())
    except (OrbitError, OSError) as error:
        _report({"error": str(error)})


if __name__ == "__main__":
    _main()
