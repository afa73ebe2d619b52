"""The dashboard in a throwaway home, with some history and three real agents on mock models:
one blocked, one working and one finished."""

import argparse
import subprocess
from pathlib import Path

from lab import mock_openai, records
from lab.agents import start_agent
from lab.panes import agent_in_orbit
from lab.sandbox import ORBIT, Sandbox
from lab.waiting import eventually

# Project, branch, hours ago, tokens, title.
HISTORY = (
    ("work/api-gateway", "main", 3, 2_410_000, "Trace the slow login endpoint"),
    ("services/billing", "fix/proration", 7, 884_000, "Fix proration on plan downgrades"),
    ("work/docs-site", "search", 26, 312_000, "Add search to the docs site"),
    ("src/widgets", "main", 50, 5_120_000, "Port the date picker to the new tokens"),
    ("infra/terraform", "main", 75, 96_000, "Explain the staging drift"),
    ("services/billing", "main", 140, 1_270_000, "Write tests for invoice rounding"),
    ("work/api-gateway", "limits", 260, 640_000, "Rate limit by API key"),
    ("src/widgets", "main", 1100, 58_000, "Upgrade the bundler"),
)


def write_history(sandbox: Sandbox) -> None:
    for project, branch, hours, tokens, title in HISTORY:
        cwd = sandbox.project(project)
        records.session(sandbox.home, title, cwd, hours, tokens, gitBranch=branch)


def start_agents(sandbox: Sandbox) -> None:
    """Claude runs in orbit's tmux server, and the others in terminals of their own."""
    mock_openai.TITLE = "Make the tooltip keyboard-accessible"
    started = sandbox.orbit("new", "claude", "--detach", cwd=sandbox.home / "work/api-gateway")
    blocked = agent_in_orbit(sandbox, started.stdout.strip())
    working = start_agent(sandbox, "codex", sandbox.home / "src/widgets")
    finished = start_agent(sandbox, "copilot", sandbox.home / "services/billing")
    blocked.say("Split the users table\nRUN: alembic upgrade head")
    working.say("Make the tooltip keyboard-accessible\nSLOW: 3600")
    finished.say(
        "Find out why refunds in yen are off by one, and fix it\nSAY: They were rounded twice."
    )
    wanted = {"needs attention", "working", "finished"}
    eventually(
        lambda: wanted <= {row["state"] for row in sandbox.rows() if row["last_prompt"]},
        explain=sandbox.rows,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--screenshot", type=Path, help="save the screen as SVG, and exit")
    screenshot = parser.parse_args().screenshot
    with Sandbox() as sandbox:
        print("Starting three agents on mock models…", flush=True)
        sandbox.start_models()
        write_history(sandbox)
        start_agents(sandbox)
        if screenshot:
            dashboard = sandbox.dashboard(size=(130, 32), env={"ORBIT_THEME": "dark"})
            dashboard.wait_for("alembic upgrade", "working", "finished", "Do you want to")
            dashboard.screenshot(screenshot)
        else:
            subprocess.run([ORBIT], env=sandbox.env, cwd=sandbox.home)


if __name__ == "__main__":
    main()
