import pytest

from orbit.config.load import load_config
from orbit.config.settings import Config, Update
from orbit.errors import OrbitError


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            'sort = "size"',
            'sort is \'size\', but must be one of "age", "tokens", "project", "agent"',
        ),
        ('notify = "yes"', "notify is 'yes', but must be true or false"),
        ("recent_days = -1", "recent_days is -1, but must be a whole number, 0 or more"),
        ("recent_days = true", "recent_days is True, but must be a whole number"),
        ('[dispatch]\ntimeout = "soon"', "dispatch.timeout is 'soon', but must be a duration"),
        ("[summary.codex]\ncommand = [1]", "summary.codex.command is [1], but must be a list"),
        ("update = 3", "update is 3, but must be a table"),
        ("sort = ", "is not valid TOML"),
    ],
)
def test_a_bad_value_names_the_file_the_key_and_what_is_allowed(sandbox, text, said):
    path = sandbox.write_config(text)
    done = sandbox.orbit("--list", check=False)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert str(path) in done.stderr
    assert said in done.stderr
    assert path.read_text() == text


def test_a_file_saved_on_windows_reads_the_same(sandbox):
    text = '\ufeffsort = "tokens"\r\n[dispatch]\r\ntimeout = "1h30m"\r\n'
    sandbox.write_config("").write_bytes(text.encode())
    config, warnings = load_config()
    assert (config.sort, config.dispatch.timeout, warnings) == ("tokens", 5400, [])


def test_the_environment_outranks_the_file(sandbox, monkeypatch):
    sandbox.write_config('icons = "logo"\nspawn_delay = "5s"')
    monkeypatch.setenv("ORBIT_ICONS", "text")
    monkeypatch.setenv("ORBIT_SPAWN_DELAY", "250ms")
    assert load_config()[0] == Config(icons="text", spawn_delay=0.25, update=Update(auto=False))

    monkeypatch.setenv("ORBIT_TAB_DELAY", "later")
    with pytest.raises(OrbitError, match="ORBIT_TAB_DELAY: tab_delay is 'later'"):
        load_config()


def test_an_edit_or_a_damaged_cache_never_gives_stale_settings(sandbox):
    for days in (7, 7, 9):
        sandbox.write_config(f"recent_days = {days}")
        assert load_config()[0].recent_days == days
    (sandbox.home / ".cache/orbit/config").write_bytes(b"junk")
    assert load_config()[0].recent_days == 9
