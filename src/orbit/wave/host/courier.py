"""Type answers and feedback into their agent's pane once it is idle: an idle agent never polls."""

import asyncio
import time
from typing import NamedTuple

from orbit.actions.send import NotNow, send
from orbit.config.settings import Config
from orbit.errors import OrbitError
from orbit.model import Session, State
from orbit.records.journals import Journal
from orbit.records.rosters import Json
from orbit.records.waves import SUPERVISOR, Receipt
from orbit.text import plain
from orbit.wave.broker import messages, protocol
from orbit.wave.broker.fold import STICKY
from orbit.wave.broker.paging import read_page
from orbit.wave.broker.publish import open_journal, publishing
from orbit.wave.broker.truth import Observation
from orbit.wave.host.hub import Hub

# Well within what can be pasted into every CLI.
MAX_BYTES = 12_000
_RETRY_SECONDS = 2
# A writer that is killed at the wrong moment rings no bell.
_RECHECK_SECONDS = 10


class Delivery(NamedTuple):
    text: str
    # The last message that it covers.
    last: int
    began: float
    # Why it may not have arrived.
    doubt: str | None = None


class Courier:
    def __init__(self, hub: Hub, config: Config) -> None:
        self._hub, self._config = hub, config
        self._under_way: set[str] = set()

    async def run(self) -> None:
        hub = self._hub
        async with asyncio.TaskGroup() as tasks:
            while True:
                agents = hub.journal.read().agents
                for name, session in hub.sessions.items():
                    due = name in agents and agents[name].has_untold_mail
                    if due and _takes_prompts(session) and name not in self._under_way:
                        self._under_way.add(name)
                        tasks.create_task(self._deliver(name, session))
                await hub.news(0.05, _RECHECK_SECONDS)

    async def _deliver(self, name: str, session: Session) -> None:
        hub, before = self._hub, self._hub.typed_at.get(name, 0)
        hub.typed_at[name] = time.time()
        try:
            delivery = await asyncio.to_thread(_type, hub.receipt, name, session, self._config)
        except (OrbitError, OSError) as error:
            hub.complain(f"mail for {name}", error)
            delivery = None
        if delivery:
            await self._settle(name, delivery)
        else:
            hub.typed_at[name] = before
            await asyncio.sleep(_RETRY_SECONDS)
        self._under_way.discard(name)
        hub.announce()

    async def _settle(self, name: str, delivery: Delivery) -> None:
        """Only the write is tried again. Until it succeeds, this agent is typed nothing more."""
        while True:
            try:
                return await asyncio.to_thread(_record, self._hub.receipt, name, delivery)
            except (OrbitError, OSError) as error:
                self._hub.complain(f"mail for {name}", error)
                await asyncio.sleep(_RETRY_SECONDS)


def _takes_prompts(session: Session) -> bool:
    status = session.status
    return bool(status.pane) and (status.state is State.FINISHED or status.reason == "error")


def _type(receipt: Receipt, name: str, session: Session, config: Config) -> Delivery | None:
    """Type what an agent has yet to hear. None if this is not the moment."""
    with open_journal(receipt) as journal:
        delivery = Delivery(*letter(journal, name), began=time.time())
    try:
        if delivery.text:
            send(session, delivery.text, config)
    except NotNow:
        return None
    except (OrbitError, OSError) as error:
        # It may have arrived after all, so it is not typed a second time.
        return delivery._replace(doubt=str(error))
    return delivery


def _record(receipt: Receipt, name: str, delivery: Delivery) -> None:
    text, last, began, doubt = delivery
    with open_journal(receipt) as journal, publishing(journal) as transaction:
        if agent := transaction.state.agents.get(name):
            transaction.state.agents[name] = agent._replace(told_seq=max(agent.told_seq, last))
        if doubt is not None:
            # The number makes each failure a new question: the same words are queued only once.
            question = f"Message {last} may not have reached {name}: {doubt}. Can you look?"
            transaction.say(messages.question(SUPERVISOR, question))
        elif (
            text and agent and agent.observed and agent.status in STICKY and agent.status_at < began
        ):
            # Only here is it known exactly when this turn began.
            detail = {"source": messages.OBSERVER, "turn_began": began}
            seen = Observation(agent.observed, agent.observed_phase, agent.observed_message)
            transaction.say(messages.status(name, **seen._asdict(), detail=detail))


def letter(journal: Journal, name: str) -> tuple[str, int]:
    """The text to type, and the last message that it covers."""
    agent = journal.read().agents.get(name)
    if not agent:
        return "", 0
    parts: list[str] = []
    last = agent.told_seq
    entries = read_page(journal, last, name).entries
    for entry in entries:
        part = plain(_part(entry["message"], verified=agent.status == "verified"))
        if len(part.encode()) > MAX_BYTES:
            start = part.encode()[:MAX_BYTES].decode(errors="ignore")
            part = f"{start}…\n(Read your inbox since {entry['seq'] - 1} for the rest.)"
        if parts and part and len("\n\n".join((*parts, part)).encode()) > MAX_BYTES:
            break
        parts, last = parts + [part] * bool(part), entry["seq"]
    return "\n\n".join(parts), last if entries else agent.mail_seq


def _part(message: Json, verified: bool) -> str:
    fields = message.get("payload", {})
    if message["type"] == protocol.ANSWER:
        about = f" (re: {fields['re']})" if fields.get("re") else ""
        return f"[wave] Answer from {fields['from']}{about}:\n{fields['answer']}"
    if message["type"] != protocol.FEEDBACK:
        return ""
    # Finished work is not reopened by a note about files.
    if verified and fields["errors"][0].startswith((messages.DETECTOR_TAG, messages.ACK_TAG)):
        return ""
    return "\n".join((f"[wave] Feedback from {fields['from']}:", *fields["errors"]))
