"""Send notices from the monitor's thread, which goes on while a session is attached in place."""

import time

from orbit.notices.notifier import ATTENTION_SPAN, Notifier
from orbit.terminal.notify import write_here
from orbit.ui.sessions.app import Dashboard


def install(dashboard: Dashboard) -> None:
    def write(sequence: str) -> None:
        (write_here if dashboard.is_suspended else dashboard.write_raw)(sequence)

    def warn(message: str) -> None:
        dashboard.soon(lambda text: dashboard.say(text, "warning"), message)

    def typed_into() -> str | None:
        recent = time.monotonic() - dashboard.last_key_at < ATTENTION_SPAN
        return dashboard.driven_pane if recent and dashboard.terminal_has_focus else None

    notifier = Notifier(dashboard.config, warn, write, typed_into)
    dashboard.feed.listeners.append(notifier.observe)
