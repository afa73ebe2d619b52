import json
import re
import sys
from pathlib import Path

from lab.agents import start_agent
from lab.sandbox import ORBIT, REPOSITORY
from orbit.agents import AGENTS
from orbit.agents.contract.health import health


def examine(sandbox, **options):
    done = sandbox.orbit("doctor", "--json", check=False, **options)
    report = json.loads(done.stdout)
    assert done.returncode == (report["status"] == "fail")
    assert all(check["remedy"] for check in report["checks"] if check["status"] != "ok")
    return report["status"], {check["name"]: check for check in report["checks"]}


def script(path: Path, body: str) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def test_a_healthy_machine_reports_each_real_cli_and_the_signal_in_use(lab):
    start_agent(lab, "claude", lab.project())

    status, checks = examine(lab)

    assert status == "ok", checks
    pins = (REPOSITORY / "requirements/agents.txt").read_text().split()
    for agent in AGENTS:
        assert any(pin.endswith(f"@{health(agent).TESTED_VERSION}") for pin in pins)
        assert checks[agent]["detail"].startswith(f"{health(agent).TESTED_VERSION}, ")
    assert "live now: 1 by status file" in checks["claude state"]["detail"]
    assert "no shared server" in checks["codex state"]["detail"]


def test_each_fault_comes_with_its_remedy(sandbox):
    programs = sandbox.root / "bin"
    script(programs / "tmux", "echo tmux 2.9a")
    script(programs / "codex", "exit 3")
    (sandbox.home / ".profile").write_text(
        f"echo Welcome to 6.1.0; PATH={programs}; claude() {{ echo 1.0.3; }}"
    )
    (sandbox.home / ".claude/projects").mkdir(parents=True)
    (sandbox.home / "file").touch()
    sandbox.write_config('icons = "big"')
    environment = {"PATH": str(programs), "XDG_CACHE_HOME": str(sandbox.home / "file")}

    status, checks = examine(sandbox, env=environment)

    assert status == "fail"
    faults = {name: check["status"] for name, check in checks.items() if check["status"] != "ok"}
    assert faults == {
        **dict.fromkeys(("config", "tmux", "codex"), "fail"),
        **dict.fromkeys(("git", "claude state", "index"), "warn"),
    }
    assert checks["claude"]["detail"].startswith("1.0.3, through the login shell; orbit is tested")
    assert checks["copilot"]["detail"] == "not installed"
    terminal = sandbox.terminal(ORBIT, "doctor", env=environment, size=(80, 50))
    screen = terminal.wait_for("→ install it with", "logos")
    assert re.search(r"(?m)^ {16,}\w", screen), "a long line goes on in its own column"


def test_misspelt_names_in_the_config_are_warnings(sandbox):
    (sandbox.home / ".profile").write_text("PATH=/usr/bin:/bin")
    sandbox.write_config("[summary.cladue]\nmax_input_chars = 5\n")

    _, checks = examine(sandbox, env={"PATH": str(Path(sys.executable).parent)})

    assert checks["config"]["status"] == "warn"
    assert checks["config"]["remedy"] == "did you mean claude?"
