"""Show the composer beside the list, and see what it asks for through."""

import os
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import islice
from typing import TYPE_CHECKING, TypeVar

from textual import events
from textual.containers import Vertical
from textual.content import Content

from orbit.actions.start import existing_directory
from orbit.agents import AGENTS
from orbit.errors import OrbitError
from orbit.ui.sessions.driving import driving_of
from orbit.ui.widgets.composer import FIELDS, Composer, ComposerView, Field, Form

if TYPE_CHECKING:
    from orbit.ui.sessions.app import Dashboard

__all__ = ["Form", "open_composer", "starting_form"]

T = TypeVar("T")
KNOWN_DIRECTORIES = 200
_HINTS: dict[Field, tuple[str, str]] = {
    "text": ("ctrl+j", "new line"),
    "directory": ("↑↓", "known directories"),
    "agent": ("←→", "choose"),
    "worktree": ("space", "switch"),
}


def starting_form(dashboard: "Dashboard") -> Form:
    """The selected session's agent and directory, as far as they can be used."""
    session = dashboard.selected
    agent = session.agent if session and session.agent in AGENTS else next(iter(AGENTS))
    is_usable = session and not session.host and os.path.isdir(session.cwd)
    return Form(agent, session.cwd if session and is_usable else ".")


def _known_directories(dashboard: "Dashboard") -> list[str]:
    directories = dict.fromkeys(row.cwd for row in dashboard.snapshot.sessions if not row.host)
    return list(filter(os.path.isdir, islice(directories, KNOWN_DIRECTORIES)))


@cache
def _panel_of(dashboard: "Dashboard") -> tuple[Vertical, ComposerView]:
    view = ComposerView()
    panel = Vertical(view, classes="panel lit")
    dashboard.query_one("#body").mount(panel)
    return panel, view


def open_composer(
    dashboard: "Dashboard",
    title: str,
    form: Form,
    work: Callable[[Form], T],
    done: Callable[[T], object],
    *,
    label: str = "task",
    fields: Sequence[Field] = FIELDS,
    agents: Sequence[str] = tuple(AGENTS),
    hint: Callable[[Form], str] = lambda _: "",
    submitting: Callable[[Form], object] = lambda _: None,
    cancelled: Callable[[Form], object] = lambda _: None,
) -> None:
    """On Enter: `submitting`, `work` in a thread, and `done` once the composer has closed.

    If the directory is one of the `fields`, `work` gets it absolute and checked, or gets the fresh
    worktree in its place. An OrbitError from `work` or `hint` is shown, and nothing typed is lost.
    """
    known = partial(_known_directories, dashboard)
    side, (panel, view) = driving_of(dashboard).side, _panel_of(dashboard)
    composer = view.composer = Composer(form, label, fields, known, agents)
    panel.border_title = Content(title.upper())
    is_working = False

    def refresh(error: str = "") -> None:
        try:
            composer.hint, composer.error = (
                "Starting…" if is_working else hint(composer.form),
                error,
            )
        except OrbitError as problem:
            composer.hint, composer.error = str(problem), error
        moves = [("tab", "next field")] if len(fields) > 1 else []
        dashboard.show_hints([("⏎", "start"), ("esc", "cancel"), *moves, _HINTS[composer.field]])
        if view.is_mounted:
            view.redraw()

    def prepare_and_work(form: Form) -> T:
        if "directory" not in fields:
            return work(form)
        if not form.directory.strip():
            raise OrbitError("type a directory, or choose one with ↑ and ↓")
        directory = existing_directory(form.directory)
        if not form.worktree:
            return work(form._replace(directory=directory))
        from orbit.actions.worktree import fresh_worktree

        with fresh_worktree(directory, form.text) as inside:
            return work(form._replace(directory=inside))

    def finish(result: T) -> None:
        close()
        done(result)

    def fail(error: OrbitError) -> None:
        nonlocal is_working
        is_working = False
        refresh(str(error))

    def take(event: events.Event) -> bool:
        nonlocal is_working
        key = event.key if isinstance(event, events.Key) else None
        if is_working or not isinstance(event, events.Key | events.Paste):
            return True
        if key in ("escape", "ctrl+c"):
            close()
            cancelled(composer.form)
            return True
        if key == "enter":
            is_working, submitted = True, composer.form
            submitting(submitted)
            dashboard.background(lambda: prepare_and_work(submitted), finish, fail)
        else:
            composer.edit(event)
        refresh()
        return True

    def close() -> None:
        panel.display = False
        side.cover(False)
        dashboard.grab = None
        dashboard.show_hints()

    side.cover(True)
    panel.display = True
    dashboard.grab = take
    refresh()
