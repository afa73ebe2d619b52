import re
import shutil

from lab.recording import Recording
from lab.sandbox import ORBIT, REPOSITORY
from lab.summarisers import Summariser
from lab.waiting import eventually


def test_ghostty_shows_progress_only_while_a_summary_is_being_written(sandbox):
    shutil.copytree(REPOSITORY / "tests/samples/claude/store", sandbox.home / ".claude")
    summariser = Summariser(sandbox)
    summariser.hold.touch()
    config = sandbox.home / ".config/orbit/config.toml"
    config.write_text(f"recent_days = 100000\n{config.read_text()}")
    ghostty = {"TERM_PROGRAM": "ghostty", "TERM_PROGRAM_VERSION": "1.2.0"}
    recording = Recording(sandbox, ORBIT, env=ghostty)

    def states():
        return re.findall(r"\x1b\]9;4;(\d)", recording.text())

    recording.terminal.wait_for("work/")
    assert states() == []
    recording.terminal.press("s")
    assert "0" not in eventually(states)
    summariser.hold.unlink()
    eventually(lambda: states()[-1] == "0")
