"""Who is speaking. It follows from the working tree, so no argument can grant authority."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from orbit.errors import OrbitError, UsageError
from orbit.git.layout import checkout_around
from orbit.records import waves
from orbit.records.rosters import Agent, Json, State
from orbit.records.waves import SUPERVISOR, Receipt
from orbit.wave import names
from orbit.wave.broker import fields, messages, views
from orbit.wave.broker.paging import Page, read_page
from orbit.wave.broker.protocol import MAX_WAIT_SECONDS, admit
from orbit.wave.broker.publish import open_journal, publishing, send


class Caller(NamedTuple):
    receipt: Receipt
    name: str
    authority: bool
    # It is in its own worktree, and not someone who looks on from another.
    in_person: bool = False

    def send(self, *documents: Json) -> int:
        return send(self.receipt, *documents, authority=self.authority)

    def address(self, named: str) -> str:
        """The inbox of a peer that is named by its branch. Anything else stands as it is."""
        member = self.receipt.member(named)
        return member.agent_id if member else named

    def claim(self, summary: str, files: Sequence[str | Json], seconds: int) -> list[str]:
        """Publish an intent, and return the warnings that it draws, before any file is edited."""
        message = admit(messages.intent(self.name, summary, files, seconds), self.authority)
        with open_journal(self.receipt) as journal:
            with publishing(journal) as transaction:
                seq = transaction.publish(message)
                self._note_as_read(transaction.state, seq, transaction.entries[-1].seq)
            replies = [entry["message"] for entry in journal.entries(seq, inbox=self.name)]
        return [error for reply in replies for error in reply.get("payload", {}).get("errors", ())]

    def inbox(self, since: int) -> Page:
        with open_journal(self.receipt) as journal:
            page = read_page(journal, since, self.name)
            if self._spares_typing(journal.read(), since, page.last_seq):
                with journal.writing() as state:
                    self._note_as_read(state, since, page.last_seq)
        return page

    def _spares_typing(self, state: State, since: int, last: int) -> bool:
        """What an agent has read in mid-turn need not be typed into its pane afterwards."""
        agent = state.agents.get(self.name, Agent())
        attentive = self.in_person and agent.observed == "working"
        return attentive and agent.has_untold_mail and since <= agent.told_seq < last

    def _note_as_read(self, state: State, since: int, last: int) -> None:
        if self._spares_typing(state, since, last):
            state.agents[self.name] = state.agents[self.name]._replace(told_seq=last)


def _running(directory: str) -> waves.Place:
    place = waves.require(directory)
    if place.receipt.status == "stopped":
        raise OrbitError(
            f"the wave {place.receipt.session_name} is stopped; run `orbit wave start`"
        )
    return place


def occupant(directory: str = ".") -> Caller:
    """The agent of a worktree, or in the main working tree the orchestrator."""
    receipt, name = _running(directory)
    if not name:
        checkout = checkout_around(directory)
        if not (checkout and checkout.branch):
            raise OrbitError("this worktree is not the wave's, and is on no branch")
        name = names.agent_id(checkout.branch)
    return Caller(receipt, name, authority=name == SUPERVISOR, in_person=True)


def agent(named: str | None, directory: str = ".") -> Caller:
    if named is None:
        caller = occupant(directory)
        if caller.authority:
            raise UsageError("this is the main working tree; say who is speaking with --agent ID")
        return caller
    receipt, identity = _running(directory)
    member = receipt.member(named)
    name = member.agent_id if member else fields.agent_id("agent_id", named)
    return Caller(receipt, name, authority=identity == SUPERVISOR, in_person=identity == name)


def orchestrator(directory: str = ".") -> Caller:
    receipt, identity = _running(directory)
    if identity != SUPERVISOR:
        raise OrbitError(f"only the orchestrator may do this; run it in {receipt.repo_path}")
    return Caller(receipt, SUPERVISOR, authority=True)


def events(directory: str, since: int, wait: float) -> Json:
    """A page of the log after `since`, waiting up to `wait` seconds for there to be any."""
    deadline = time.monotonic() + min(wait, MAX_WAIT_SECONDS)
    place = waves.find(directory)
    if not place or place.receipt.status == "stopped" or not place.receipt.broker_port:
        return {"no_session": True}
    with open_journal(place.receipt) as journal:
        while journal.last_seq() <= since and time.monotonic() < deadline:
            time.sleep(0.05)
        page, state = read_page(journal, since), journal.read()
        return {
            "entries": page.entries,
            **page.cursor,
            "epoch": state.clock.epoch,
            "wave": views.staleness(state, time.time()),
        }
