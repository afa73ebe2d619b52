"""Real Claude, Codex and Copilot agents go from specs to merged branches."""

import json
from pathlib import Path

from lab.agents import MANNERS
from lab.sandbox import ORBIT
from lab.waiting import eventually
from lab.waves import Wave

TOOL_PREFIX = {"claude": "mcp__orbit__", "codex": "mcp__orbit.", "copilot": "orbit-"}
AGENT_CONFIGS = (
    ".claude.json",
    ".claude/settings*",
    ".codex/*.toml",
    ".copilot/*config*",
    ".copilot/settings*",
)


class Story(Wave):
    """Each agent's spec, branch and id are named after its CLI."""

    def member(self, cli):
        return self.agents()[f"spec/{cli}"]

    def log(self, kind, agent):
        entries = json.loads(self.sweep("events", "0", "0"))["entries"]
        wanted = (f"agent.{kind}", agent)
        found = (entry["message"] for entry in entries)
        return json.dumps([one for one in found if (one["type"], one.get("agent_id")) == wanted])

    def wait_for(self, kind, agent, text):
        eventually(lambda: text in self.log(kind, agent), 120, self.screens, interval=0.5)

    def call(self, cli, tool, **arguments):
        prompt = f"TOOL: {TOOL_PREFIX[cli]}{tool} {json.dumps(arguments)}"
        self.sandbox.orbit("send", self.member(cli)["cli_session_id"], prompt)

    def approve(self, cli):
        """As the user does: orbit never answers a prompt."""
        pane, manner = self.member(cli)["pane"], MANNERS[cli]

        def answered():
            if manner.asks_permission in self.tmux("capture-pane", "-pt", pane):
                self.tmux("send-keys", "-t", pane, manner.approve)
            return "committed" in self.log("artifact", f"spec-{cli}")

        eventually(answered, 120, self.screens, interval=1)

    def drive(self):
        words = ("start", "--from-all-specs", "--specs-format", "markdown", "--unattended")
        loop = self.sandbox.terminal(ORBIT, "wave", *words, cwd=self.repo, size=(200, 50))
        loop.wait_for("Driving paw-api", timeout=180)
        return loop


def test_three_real_agents_go_from_specs_through_a_crash_to_merged_branches(lab):
    wave = Story(lab, lab.project())
    for cli in TOOL_PREFIX:
        wave.commit(f"specs/{cli}.md", f"---\npaw_status: pending\npaw_cli: {cli}\n---\nWrite.\n")

    wave.drive()
    wave.wait_until_idle(3)
    assert "already driving" in wave.refused("start", "--unattended")
    assert "Drive loop: running" in (wave.repo / ".git-paw/AGENTS.local.md").read_text()
    assert wave.log("status", "supervisor") == "[]"
    sessions = {cli: wave.member(cli)["cli_session_id"] for cli in TOOL_PREFIX}

    # Two agents claim one file, and the third asks a question. No tool call needs approval.
    wave.call("claude", "publish_intent", summary="Add routes", files=["routes.py"])
    wave.call("codex", "publish_intent", summary="Rename routes", files=["routes.py"])
    wave.call("copilot", "publish_question", question="Which licence?")
    wave.wait_for("question", "spec-copilot", "Which licence?")
    for cli, other in (("claude", "spec-codex"), ("codex", "spec-claude")):
        wave.wait_for("feedback", f"spec-{cli}", other)
        # The first to claim has the warning typed in, and the second gets it from the tool.
        show = ("show", sessions[cli], "--tools")
        eventually(lambda show=show: "forward conflict on routes.py" in lab.orbit(*show).stdout)
    wave.sweep("answer", "spec-copilot", "Use the MIT licence")
    eventually(lambda: "MIT licence" in lab.orbit("show", sessions["copilot"]).stdout)
    wave.wait_until_idle(3)
    assert "stuck-on-prompt" not in wave.sweep("events", "0", "0")

    # An agent that has exited comes back to its conversation, and all three do after a crash.
    pane = wave.member("claude")["pane"]
    wave.tmux("send-keys", "-t", pane, "/exit", "Enter")
    eventually(lambda: not wave.member("claude")["running"], explain=wave.screens, interval=0.5)
    wave.run("add", "spec/claude")
    assert wave.member("claude")["cli_session_id"] == sessions["claude"]
    wave.crash()
    loop = wave.drive()
    wave.wait_until_idle(3)
    assert {row["agent"]: row["id"] for row in lab.rows()} == sessions
    for cli in TOOL_PREFIX:
        wave.call(cli, "publish_status", message="back again")
    for cli in TOOL_PREFIX:
        wave.wait_for("status", f"spec-{cli}", "back again")
    wave.wait_until_idle(3)

    # Anything else still needs the user, who hears of it from the loop.
    wave.sweep("status-publish", "--phase", "watching", "--cli", "claude", "Here")
    for cli in TOOL_PREFIX:
        command = f"touch {cli}.txt && git add {cli}.txt && git commit -qm {cli}"
        lab.orbit("send", sessions[cli], f"RUN: {command}")
    for cli in TOOL_PREFIX:
        loop.wait_for(f"permission: spec-{cli} waits for approval", f"touch {cli}.txt")
        eventually(lambda cli=cli: wave.member(cli)["phase"] == "stuck-on-prompt")
        wave.approve(cli)
    wave.wait_until_idle(3)

    for cli in TOOL_PREFIX:
        wave.sweep("verified", f"spec-{cli}", "Checked")
    wave.git("merge", "--no-edit", "spec/claude", "spec/codex")
    assert loop.exit_code is None
    wave.git("merge", "--no-edit", "spec/copilot")
    summary = loop.wait_for("Outcome: completed", "Log: ")
    assert summary.count("verified  merged") == 3

    trees = [Path(agent["worktree_path"]) for agent in wave.agents().values()]
    assert wave.run("purge", "--force").stdout == "Purged paw-api\n"
    assert not any(tree.exists() for tree in trees)
    assert wave.git("branch", "--format=%(refname:short)") == "main"
    assert wave.git("status", "--porcelain", "--ignored") == ""
    configs = "".join(path.read_text() for name in AGENT_CONFIGS for path in lab.home.glob(name))
    assert "mock-model" in configs
    assert not any(trace in configs for trace in ("orbit.cli.wave", "publish_", "mcp_servers"))
    assert {row["state"] for row in lab.rows()} == {"idle"}
