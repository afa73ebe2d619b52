"""The tools of every agent in a wave. A tool's docstring is what the model reads."""

import asyncio
import time
from collections import Counter
from typing import Annotated

from pydantic import Field

from orbit.git.layout import checkout_around
from orbit.records import waves
from orbit.records.rosters import Json
from orbit.wave.broker import messages, notebook, protocol, views
from orbit.wave.broker.publish import open_journal
from orbit.wave.talk import caller

Cursor = Annotated[int, Field(ge=0, le=2**53)]
PUBLISHED: Json = {"published": True}


class Reading:
    """With no wave, or one without a broker, each of these answers with nothing."""

    def __init__(self, directory: str) -> None:
        self._directory = directory

    def _receipt(self) -> waves.Receipt | None:
        place = waves.find(self._directory)
        return place.receipt if place else None

    def _view(self) -> Json:
        receipt, now = self._receipt(), time.time()
        if not receipt or not receipt.broker_port:
            return {"agents": [], "wave": None, "intents": [], "conflicts": []}
        with open_journal(receipt) as journal:
            state = journal.read()
            found = {"intents": views.intents(state, now), "conflicts": views.conflicts(state, now)}
            return views.status(journal, now) | found

    def get_intents(self) -> Json:
        """The files that each agent has claimed and not let lapse."""
        return {"intents": self._view()["intents"]}

    def get_intent(self, branch_id: str) -> Json:
        """The files that one agent has claimed, or null. Name it by its id or its branch."""
        receipt = self._receipt()
        member = receipt.member(branch_id) if receipt else None
        name = member.agent_id if member else branch_id
        intents = self._view()["intents"]
        return {"intent": next((one for one in intents if one["branch_id"] == name), None)}

    def get_conflicts(self) -> Json:
        """Where agents are in each other's way: forward, in-flight and ownership conflicts."""
        return {"conflicts": self._view()["conflicts"]}

    def get_session_status(self) -> Json:
        """The wave: each agent's branch, CLI and status, and whether the wave has stalled."""
        if not (receipt := self._receipt()):
            return {"session": None}
        view = self._view()
        rows = {row["agent_id"]: row for row in view["agents"]}
        agents = [
            {"agent_id": member.agent_id, "branch": member.branch, "cli": member.cli}
            | {
                key: rows.get(member.agent_id, {}).get(key)
                for key in ("status", "phase", "last_seen_seconds")
            }
            for member in receipt.worktrees
        ]
        return {
            "name": receipt.session_name,
            "mode": receipt.mode,
            "status": receipt.status,
            "paused": receipt.status == "paused",
            "agent_count": len(agents),
            # A tool's result goes to the model's provider and into a transcript: no secret.
            "broker_url": receipt.broker_address,
            "agents": agents,
            "wave": view["wave"],
        }

    def get_session_summary(self) -> Json:
        """The wave in brief: how many agents have each status."""
        status = self.get_session_status()
        if "name" not in status:
            return status
        counts = Counter(agent["status"] or "unknown" for agent in status["agents"])
        brief = {key: status[key] for key in ("name", "status", "agent_count")}
        return brief | {"agents_by_status": dict(counts)}

    def get_learnings(self) -> Json:
        """The lessons of this repository's waves, by section."""
        if not (checkout := checkout_around(self._directory)):
            return {"sections": []}
        receipt = self._receipt()
        sections = notebook.read(receipt.repo_path if receipt else checkout.top)
        if receipt and receipt.broker_port:
            with open_journal(receipt) as journal:
                for heading, lines in notebook.sections(
                    notebook.unwritten(journal).values()
                ).items():
                    sections.setdefault(heading, []).extend(lines)
        return {"sections": [{"category": k, "entries": lines} for k, lines in sections.items()]}

    def read_inbox(self, since: Cursor = 0) -> Json:
        """Your answers, feedback and peers' news. Pass the `last_seq` of your previous read.
        If `more` is true, read again."""
        receipt = self._receipt()
        if not receipt or not receipt.broker_port or receipt.status == "stopped":
            return {"messages": [], "last_seq": since}
        page = caller.occupant(self._directory).inbox(since)
        return {"messages": page.messages, **page.cursor}

    async def wait_for_events(
        self, since: Cursor = 0, timeout_seconds: Annotated[float, Field(ge=0)] = 30
    ) -> Json:
        """Wait, for at most 60 s, for any message of the wave after `since`.
        If `more` is true, call again with `last_seq` for the rest."""
        deadline = time.monotonic() + min(timeout_seconds, protocol.MAX_WAIT_SECONDS)
        while True:
            # In short spells, so that a cancelled call or a closed stdin ends it.
            left = max(0, deadline - time.monotonic())
            found = await asyncio.to_thread(caller.events, self._directory, since, min(left, 1))
            if found.get("entries") != [] or left <= 1:
                return found


class Publishing:
    def __init__(self, directory: str) -> None:
        self._directory = directory

    def publish_status(self, message: str, activity: str | None = None) -> Json:
        """Say that you are working, and on what."""
        me = caller.occupant(self._directory)
        me.send(messages.status(me.name, message=message, activity=activity))
        return PUBLISHED

    def publish_artifact(
        self, exports: list[str] | None = None, modified_files: list[str] | None = None
    ) -> Json:
        """Say that you are done. Commits are noticed without this. `exports` are new names."""
        me = caller.occupant(self._directory)
        me.send(messages.artifact(me.name, "done", modified_files or (), exports or ()))
        return PUBLISHED

    def publish_blocked(
        self, needs: str, from_: Annotated[str, Field(validation_alias="from")]
    ) -> Json:
        """Say what you cannot go on without, and which agent, or `supervisor`, can give it."""
        me = caller.occupant(self._directory)
        me.send(messages.blocked(me.name, needs, me.address(from_)))
        return PUBLISHED

    def publish_question(self, question: str) -> Json:
        """Ask the orchestrator, then end your turn. The answer arrives as your next prompt."""
        me = caller.occupant(self._directory)
        me.send(messages.question(me.name, question))
        return PUBLISHED

    def publish_intent(
        self,
        summary: str,
        files: list[str | Json],
        valid_for_seconds: int = messages.INTENT_SECONDS,
    ) -> Json:
        """Claim files before you edit them; it replaces your last claim. Each file is a path from
        the top of the worktree, or {"path", "regions"} to claim only parts of it. A region is
        {"kind": "function" or "class", "name"}, {"kind": "block", "anchor"} or
        {"kind": "range", "start_line", "end_line"}. `warnings` tells of clashes with peers."""
        warnings = caller.occupant(self._directory).claim(summary, files, valid_for_seconds)
        return PUBLISHED | ({"warnings": warnings} if warnings else {})
