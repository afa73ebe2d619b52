"""The dashboard in a throwaway home, with some history and three real agents on mock models:
one blocked, one working and one finished."""

import argparse
import subprocess
import time
from pathlib import Path

from lab import mock_openai, records
from lab.agents import start_agent
from lab.panes import agent_in_orbit
from lab.sandbox import ORBIT, Sandbox
from lab.waiting import eventually

# Project, branch, hours ago, turns, first prompt, last reply.
HISTORY = (
    ("work/api-gateway", "main", 3, 31, "Trace the slow login endpoint",
     "Each login read the whole `sessions` table. With an index on `user_id` it is one lookup."),
    ("services/billing", "fix/proration", 7, 14, "Fix proration on plan downgrades",
     "The credit was counted from the start of the month. It now starts at the downgrade."),
    ("work/docs-site", "search", 26, 7, "Add search to the docs site",
     "The index is built with the site, and `/` opens the search box."),
    ("src/widgets", "main", 50, 52, "Port the date picker to the new tokens",
     "Every colour and spacing is a token now. The range picker is still to do."),
    ("infra/terraform", "main", 75, 3, "Explain the staging drift",
     "The queue's retention was raised by hand. Applying the plan would lower it again."),
    ("services/billing", "main", 140, 19, "Write tests for invoice rounding",
     "The new tests cover half cents, negative lines and currencies with no minor unit."),
    ("work/api-gateway", "limits", 260, 11, "Rate limit by API key",
     "Each key has a token bucket. A refused request gets 429 and `Retry-After`."),
    ("src/widgets", "main", 1100, 2, "Upgrade the bundler",
     "It builds with the new version. Two plugins were no longer needed."),
)  # fmt: skip


def write_history(sandbox: Sandbox) -> None:
    for project, branch, hours, turns, task, outcome in HISTORY:
        cwd, lines = sandbox.project(project), []
        for turn in range(turns):
            at = time.time() - hours * 3600 - (turns - turn) * 60
            said = outcome if turn == turns - 1 else f"Step {turn + 1} is done."
            lines += [
                records.prompt("Go on" if turn else task, cwd, at, gitBranch=branch),
                # The context grows with each turn.
                records.reply(said, 28_400 + 2_700 * turn, cwd, at, gitBranch=branch),
            ]
        records.save(sandbox.home, *lines, slug=str(cwd).replace("/", "-"))


def start_agents(sandbox: Sandbox) -> None:
    """Claude runs in orbit's tmux server, and the others in terminals of their own."""
    mock_openai.TITLE = "Make the tooltip keyboard-accessible"
    started = sandbox.orbit("new", "claude", "--detach", cwd=sandbox.home / "work/api-gateway")
    blocked = agent_in_orbit(sandbox, started.stdout.strip())
    working = start_agent(sandbox, "codex", sandbox.home / "src/widgets")
    finished = start_agent(sandbox, "copilot", sandbox.home / "services/billing")
    blocked.say("Split the users table\nRUN: alembic upgrade head")
    working.say("Make the tooltip keyboard-accessible\nSLOW: 3600")
    finished.say("Fix the rounding of refunds in yen")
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
