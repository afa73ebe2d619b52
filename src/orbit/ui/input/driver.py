"""Textual's terminal driver, with orbit's decoder in place of its input thread.

Input is read on the event loop: a key reaches the app with no hop between threads, and an idle
dashboard wakes for nothing. This module leans on private parts of Textual 8's LinuxDriver.
"""

import asyncio
import contextlib
import os
import re
import sys
import termios
from collections.abc import Iterator
from typing import Any

from textual import events, messages
from textual._xterm_parser import XTermParser
from textual.app import App
from textual.drivers.linux_driver import LinuxDriver
from textual.message import Message

from orbit.ui.input.decoder import Decoder, Input, Pasted
from orbit.ui.input.messages import KeyPress, PastedText, TerminalReply
from orbit.ui.input.strokes import Stroke

# Ask for modified keys in kitty's way and in xterm's. Textual asks kitty for every key as a
# sequence, which input methods and dead keys do not all survive; 5 leaves text as text.
EXTENDED_KEYS_ON = "\x1b[=5;1u\x1b[>4;2m"
EXTENDED_KEYS_OFF = "\x1b[>4;0m\x1b[0 q"
# How long to wait for the rest of: a lone Esc, a longer sequence, and a paste.
ESCAPE_WAIT, SEQUENCE_WAIT, PASTE_WAIT = 0.02, 0.5, 5.0
_SYNCHRONIZED_OUTPUT = re.compile(r"\x1b\[\?2026;[12]\$y")


class TerminalLost(Message):
    """Nothing more can be read or shown."""


class _Output:
    """Textual's writer thread would die on a lost terminal, and then block the app for ever."""

    def write(self, text: str) -> None:
        assert sys.__stderr__
        with contextlib.suppress(OSError):
            sys.__stderr__.buffer.write(text.encode(errors="replace"))

    def flush(self) -> None:
        assert sys.__stderr__
        with contextlib.suppress(OSError):
            sys.__stderr__.buffer.flush()


class TerminalDriver(LinuxDriver):
    def __init__(self, app: App[Any], **options: Any) -> None:
        super().__init__(app, **options)
        self._file = _Output()  # type: ignore[assignment]
        self._decoder = Decoder()
        self._mouse_parser = XTermParser()
        self._timer: asyncio.TimerHandle | None = None
        self._has_terminal = False

    def start_application_mode(self) -> None:
        super().start_application_mode()  # type: ignore[no-untyped-call]
        if self._writer_thread is None or not self._writer_thread.is_alive():
            self._app.post_message(TerminalLost())
            return
        self._has_terminal = True
        self.write(EXTENDED_KEYS_ON)
        self._loop.add_reader(self.fileno, self._read)

    def stop_application_mode(self) -> None:
        # An app that exits while it is suspended has already given the terminal back.
        if self._has_terminal:
            self.write(EXTENDED_KEYS_OFF)
            super().stop_application_mode()
            self._has_terminal = False

    def write(self, data: str) -> None:
        # With no thread to empty it, the queue would fill up and block.
        if self._writer_thread is not None and self._writer_thread.is_alive():
            super().write(data)

    def disable_input(self) -> None:
        self._loop.remove_reader(self.fileno)
        if self._has_terminal:
            super().disable_input()

    def restore_now(self) -> None:
        """Put the terminal back from any thread, without the help of a loop that may be stuck."""
        if self._has_terminal and self.attrs_before:
            with contextlib.suppress(OSError, termios.error):
                termios.tcsetattr(self.fileno, termios.TCSANOW, self.attrs_before)
                modes = "\x1b[?1000;1003;1004;1006;1015;2004l\x1b[<u\x1b[?1049l\x1b[?7;25h"
                os.write(2, (EXTENDED_KEYS_OFF + modes).encode())

    def run_input_thread(self) -> None:
        """`_read` does its work."""

    def _query_in_band_window_resize(self) -> None:
        """SIGWINCH is enough, and a yes would also turn mouse reports from cells into pixels."""

    def send_message(self, message: Message) -> None:
        self._app.post_message(message)

    def _read(self) -> None:
        try:
            data = os.read(self.fileno, 1 << 16)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        if self._timer:
            self._timer.cancel()
        if not data:
            self._loop.remove_reader(self.fileno)
            # Python would otherwise fail at exit, on output that it can no longer flush.
            for descriptor in (1, 2):
                os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
            self._app.post_message(TerminalLost())
            return
        self._post(self._decoder.feed(data))
        if self._decoder.is_pasting or self._decoder.pending:
            wait = ESCAPE_WAIT if len(self._decoder.pending) <= 2 else SEQUENCE_WAIT
            wait = PASTE_WAIT if self._decoder.is_pasting else wait
            self._timer = self._loop.call_later(wait, self._post, self._decoder.give_up())

    def _post(self, inputs: Iterator[Input]) -> None:
        for message in filter(None, map(self._message, inputs)):
            self.process_message(message)

    def _message(self, item: Input) -> Message | None:
        if isinstance(item, Stroke):
            return KeyPress(item)
        if isinstance(item, Pasted):
            return PastedText(item.text)
        if item.sequence.startswith("\x1b[<"):
            return self._mouse_parser.parse_mouse_code(item.sequence)
        if item.sequence in ("\x1b[I", "\x1b[O"):
            return events.AppFocus() if item.sequence == "\x1b[I" else events.AppBlur()
        if _SYNCHRONIZED_OUTPUT.fullmatch(item.sequence):
            return messages.TerminalSupportsSynchronizedOutput()
        return TerminalReply(item.sequence)
