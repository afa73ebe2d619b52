"""What both dashboards are built on: an app that reads keys whole and leaves the terminal tidy."""

import asyncio
import contextlib
import faulthandler
import os
import signal
import threading
import time
import traceback
from collections.abc import Callable
from typing import Any, TypeVar

from rich.text import Text
from textual import events
from textual.app import App
from textual.message import Message

from orbit import paths
from orbit.files import create_private
from orbit.ui.input.driver import TerminalDriver, TerminalLost
from orbit.ui.input.messages import TerminalReply

Result = TypeVar("Result")

# How long an app that was told to go may take about it.
GRACE = 3.0
_WORK = (events.Callback, events.InputEvent, events.Paste, TerminalReply)


def stacks_path() -> str:
    return paths.state("stacks.log")


class TerminalApp(App[Result]):
    # Ctrl+P belongs to the agent.
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, **options: Any) -> None:
        # Without `ansi_color`, Textual would repaint an agent's 16 colours from its own theme.
        options = {"driver_class": TerminalDriver, "ansi_color": True, **options}
        super().__init__(**options)
        # Sees every key, paste and mouse event first, in order, and returns whether it took it.
        self.grab: Callable[[events.Event], bool] | None = None
        # False while the user is in another tab or window, if the terminal tells.
        self.terminal_has_focus = True

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.AppFocus | events.AppBlur):
            self.terminal_has_focus = isinstance(event, events.AppFocus)
        is_input = isinstance(event, events.InputEvent | events.Paste) and not event.is_forwarded
        if not (is_input and self.grab and self.grab(event)):
            await super().on_event(event)

    # From the moment of `exit`, Textual refuses to mount, yet still runs whatever was queued.

    async def _dispatch_message(self, message: Message) -> None:
        if not (self._exit and isinstance(message, _WORK)):
            await super()._dispatch_message(message)

    async def _flush_next_callbacks(self) -> None:
        if not self._exit:
            await super()._flush_next_callbacks()

    def on_load(self) -> None:
        if self.is_headless or threading.current_thread() is not threading.main_thread():
            return
        for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM, signal.SIGQUIT):
            self._on_signal(number)
        with contextlib.suppress(OSError):
            self._dump_stacks_on_sigusr1(create_private(stacks_path()))

    def _fatal_error(self) -> None:
        """Textual would print every frame's variables, which hold transcripts and environments."""
        self._exit_renderables.append(Text(traceback.format_exc()))
        self._close_messages_no_wait()

    def on_terminal_lost(self, _: TerminalLost) -> None:
        self._leave(128 + signal.SIGHUP, asyncio.get_running_loop())

    def _on_signal(self, number: int) -> None:
        loop = asyncio.get_running_loop()
        signal.signal(number, lambda *_: self._leave(128 + number, loop))

    def _leave(self, code: int, loop: asyncio.AbstractEventLoop) -> None:
        def by_force() -> None:
            if isinstance(self._driver, TerminalDriver):
                self._driver.restore_now()
            os._exit(code)

        watchdog = threading.Timer(GRACE, by_force)
        watchdog.daemon = True
        watchdog.start()
        if not loop.is_closed():
            loop.call_soon_threadsafe(lambda: self.exit(return_code=code))

    def _dump_stacks_on_sigusr1(self, descriptor: int) -> None:
        loop = asyncio.get_running_loop()

        def dump_tasks(*_: object) -> None:
            with open(descriptor, "a", closefd=False) as file:
                for task in asyncio.all_tasks(loop):
                    task.print_stack(file=file)
                print(f"-- end of orbit {os.getpid()}, {time.ctime()}\n", file=file)

        signal.signal(signal.SIGUSR1, dump_tasks)
        # The threads' stacks are written from C, so they come even if Python is stuck.
        faulthandler.register(signal.SIGUSR1, file=descriptor, all_threads=True, chain=True)
