"""Config files as people save them, writes that are killed, and homes that cannot be written."""

import json
import sys

import pytest

from lab.waiting import eventually
from orbit.config.load import load_config
from orbit.config.upkeep import tend
from orbit.errors import OrbitError

# Brings the file up to date again and again, each time killed one system call later.
KILLED_AT_EACH_CALL = """
import itertools, json, os, pathlib, sys
from orbit.config import revise, upkeep

path, before = pathlib.Path(upkeep.config_path()), sys.stdin.read()
for fatal in itertools.count():
    path.write_text(before) if before else path.unlink(missing_ok=True)
    if not (pid := os.fork()):
        calls = itertools.count()
        def watch(frame, event, _):
            writing = frame.f_code.co_name in ("write_atomic", "_extend", "tend")
            if event == "c_call" and writing and next(calls) == fatal:
                os.kill(os.getpid(), 9)
        sys.setprofile(watch)
        upkeep.tend()
        os._exit(0)
    survived = os.waitpid(pid, 0)[1] == 0
    print(json.dumps(path.read_text() if path.exists() else ""), flush=True)
    if survived:
        break
"""


@pytest.mark.parametrize("before", ["", "[summary]\nauto = true # mine\n"], ids=["new", "older"])
def test_a_write_that_is_killed_at_any_point_leaves_the_old_file_or_the_new(sandbox, before):
    path = sandbox.write_config("")

    output = sandbox.run(sys.executable, "-c", KILLED_AT_EACH_CALL, stdin=before).stdout

    *killed, whole = map(json.loads, output.splitlines())
    assert "recent_days" in whole
    assert set(killed) <= {before, whole}
    assert len(killed) > 5
    assert (tend(), path.read_text()) == ([], whole)


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        ("icons = “text”".encode(), "line 1, column 9); replace the left double quotation mark"),
        ('\r\nicons =\xa0"text"'.encode(), "line 2, column 8); replace the no-break space"),
        ('icons = "text"'.encode("utf-16"), "save it as UTF-8"),
        (b'icons = "TEXT"', 'icons is \'TEXT\', but must be one of "auto", "text", "logo"'),
        (b'recent_days = "7"', "recent_days is '7', but must be a whole number"),
        (b"notify = True", "line 1, column 10"),
    ],
)
def test_a_file_that_only_looks_right_is_refused_with_the_cause(sandbox, saved, cause):
    sandbox.write_config("").write_bytes(saved)

    with pytest.raises(OrbitError) as refusal:
        load_config()

    assert cause in str(refusal.value)


def test_a_setting_in_the_wrong_table_is_told_where_it_belongs(sandbox):
    sandbox.write_config('auto = true\n[update]\nicons = "text"\ntimeout = "1h"\nkeys = 1\n')

    assert [warning.partition("unknown key ")[2] for warning in load_config()[1]] == [
        "auto; it belongs under [summary] or [update]",
        "update.icons; it belongs above the first [table]",
        "update.timeout; it belongs under [dispatch]",
        "update.keys",
    ]


def test_with_no_home_to_write_in_the_defaults_hold_and_each_refusal_has_its_remedy(sandbox):
    # Below a file: no permission would keep root out.
    (sandbox.root / "file").touch()
    nowhere = {"HOME": str(sandbox.root / "file/home"), "ORBIT_NO_UPDATE": "0"}

    assert "indexing in memory" in sandbox.orbit("--list", env=nowhere).stderr
    [refusal] = sandbox.orbit("update", env=nowhere, check=False).stderr.splitlines()
    assert refusal.endswith("make it writable, or set XDG_CACHE_HOME")
    dashboard = sandbox.dashboard(env=nowhere)
    dashboard.wait_for("cannot write")
    dashboard.press("q")
    eventually(lambda: dashboard.exit_code == 0, explain=dashboard.screen)
