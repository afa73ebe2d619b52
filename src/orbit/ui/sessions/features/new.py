"""Start a session: like the selected one at a key, or any at all from the composer."""

import os
from typing import TYPE_CHECKING

from orbit.agents import AGENTS
from orbit.ui.sessions.driving import driving_of

if TYPE_CHECKING:
    from orbit.ui.sessions.app import Dashboard
    from orbit.ui.sessions.composing import Form


def install(dashboard: "Dashboard") -> None:
    draft = ""

    def launch(form: "Form", size: tuple[int, int]) -> str:
        from orbit.actions.start import start

        prompt = form.text.strip() or None
        return start(form.agent, form.directory, dashboard.config, prompt=prompt, size=size).pane

    def like_selected() -> None:
        from orbit.ui.sessions.composing import Form
        from orbit.ui.sessions.reaching import open_pane

        session = dashboard.selected
        if session is None or session.host or not os.path.isdir(session.cwd):
            compose()
            return
        form, size = (
            Form(session.agent, session.cwd),
            driving_of(dashboard).side.size_for_new_pane(),
        )
        open_pane(dashboard, session.agent, lambda: launch(form, size), lambda _: None)

    def compose() -> None:
        from orbit.actions.dispatch import split_mention
        from orbit.ui.sessions.composing import Form, open_composer, starting_form
        from orbit.ui.sessions.reaching import open_pane

        size = driving_of(dashboard).side.size_for_new_pane()

        def resolved(form: Form) -> Form:
            agent, text = split_mention(form.text)
            return form._replace(agent=agent or form.agent, text=text)

        def hint(form: Form) -> str:
            return f"Starts {AGENTS[resolved(form).agent].label}. The first prompt is optional."

        def started(result: tuple[str, str]) -> None:
            keep_draft("")
            open_pane(dashboard, result[0], lambda: result[1], lambda _: None)

        open_composer(
            dashboard,
            "New session",
            starting_form(dashboard)._replace(text=draft),
            lambda form: (resolved(form).agent, launch(resolved(form), size)),
            started,
            label="first prompt",
            hint=hint,
            cancelled=lambda form: keep_draft(form.text),
        )

    def keep_draft(text: str) -> None:
        nonlocal draft
        draft = text

    dashboard.handle(new=like_selected, compose=compose)
