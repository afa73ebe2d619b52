"""The tools of the orchestrator, offered in the main working tree only."""

import subprocess

from orbit.errors import OrbitError
from orbit.records.rosters import Json
from orbit.wave.kit.files import wave_command
from orbit.wave.mcp.coordination import PUBLISHED
from orbit.wave.talk import verdicts
from orbit.wave.talk.caller import orchestrator


class Verdicts:
    def __init__(self, directory: str) -> None:
        self._directory = directory

    def publish_status(
        self, message: str, phase: str | None = None, cli: str | None = None
    ) -> Json:
        """Say what you are doing. `phase` labels your row: watching, answering, merging."""
        verdicts.status(orchestrator(self._directory), message, phase, cli)
        return PUBLISHED

    def publish_answer(self, agent: str, answer: str, re: str | None = None) -> Json:
        """Answer an agent's question. It is typed into the agent's pane once that is idle."""
        verdicts.answer(orchestrator(self._directory), agent, answer, re)
        return PUBLISHED

    def publish_verified(self, agent: str, message: str | None = None) -> Json:
        """Pass an agent's work, after you have checked it against every gate."""
        verdicts.verify(orchestrator(self._directory), agent, message)
        return PUBLISHED

    def publish_feedback(self, agent: str, errors: list[str], gate: str | None = None) -> Json:
        """Send an agent back to put things right. `gate` names the check that failed."""
        verdicts.correct(orchestrator(self._directory), agent, errors, gate)
        return PUBLISHED

    def publish_advanced_main(self, branch: str, summary: str | None = None) -> Json:
        """Tell every agent that you have merged a branch into the checked-out one."""
        warning = verdicts.announce_merge(orchestrator(self._directory), branch, summary)
        return PUBLISHED | ({"warnings": [warning]} if warning else {})


class Lifecycle:
    """Each runs the command of the same name, which has no terminal and so asks nothing."""

    def __init__(self, directory: str) -> None:
        self._directory = directory

    def _run(self, *words: str) -> Json:
        done = subprocess.run(
            wave_command(*words),
            cwd=self._directory,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )
        if done.returncode:
            raise OrbitError(done.stdout.strip())
        return {"output": done.stdout.strip()}

    def start_session(
        self,
        branches: list[str] | None = None,
        specs: list[str] | None = None,
        from_all_specs: bool = False,
        specs_format: str | None = None,
        preset: str | None = None,
        cli: str | None = None,
        supervisor: bool = True,
    ) -> Json:
        """Start a wave with an agent for each branch or spec; with none, bring the saved one back.
        It returns once every agent is up."""
        options = {
            "branches": ",".join(branches or ()),
            "specs": ",".join(specs or ()),
            "specs-format": specs_format,
            "preset": preset,
            "cli": cli,
        }
        flags = [f"--{name}={value}" for name, value in options.items() if value]
        flags += ["--from-all-specs"] * from_all_specs
        return self._run(
            "start", "--detach", "--supervisor" if supervisor else "--no-supervisor", *flags
        )

    def pause_session(self) -> Json:
        """Stop the broker host. The agents keep running."""
        return self._run("pause")

    def stop_session(self) -> Json:
        """End every agent. Worktrees, branches and conversations are kept for `start_session`."""
        return self._run("stop")

    def purge_session(self, confirm: bool = False) -> Json:
        """End the wave and remove its worktrees. Uncommitted work is saved to a ref, ignored
        files are moved, and unmerged branches stay. Set `confirm` only on the user's word."""
        if not confirm:
            raise OrbitError("nothing was purged; ask the user, then call again with confirm: true")
        # The user has not seen the ignored files' names.
        return self._run("purge", "--force", "--keep-ignored")
