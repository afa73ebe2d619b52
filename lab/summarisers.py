"""A summary command of a user's own, which keeps each question and answers when it is let."""

import json
from pathlib import Path

from lab.sandbox import Sandbox

_SCRIPT = """\
question=$(mktemp "$0/running.XXXXXX")
cat > "$question"
while [ -e "$0/hold" ]; do sleep 0.05; done
mv "$question" "$0/asked.$$"
[ -e "$0/fail" ] && { echo "out of credit" >&2; exit 1; }
echo "Gist number $(ls "$0" | grep -c ^asked)."
"""


class Summariser:
    def __init__(self, sandbox: Sandbox, settings: str = "") -> None:
        self.folder = sandbox.root / "summariser"
        self.folder.mkdir()
        # While these files exist, it waits or fails.
        self.hold, self.fail = self.folder / "hold", self.folder / "fail"
        command = json.dumps(["sh", "-c", _SCRIPT, str(self.folder)])
        sandbox.write_config(f"[summary]\n{settings}\n[summary.claude]\ncommand = {command}\n")

    def running(self) -> list[Path]:
        return list(self.folder.glob("running.*"))

    def questions(self) -> list[str]:
        files = sorted(self.folder.glob("asked.*"), key=lambda file: file.stat().st_mtime_ns)
        return [file.read_text() for file in files]
