"""A journal with a clock that the test moves."""

from orbit.wave.broker import views
from orbit.wave.broker.publish import publishing


class Desk:
    START = 1_900_000_000.0

    def __init__(self, journal):
        self.journal, self.now = journal, self.START

    @property
    def state(self):
        return self.journal.read()

    def configure(self, **rules):
        with self.journal.writing() as state:
            state.rules = state.rules._replace(**rules)
        return self

    def say(self, *documents):
        with publishing(self.journal, self.now) as transaction:
            for document in documents:
                transaction.say(document)
        return self

    def wait(self, seconds):
        """Let time pass, as the host would."""
        self.now += seconds
        with publishing(self.journal, self.now) as transaction:
            transaction.review_if_due()
        return self

    def row(self, name):
        return next(row for row in views.roster(self.state, self.now) if row["agent_id"] == name)

    def inbox(self, name):
        return [entry["message"] for entry in self.journal.entries(0, inbox=name)]

    def warnings(self, name):
        return [error for mail in self.inbox(name) for error in mail["payload"].get("errors", ())]

    def escalations(self):
        mail = self.inbox("supervisor")
        return [one["payload"]["question"] for one in mail if one["type"] == "agent.question"]
