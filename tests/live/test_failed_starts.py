"""An agent that does not come up costs the user nothing."""

import json

from lab import records, standin
from orbit.records import launches
from orbit.tmux import panes

SIZE = (200, 30)
MISSING = '[agents.claude]\ncommand = ["no-such-program"]\n'


def checkouts(sandbox, repo):
    branches = sandbox.run("git", "branch", "--format=%(refname:short)", cwd=repo).stdout.split()
    return sorted(path.name for path in repo.parent.iterdir()), branches


def test_the_composers_prompt_comes_back_and_its_worktree_goes(sandbox):
    repo = sandbox.project()
    sandbox.write_config(MISSING + MISSING.replace("claude", "codex"))
    dashboard = sandbox.dashboard(size=SIZE, cwd=repo)

    dashboard.type("Nmy careful prompt\t\t\t \r")
    dashboard.wait_for("N has your prompt: your shell cannot find claude")
    assert (checkouts(sandbox, repo), panes.list_panes()) == ((["api"], ["main"]), [])

    # One that cannot be typed goes as an argument, and is kept all the same.
    dashboard.press("N")
    dashboard.wait_for("NEW SESSION", "my careful prompt")
    dashboard.type("\x15@codex /review it all\r")
    dashboard.wait_for("N has your prompt", "○ shell")
    dashboard.close()
    dashboard = sandbox.dashboard(size=SIZE)
    dashboard.press("N")
    dashboard.wait_for("NEW SESSION", "/review it all", "Starts Codex", "~/work/api")


def test_a_worktree_is_undone_if_its_agent_never_ran_and_named_otherwise(sandbox):
    repo = sandbox.project()

    def fail_with(script):
        sandbox.write_config(f"[agents.claude]\ncommand = {json.dumps(['sh', '-c', script])}\n")
        done = sandbox.orbit("new", "claude", "--worktree", "--detach", cwd=repo, check=False)
        assert done.returncode == 1
        return done.stderr

    assert "worktree" not in fail_with("no-such-program")
    assert (checkouts(sandbox, repo), panes.list_panes()) == ((["api"], ["main"]), [])

    assert "stays at ~/work/api-session\n" in fail_with("touch work; exit 127")
    assert (repo.parent / "api-session/work").exists()
    assert "stays at ~/work/api-session-2\n" in fail_with("exit 3")


def test_a_session_that_fails_to_be_restored_stays_on_offer_with_its_options(sandbox):
    sandbox.write_config(standin.config())
    session = records.session(sandbox.home, "Mend the queue", sandbox.home).stem
    sandbox.orbit("resume", session, "--detach")
    # A launch whose server is gone is what a power cut leaves.
    (record,) = launches.load_all()
    sandbox.orbit("kill", session)
    launches.save(record._replace(server="gone", args=["--model", "opus"]))

    sandbox.write_config(MISSING)
    failed = sandbox.orbit("restore", check=False)
    assert (failed.returncode, "cannot find claude" in failed.stderr) == (1, True)
    dashboard = sandbox.dashboard(size=SIZE)
    dashboard.wait_for("R restores")
    dashboard.press("R", "y")
    assert "Restored" not in dashboard.wait_for("1 failed", "cannot find claude")
    assert panes.list_panes() == []

    sandbox.write_config(standin.config())
    assert [row["id"] for row in json.loads(sandbox.orbit("restore", "--json").stdout)] == [session]
    assert [each.args for each in launches.load_all()] == [["--model", "opus"]]
