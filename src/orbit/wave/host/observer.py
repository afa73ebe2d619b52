"""Publish each change in an agent's true state, so that its row is right though it says nothing."""

import asyncio
import contextlib
import threading
import time

from orbit.config.settings import Config
from orbit.errors import OrbitError
from orbit.model import Session, Snapshot
from orbit.records import waves
from orbit.records.rosters import Agent, Json
from orbit.sessions.evidence.waves import sessions_of
from orbit.wave.broker import messages, truth
from orbit.wave.broker.publish import publishing
from orbit.wave.host.hub import Hub

# A session is missing for a moment when its agent starts a new conversation.
_ABSENCE_SECONDS = 3
# How much earlier than its CLI lets on a turn may have begun.
_LAG_SECONDS = 1
# A turn that begins this soon after mail was typed is the mail's doing.
_MAIL_SECONDS = 20


class Observer:
    def __init__(self, hub: Hub, config: Config) -> None:
        self._hub, self._config = hub, config
        self._snapshot: Snapshot | None = None
        self._changed = asyncio.Event()
        self._missing_since: dict[str, float] = {}

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        threading.Thread(target=self._stream, args=(loop,), daemon=True).start()
        while True:
            with contextlib.suppress(TimeoutError):
                # An absence needs time to count, and a write that failed is tried again.
                async with asyncio.timeout(1 if self._missing_since else 10):
                    await self._changed.wait()
            self._changed.clear()
            try:
                self._compare()
            except (OrbitError, OSError) as error:
                self._hub.complain("agents' states", error)

    def wake(self) -> None:
        self._changed.set()

    def _stream(self, loop: asyncio.AbstractEventLoop) -> None:
        while not loop.is_closed():
            try:
                with truth.open_monitor(self._config, streaming=True) as monitor:
                    for snapshot in monitor.stream():
                        self._snapshot = snapshot
                        loop.call_soon_threadsafe(self.wake)
            except Exception as error:
                # Stale states would pass for true ones, so the monitor is always brought back.
                if not loop.is_closed():
                    self._hub.complain("agents' states", f"{type(error).__name__}: {error}")
                    time.sleep(2)

    def _compare(self) -> None:
        hub = self._hub
        if self._snapshot is None:
            return
        sessions = sessions_of(hub.receipt, self._snapshot.sessions)
        if sessions != hub.sessions:
            hub.sessions = sessions
            hub.announce()
        agents = hub.journal.read().agents
        for member in hub.receipt.worktrees:
            name, session = member.agent_id, sessions.get(member.agent_id)
            if name in agents and self._can_tell(name, agents[name], session):
                self._report(name, agents[name], session)
            if session and session.path and session.id != member.cli_session_id:
                self._remember(name, session.id)

    def _can_tell(self, name: str, agent: Agent, session: Session | None) -> bool:
        if session:
            self._missing_since.pop(name, None)
            return True
        missing = time.monotonic() - self._missing_since.setdefault(name, time.monotonic())
        # A CLI that orbit has never seen is one that it cannot read.
        return bool(agent.observed) and missing > _ABSENCE_SECONDS

    def _report(self, name: str, agent: Agent, session: Session | None) -> None:
        seen, now = truth.observe(session), time.time()
        same = (seen.status, seen.phase) == (agent.observed, agent.observed_phase)
        if same and agent.observed_message == seen.message:
            return
        detail: Json = {"source": messages.OBSERVER}
        if session and session.status.reason:
            detail["reason"] = session.status.reason
        rested = agent.observed == truth.IDLE or agent.observed_phase == messages.STUCK_ON_ERROR
        if session and rested and seen.status == truth.WORKING and not same:
            detail["turn_began"] = min(session.status.since or now, now - _LAG_SECONDS)
        if session and session.status.reason == "dialog":
            detail.pop("turn_began", None)
        with publishing(self._hub.journal) as transaction:
            transaction.say(messages.status(name, **seen._asdict(), detail=detail))
            asked = transaction.state.questions.get(name)
            by_hand = now - self._hub.typed_at.get(name, 0) > _MAIL_SECONDS
            # Someone has replied in the pane itself.
            if asked and by_hand and asked.latest_at < detail.get("turn_began", 0):
                transaction.state.questions.drop(name)

    def _remember(self, name: str, session_id: str) -> None:
        """After a crash, `start` resumes the conversation that the pane held last."""
        wave = self._hub.receipt.session_name
        waves.update_member(wave, name, lambda one: one._replace(cli_session_id=session_id))
