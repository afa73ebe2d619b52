"""`transcript.py`: what an agent's files say. Imported only when one of them has changed.

A session is merged from parts, one for each file that mentions it. Times are ISO 8601 text.
"""

from collections.abc import Iterable
from typing import Literal, Protocol, cast

from msgspec import Struct

from orbit.agents import capability
from orbit.model import Ending, Reason

Role = Literal["user", "assistant"]
Message = tuple[Role, str]

# Of a title, prompt or reply, this much is kept for display. Search sees all of it.
SHOWN_CHARS = 20_000


class Response(Struct, array_like=True, gc=False):
    """One model response's tokens. `input` includes both cache counts."""

    at: str
    model: str
    input: int
    output: int
    cache_read: int
    cache_write: int
    # The part of `cache_write` that is kept for an hour, which costs more.
    cache_write_1h: int = 0
    # It adds up many responses, so its size says nothing of theirs.
    is_sum: bool = False


class OpenCall(Struct, array_like=True, gc=False):
    """A tool call that has no result yet."""

    at: str
    name: str
    # JSON, or the tool's input as it is.
    arguments: bytes
    # Set where the call itself shows that the user is being asked.
    asks: Reason | None = None
    # The agent may ask before it runs a call of this kind.
    gated: bool = False


class Part(Struct, omit_defaults=True):
    """What one file says about one session."""

    session: str = ""
    # A "conversation" makes a row. A "subagent" adds tokens and open calls to it.
    # A "note" corrects its title, directory, branch or least token count.
    kind: Literal["conversation", "subagent", "note"] = "note"
    title: str = ""
    cwd: str = ""
    branch: str = ""
    model: str = ""
    first_prompt: str | None = None
    last_prompt: str | None = None
    last_reply: str | None = None
    messages: int = 0
    modified: str = ""
    ending: Ending = "none"
    error: str = ""
    calls: dict[str, OpenCall] = {}
    # Keyed so that a copy of a response, in this file or another, has the same key.
    responses: dict[str, Response] = {}
    # The file records usage. With no responses, that makes the count 0 and not unknown.
    metered: bool = False
    least_tokens: int = 0
    # Set where `responses` may hold some that were copied from another session: that session's
    # id, or else a value that all the copies share.
    kin: str = ""
    # When each file was last edited.
    edits: dict[str, str] = {}
    context_tokens: int | None = None
    context_window: int | None = None
    # The share used of each of the account's limits, in percent, by its window in minutes.
    quota: dict[int, float] = {}


class Transcript(Part):
    """A part that grows line by line. A subclass's fields are stored with it, so that reading
    resumes where it stopped."""

    def feed(self, lines: Iterable[bytes], said: list[Message]) -> None:
        """Take in whole lines, adding their prompts and replies to `said`."""
        raise NotImplementedError

    def say(self, role: Role, text: str, said: list[Message]) -> None:
        if not text or text.isspace():
            return
        said.append((role, text))
        self.messages += 1
        if role == "assistant":
            self.last_reply = text[:SHOWN_CHARS]
        else:
            self.last_prompt = text[:SHOWN_CHARS]
            self.first_prompt = self.first_prompt or self.last_prompt

    def end(self, ending: Ending, error: str = "") -> None:
        self.ending, self.error = ending, error[:SHOWN_CHARS]
        self.calls.clear()


class Reader(Protocol):
    def begin(self, path: str) -> Transcript | None:
        """An empty transcript for a file of JSON lines; None for a file that is read whole."""

    def read_whole(self, path: str) -> Iterable[tuple[Part, list[Message]]]:
        """The parts in any other file. Raises OSError, or ValueError if it is damaged."""


def reader(agent: str) -> Reader:
    return cast(Reader, capability(agent, "transcript"))
