"""Headless runs of the real CLIs, from the command line."""

import json
import os

import psutil
import pytest

from lab import mock_anthropic
from lab.waiting import eventually

each_agent = pytest.mark.parametrize("agent", ["claude", "codex", "copilot"])

QUESTION = {"id": "a", "header": "Colour", "question": "Which colour?"}
OPTIONS = [{"label": "Red", "description": "r"}, {"label": "Blue", "description": "b"}]
ASK = {
    "claude": "ASK: Which colour?",
    "codex": "TOOL: message_user.request_user_input "
    + json.dumps({"questions": [QUESTION | {"options": OPTIONS}]}),
    "copilot": 'TOOL: ask_user {"message": "Which colour?"}',
}
DELEGATE = {
    "claude": "TASK: RUN: touch delegated",
    "codex": 'TOOL: multi_agent_v1.spawn_agent {"message": "RUN: touch delegated"}',
    "copilot": 'TOOL: task {"name": "x", "description": "d", "agent_type": "general-purpose", '
    '"mode": "background", "prompt": "RUN: touch delegated"}',
}


@pytest.fixture(autouse=True)
def project(lab):
    return lab.project()


def dispatch(lab, task, *flags, **options):
    return lab.orbit("dispatch", task, *flags, cwd=lab.home / "work/api", **options).stdout.strip()


def outcome(lab, session):
    done = lab.orbit("wait", session, "--json", "--timeout", "100", check=False)
    return done.returncode, json.loads(done.stdout)


def set_codex(lab, old, new):
    config = lab.home / ".codex/config.toml"
    config.write_text(config.read_text().replace(old, new))


def running(lab, word):
    """The sandbox's processes that have `word` as an argument."""
    found = []
    for process in lab.processes():
        try:
            found += [process] if word in process.cmdline() else []
        except psutil.Error:
            continue
    return found


@each_agent
def test_a_run_finishes_is_followed_up_stops_for_approval_and_is_taken_over(lab, agent):
    task = "SAY: all done\n$(touch injected) `touch injected` ; 'é' #{pane_id}"
    session = dispatch(lab, "-", stdin=f"\ufeff@{agent} {task}\r\n")
    code, row = outcome(lab, session)
    assert (code, row["state"], row["running"], row["agent"]) == (0, "finished", False, agent)
    assert (row["dispatch"]["status"], row["last_reply"]) == ("finished", "all done")
    assert row["last_prompt"] == task

    assert dispatch(lab, "RUN: touch 'needs approval'", "--session", session[:18]) == session
    code, row = outcome(lab, session)
    assert (code, row["state"], row["reason"]) == (3, "needs attention", "permission")
    assert row["waiting_for"] == row["dispatch"]["pending"] == "touch 'needs approval'"
    assert [each["id"] for each in lab.rows()] == [session]
    log = (lab.home / f".local/state/orbit/dispatch/{session}.log").read_text()
    assert log.count("all done") == 2 and "stopped to ask you: touch 'needs approval'" in log

    lab.orbit("resume", session, "--detach")
    refused = lab.orbit("dispatch", "SAY: again", "--session", session, check=False)
    assert refused.returncode == 1 and "is live in orbit" in refused.stderr
    lab.orbit("send", session, "SAY: taken over")
    code, after = outcome(lab, session)
    assert (code, after["last_reply"], after["path"]) == (0, "taken over", row["path"])
    assert "dispatch" not in after
    assert os.listdir(lab.home / "work/api") == [".git"]


@each_agent
def test_a_question_a_subagents_request_and_an_api_error_each_need_attention(lab, agent):
    set_codex(lab, "[features]", "[features]\ndefault_mode_request_user_input = true")
    tasks = ASK[agent], DELEGATE[agent], "FAIL: 400"
    sessions = [dispatch(lab, f"@{agent} {task}") for task in tasks]
    done = lab.orbit("wait", *sessions, "--json", check=False)
    asked, delegated, failed = map(json.loads, done.stdout.splitlines())

    assert done.returncode == 3
    assert (asked["reason"], asked["waiting_for"]) == ("question", "Which colour?")
    assert (delegated["reason"], delegated["waiting_for"]) == ("permission", "touch delegated")
    assert not (lab.home / "work/api/delegated").exists()
    assert (failed["state"], failed["dispatch"]["status"]) == ("needs attention", "failed")
    assert "scripted" in failed["dispatch"]["error"].lower()
    assert not failed["dispatch"]["error"].startswith("{")
    assert lab.orbit("status").stdout == "▲ 3\n"

    lab.orbit("kill", sessions[0])
    states = {row["id"]: row["state"] for row in lab.rows()}
    assert states == dict(zip(sessions, ["idle", *2 * ["needs attention"]], strict=True))


@each_agent
def test_kill_ends_a_run_with_all_that_it_started_and_a_slow_run_times_out(lab, agent):
    (lab.home / "work/api/slow.sh").write_text("(setsid sleep 7001 &)\nsleep 7002\n")
    lab.write_config("[dispatch]\ncopilot_allow_all_tools = true\n")
    (lab.home / ".claude/settings.json").write_text('{"permissions": {"allow": ["Bash"]}}')
    set_codex(lab, '"on-request"', '"never"')
    set_codex(lab, '"workspace-write"', '"danger-full-access"')
    call = 'TOOL: exec_command {"cmd": "sh slow.sh", "yield_time_ms": 30000}'
    session = dispatch(lab, f"@{agent} {call if agent == 'codex' else 'RUN: sh slow.sh'}")
    eventually(lambda: running(lab, "7001") and running(lab, "7002"), explain=lab.rows)
    eventually(lambda: lab.row(session)["dispatch"]["activity"] == "sh slow.sh", explain=lab.rows)
    assert lab.orbit("wait", session, "--timeout", "0", check=False).returncode == 124
    refused = lab.orbit("dispatch", "more", "--session", session, check=False)
    assert refused.returncode == 1 and "still running a task" in refused.stderr

    lab.orbit("kill", session)
    assert not running(lab, "7001") and not running(lab, "7002")
    code, row = outcome(lab, session)
    assert (code, row["state"], row["dispatch"]["status"]) == (1, "idle", "cancelled")

    lab.write_config('[dispatch]\ntimeout = "2s"\n')
    # On a slow machine the time runs out before the agent is up, and `dispatch` says so itself.
    late = lab.orbit("dispatch", "SLOW: 600", "--session", session, check=False)
    said = late.stderr or outcome(lab, session)[1]["waiting_for"]
    assert "timed out after 2 s" in said
    eventually(lambda: not lab.processes(), explain=lab.processes)


def test_claudes_permission_mode_is_the_configured_one(lab):
    write = {"file_path": str(lab.home / "work/api/made.txt"), "content": "x"}
    code, row = outcome(lab, dispatch(lab, f"@claude TOOL: Write {json.dumps(write)}"))
    assert (code, row["waiting_for"]) == (3, f"Write {write['file_path']}")

    lab.write_config('[dispatch]\nclaude_permission_mode = "acceptEdits"\n')
    code, row = outcome(lab, dispatch(lab, f"@claude TOOL: Write {json.dumps(write)}"))
    assert code == 0 and (lab.home / "work/api/made.txt").read_text() == "x"

    lab.write_config('[dispatch]\nclaude_permission_mode = "plan"\n')
    code, row = outcome(lab, dispatch(lab, "@claude TOOL: ExitPlanMode {}"))
    assert (code, row["reason"]) == (3, "plan")

    lab.write_config('[dispatch]\nclaude_permission_mode = "reckless"\n')
    refused = lab.orbit("dispatch", "@claude hello", check=False)
    assert refused.returncode == 1 and "reckless" in refused.stderr
    assert len(lab.rows()) == 3


def test_a_turn_that_a_background_command_starts_can_still_stop_for_approval(lab, monkeypatch):
    scripted = mock_anthropic.script

    def script(request):
        if "task-notification>" not in json.dumps(request["messages"][-2:]):
            return scripted(request)
        return mock_anthropic.Reply("turn", [mock_anthropic.call_for("RUN", "touch woken")])

    monkeypatch.setattr(mock_anthropic, "script", script)
    call = {"command": "sleep 1", "run_in_background": True}
    code, row = outcome(lab, dispatch(lab, f"@claude TOOL: Bash {json.dumps(call)}"))
    assert (code, row["waiting_for"]) == (3, "touch woken")


def test_an_edit_that_codexs_sandbox_forbids_stops_the_run_with_the_files_name(lab, project):
    set_codex(lab, "workspace-write", "read-only")
    patch = "apply_patch <<'END'\n*** Begin Patch\n*** Add File: new\n+x\n*** End Patch\nEND"
    task = f"@codex TOOL: exec_command {json.dumps({'cmd': patch})}"
    code, row = outcome(lab, dispatch(lab, task, env={"LC_ALL": "C"}))
    assert (code, row["waiting_for"]) == (3, f"apply_patch {project}/new")
    assert not (project / "new").exists()


def test_a_question_that_codex_would_not_wait_on_stops_a_run_in_a_fresh_worktree(lab):
    set_codex(lab, "mock-model", "gpt-6-luna")
    task = '@codex TOOL: request_user_input_async {"questions": [{"title": "Which one?"}]}'
    code, row = outcome(lab, dispatch(lab, task, "--worktree"))
    assert (code, row["reason"], row["waiting_for"]) == (3, "question", "Which one?")
    worktrees = lab.run("git", "worktree", "list", cwd=lab.home / "work/api").stdout.splitlines()
    assert worktrees[1].split()[0] == row["cwd"]
