"""Type a prompt into an idle session, and see that its agent has received all of it."""

import re
import time
import unicodedata
from collections.abc import Callable

from orbit import paths
from orbit.actions.inputbox import input_box
from orbit.actions.patience import looks, wait_until
from orbit.agents.contract.inputbox import InputBox
from orbit.config.settings import Config
from orbit.errors import OrbitError
from orbit.files import locked
from orbit.model import Session, State
from orbit.sessions.index.details import details_of
from orbit.sessions.monitor import Monitor
from orbit.sessions.search.prose import messages
from orbit.text import one_line
from orbit.tmux import keyboard

# Past 20 kB, Copilot saves a paste to a file and gives its model only the file's name.
MAX_PROMPT_BYTES = 20_000
# An Enter that an agent gets while it is still taking a paste in is lost.
_ENTER_AGAIN_AFTER = 2.0
_STILL_FOR = 0.1
_MISSING_FOR = 3.0
_INTERVAL = 0.05
# "calls" shows a wave's idle agent as needing attention, and the answer has to get through.
_NOT_NEEDED = ("calls", "unread", "collisions")
_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


class NotNow(OrbitError):
    """Nothing was typed, and the same prompt may get through later."""


def send(session: Session, text: str, config: Config, timeout: float = 20.0) -> None:
    """Returns once the transcript holds all of `text` and the row no longer shows the last turn.

    An agent that is still starting is waited for.
    """
    text = check_prompt(text)
    # Only a streaming monitor keeps reading pane titles, where some agents put their state.
    with Monitor(config, live_only=True, streaming=True, without=_NOT_NEEDED) as monitor:
        target = _Target(monitor, session, timeout)
        # Two senders would both find the box empty, and their prompts would run together.
        with locked(paths.cache("sending", target.pane)):
            target.await_empty_box()
            target.deliver(text)


def check_prompt(text: str) -> str:
    """`text` as it is to be pasted."""
    text = text.replace("\r\n", "\n").strip()
    if len(text.replace("\t", "    ").encode(errors="replace")) > MAX_PROMPT_BYTES:
        limit = f"{MAX_PROMPT_BYTES // 1000} kB"
        raise OrbitError(f"a typed prompt is limited to {limit}; put it in a file and name that")
    if not text:
        raise OrbitError("the prompt is empty; give some text")
    if found := _CONTROL.search(text):
        raise OrbitError(f"the prompt holds {found[0]!a}, which is not text; remove it")
    if text[0] in "/!":
        raise OrbitError(
            f"the agent would run text that opens with {text[0]} as a command; reword it"
        )
    return text


class _Target:
    def __init__(self, monitor: Monitor, session: Session, timeout: float) -> None:
        self._monitor, self._timeout = monitor, timeout
        self._row = session
        self.pane = _pane_of(session)

    def await_empty_box(self) -> None:
        if not self._soon(lambda: not self._look().status.preparing):
            raise NotNow("the agent is still starting; try again")
        status = self._row.status
        if status.state is State.WORKING:
            raise NotNow("the session is working; `orbit wait` for it first")
        if self._is_asking():
            asked = one_line(status.waiting_for or "", 80)
            raise NotNow(f"the session waits for you ({asked}); answer it first")
        # The screen can be a frame behind the state.
        if not wait_until(lambda: self._box()[0] == "empty", 1, _INTERVAL):
            raise NotNow("the session has a draft in its input, or a dialog open; clear that first")

    def deliver(self, text: str) -> None:
        earlier = len(self._prompts())
        # The space closes the list that a final @name opens, which would take the Enter.
        keyboard.paste(self.pane, f"{text} ")
        if not self._soon(self._draft_holds_still):
            raise OrbitError("the prompt was typed but never appeared, so it was not submitted")
        pressed = float("-inf")

        def submitted() -> bool:
            nonlocal pressed
            self._look()
            if len(self._prompts()) > earlier:
                return True
            is_due = time.monotonic() - pressed > _ENTER_AGAIN_AFTER
            # Never into a dialog, where Enter would approve something.
            if is_due and not self._is_asking() and self._box() == self._draft:
                keyboard.press(self.pane, "Enter")
                pressed = time.monotonic()
            return False

        if not self._soon(submitted):
            raise OrbitError(
                "the prompt was typed, but the agent did not record it; look at the session"
            )
        if not any(_letters(text) in _letters(got) for got in self._prompts()[earlier:]):
            raise OrbitError(
                "the agent received something other than the prompt; look at the session"
            )
        self._soon(self._shows_this_turn)

    def _draft_holds_still(self) -> bool:
        self._draft = self._box()
        if self._draft[0] != "draft":
            return False
        time.sleep(_STILL_FOR)
        return self._box() == self._draft

    def _shows_this_turn(self) -> bool:
        """A `wait` that follows must not take the end of the last turn for the end of this one."""
        row = self._look()
        is_over = self._monitor.query(lambda db: details_of(db, row.id)).ending != "open"
        return is_over or row.status.state is State.WORKING or self._is_asking()

    def _box(self) -> tuple[InputBox, str]:
        return input_box(self.pane, self._row.agent)

    def _is_asking(self) -> bool:
        status = self._row.status
        return status.state is State.NEEDS_ATTENTION and status.reason != "error"

    def _look(self) -> Session:
        # One look can miss it, as when tmux is slow to answer.
        for _ in looks(_MISSING_FOR, _INTERVAL):
            rows = self._monitor.snapshot().sessions
            row = next((row for row in rows if row.status.pane == self.pane), None)
            # A row that is starting may yet change its id.
            if row and (row.id == self._row.id or not self._row.path):
                _pane_of(row)
                self._row = row
                return row
        raise OrbitError("the session is no longer in its pane; `orbit resume` it")

    def _prompts(self) -> list[str]:
        said = self._monitor.query(lambda db: list(messages(db, self._row.id)))
        return [text for role, text in said if role == "user"]

    def _soon(self, condition: Callable[[], bool]) -> bool:
        return wait_until(condition, self._timeout, _INTERVAL)


def _pane_of(session: Session) -> str:
    status = session.status
    if status.dispatch and status.running:
        raise NotNow("the session is running a dispatched task; `orbit wait` for it first")
    if not status.running or status.state is State.SHELL:
        remedy = "`orbit resume --detach` it first, or use `orbit dispatch --session`"
        raise OrbitError(f"the session is not running; {remedy}")
    if not status.pane or session.host:
        raise OrbitError("the session runs outside orbit; `orbit resume --take-over` brings it in")
    return status.pane


def _letters(text: str) -> str:
    """Agents turn tabs into spaces and trim the ends."""
    return "".join(unicodedata.normalize("NFC", text).split())
