"""The usage view's key, and context and quota in the detail pane."""

import time
from typing import TYPE_CHECKING

from orbit.model import Session
from orbit.sessions.index.details import Details
from orbit.text import age, count
from orbit.usage.prices import Tariff, tariffs

if TYPE_CHECKING:
    from orbit.ui.sessions.app import Dashboard


def install(dashboard: "Dashboard") -> None:
    # By model, for agents that do not record the size of their context. None while it is sought.
    windows: dict[str, int | None] = {}

    def learn(found: dict[str, Tariff | None]) -> None:
        windows.update({model: tariff.window for model, tariff in found.items() if tariff})
        dashboard.detail.redraw()

    def context(session: Session, details: Details) -> str | None:
        if not (used := details.context_tokens):
            return None
        if not details.context_window and session.model not in windows:
            models = {session.model, *(row.model for row in dashboard.snapshot.sessions)}
            sought = models - windows.keys()
            windows.update(dict.fromkeys(sought))
            dashboard.background(lambda: tariffs(sought), learn)
        window = details.context_window or windows.get(session.model)
        # A session can have a larger window than its model is listed with.
        if not window or used > window:
            return f"context {count(used)}"
        return f"context {used / window:.0%} of {count(window)}"

    def show() -> None:
        from orbit.ui.sessions.usage import UsageView

        UsageView(dashboard).open()

    dashboard.detail.facts += [context, _quota]
    dashboard.handle(usage=show)


def _quota(_: Session, details: Details) -> str | None:
    """As of the session's last turn, less the limits that have started afresh since."""
    quiet = time.time() - details.at
    limits = [
        f"{used:.0f}% of {age(60 * span)}" for span, used in details.quota if quiet < 60 * span
    ]
    return f"quota {', '.join(limits)}" if limits else None
