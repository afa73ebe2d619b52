import json
import time
from urllib.request import urlopen

import psutil

from lab.recording import Recording
from lab.waiting import eventually
from lab.waves import add_stand_in
from orbit.ui.sessions.features.updates import STILL_FOR
from orbit.update import news


def test_the_dashboard_updates_twice_in_one_process_and_never_while_the_user_types(lab, upstream):
    upstream.install_with_waves()
    orbit, checked = lab.home / ".local/bin/orbit", lab.home / ".cache/orbit/update.json"
    upstream.release("0.2.0")
    gate, project = lab.root / "gate", lab.project()
    settings = json.loads((lab.home / ".claude/settings.json").read_text())
    settings["permissions"]["allow"] = ["Bash"]
    (lab.home / ".claude/settings.json").write_text(json.dumps(settings))
    task = f"@claude RUN: until [ -e {gate} ]; do sleep 0.2; done"
    running = lab.run(orbit, "dispatch", task, "--dir", project).stdout.strip()
    add_stand_in(lab)
    lab.run(orbit, "wave", "start", "--detach", "--branches", "feat/a", cwd=project)

    recording = Recording(lab, orbit)
    dashboard = recording.terminal
    dashboard.wait_for("SESSIONS")

    def news():
        return "\n".join(part for part in recording.text().split("\x1b") if "updat" in part)

    process = psutil.Process(dashboard.pid)
    dashboard.type("/typing")

    receipt = lab.home / ".local/share/uv/tools/orbit-agents/uv-receipt.toml"
    eventually(lambda: "v0.2.0" in receipt.read_text(), 180)
    # This waits for the update that is under way.
    assert "0.2.0 is up to date" in lab.run(orbit, "update").stdout
    # Long enough for it to have restarted, if it were going to.
    time.sleep(STILL_FOR + 1)
    upstream.release("0.3.0")
    checked.unlink()
    assert "ORBIT_UPDATED_FROM" not in process.environ()

    dashboard.press("Escape")
    eventually(lambda: process.environ().get("ORBIT_UPDATED_FROM") == "0.1.0")
    eventually(lambda: "this is orbit 0.3.0, updated from 0.2.0" in news(), 120, news)
    assert "updating orbit 0.2.0 to 0.3.0 with uv tool" in news()

    assert process.is_running()
    gate.touch()
    assert lab.run(orbit, "wait", running, "--timeout", "60").returncode == 0
    lab.run(".git-paw/scripts/broker.sh", "status", "still here", cwd=f"{project}-feat-a")
    wave = json.loads(lab.run(orbit, "wave", "status", "--json", cwd=project).stdout)
    assert (wave["status"], wave["broker"]) == ("active", "running")
    with urlopen(f"{wave['broker_url']}/log") as log:
        assert b"still here" in log.read()
    dashboard.press("q")
    eventually(lambda: dashboard.exit_code == 0, explain=dashboard.screen)


def test_a_dashboard_restarts_when_another_orbit_updates_its_copy(sandbox):
    script = sandbox.root / "new-orbit"
    script.write_text('#!/bin/sh\necho "restarted with $*"; exec cat\n')
    script.chmod(0o755)
    dashboard = sandbox.dashboard("--no-update")

    def has_restarted():
        news.announce(news.Installed("9.0.0", str(script)))
        return "restarted with --no-update" in dashboard.screen()

    eventually(has_restarted, explain=dashboard.screen, interval=0.2)


def test_news_of_an_earlier_update_or_of_another_copy_is_not_heard(monkeypatch):
    installed = news.Installed("9.0.0", "/opt/orbit")
    news.announce(installed)
    listener = news.Listener()
    assert listener.heard() is None

    news.announce(installed._replace(release="10.0.0"))
    assert listener.heard().release == "10.0.0"
    monkeypatch.setattr(news.sys, "prefix", "/another/environment")
    assert listener.heard() is None


def test_each_switch_keeps_the_dashboard_from_looking(sandbox):
    del sandbox.env["ORBIT_NO_UPDATE"]
    off_in_file = sandbox.root / "settings/orbit/config.toml"
    off_in_file.parent.mkdir(parents=True)
    off_in_file.write_text("[update]\nauto = false\n")

    def start(name, *flags, **variables):
        sandbox.dashboard(*flags, env=variables | {"XDG_CACHE_HOME": str(sandbox.root / name)})

    start("flag", "--no-update")
    start("variable", ORBIT_NO_UPDATE="1")
    start("file", XDG_CONFIG_HOME=str(sandbox.root / "settings"))
    start("default")

    looked = eventually(lambda: list(sandbox.root.glob("*/orbit/update.json")))
    assert looked == [sandbox.root / "default/orbit/update.json"]
