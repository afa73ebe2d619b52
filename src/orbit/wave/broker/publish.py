"""The one way into a wave's journal, for HTTP, the verbs, the MCP server and the host itself."""

import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from orbit.errors import OrbitError
from orbit.records.journals import Entry, Journal
from orbit.records.rosters import Json, State
from orbit.records.waves import Receipt
from orbit.wave.broker import fold, protocol
from orbit.wave.broker.protocol import Message, admit


class Transaction:
    """Messages and changes of state that are stored together or not at all."""

    def __init__(self, journal: Journal, state: State, now: float) -> None:
        self.journal, self.state, self.now = journal, state, now
        self._seq = journal.last_seq()
        self.entries: list[Entry] = []
        self.mail: list[tuple[str, int]] = []

    def publish(self, message: Message) -> int:
        """Number a message and apply it, and then whatever the broker says in reply."""
        first, queue = self._seq + 1, deque([message])
        while queue:
            message = queue.popleft()
            self._seq += 1
            outcome = fold.apply(self.state, message, self._seq, self.now)
            self.entries.append(Entry(self._seq, self.now, message.text))
            for inbox in outcome.inboxes:
                self.mail.append((inbox, self._seq))
            if message.type == protocol.LEARNING and self.state.rules.learnings:
                self.journal.keep_learning(message.fields)
            if outcome.follow_ups:
                queue.extend(admit(one, authority=True) for one in outcome.follow_ups)
            if outcome.lessons:
                queue.extend(self._kept(outcome.lessons))
            if outcome.bears_on_conflicts:
                queue.extend(self._findings())
        return first

    def say(self, document: Json) -> int:
        """Publish a message of the broker's own."""
        return self.publish(admit(document, authority=True))

    def learn(self, lessons: Iterable[Json]) -> None:
        for message in self._kept(lessons):
            self.publish(message)

    def review_conflicts(self) -> None:
        for message in self._findings():
            self.publish(message)

    def review_if_due(self) -> None:
        """A conflict's window has closed, or an intent has lapsed."""
        if self.state.clock.review_is_due(self.now):
            self.state.clock = self.state.clock._replace(review_at=None)
            self.review_conflicts()

    def _kept(self, lessons: Iterable[Json]) -> list[Message]:
        """Keep the new lessons, and return those to announce."""
        if not self.state.rules.learnings:
            return []
        checked = (admit(lesson, authority=True) for lesson in lessons)
        new = [lesson for lesson in checked if self.journal.keep_learning(lesson.fields)]
        return new if self.state.rules.publish_learnings else []

    def _findings(self) -> list[Message]:
        if not self.state.rules.conflicts:
            return []
        from orbit.wave.broker.conflicts import Review

        review = Review(self.state, self.now)
        return [admit(one, authority=True) for one in review.messages] + self._kept(review.lessons)


@contextmanager
def publishing(journal: Journal, now: float | None = None) -> Iterator[Transaction]:
    with journal.writing() as state:
        transaction = Transaction(journal, state, time.time() if now is None else now)
        yield transaction
        journal.append(transaction.entries, transaction.mail)


def open_journal(receipt: Receipt) -> Journal:
    if not receipt.broker_port:
        raise OrbitError(
            f"the wave {receipt.session_name} has no broker; "
            "set `enabled = true` under [broker] and start it again"
        )
    return Journal(receipt.journal_path)


def send(receipt: Receipt, *documents: Json, authority: bool = False) -> int:
    """Publish from any process, whether or not the host runs. Returns the last one's number."""
    checked = [admit(document, authority) for document in documents]
    with open_journal(receipt) as journal, publishing(journal) as transaction:
        return [transaction.publish(message) for message in checked][-1]
