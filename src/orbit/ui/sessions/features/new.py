"""Start a session: like the selected one at a key, or any at all from the composer."""

import os
from contextlib import nullcontext
from typing import TYPE_CHECKING, NamedTuple

from orbit.agents import AGENTS
from orbit.errors import OrbitError
from orbit.ui.sessions.driving import driving_of

if TYPE_CHECKING:
    from orbit.actions.firstprompt import Delivery
    from orbit.ui.sessions.app import Dashboard
    from orbit.ui.sessions.composing import Form


class _Launched(NamedTuple):
    form: "Form"
    pane: str
    delivery: "Delivery | None" = None


def install(dashboard: "Dashboard") -> None:
    draft: Form | None = None

    def launch(form: "Form", size: tuple[int, int]) -> _Launched:
        from orbit.actions.start import start

        if prompt := form.text.strip():
            from orbit.actions.firstprompt import start_with

            delivery = start_with(prompt, form.agent, form.directory, dashboard.config, size)
            return _Launched(form, delivery.pane, delivery)
        return _Launched(form, start(form.agent, form.directory, dashboard.config, size=size).pane)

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
        open_pane(dashboard, session.agent, lambda: launch(form, size).pane, lambda _: None)

    def with_way_back(error: OrbitError) -> OrbitError:
        return OrbitError(f"{dashboard.keymap.label('compose')} has your prompt: {error}")

    def see_through(form: "Form", pane: str, delivery: "Delivery | None") -> str:
        """In a thread. What the user types meanwhile is held, so it follows the first prompt."""
        from orbit.actions.ready import wait_ready
        from orbit.actions.worktree import starting_in_worktree

        try:
            with starting_in_worktree(form.directory, pane) if form.worktree else nullcontext():
                if delivery is None:
                    wait_ready(pane, dashboard.config)
                elif delivery.wait_unless_asking(dashboard.config):
                    delivery.finish()
                else:
                    dashboard.background(
                        delivery.finish,
                        failed=lambda error: dashboard.say(str(with_way_back(error)), "error"),
                    )
        except OrbitError as error:
            has_given_up = delivery and delivery.courier.poll()
            raise with_way_back(error) if has_given_up else error from None
        return pane

    def compose() -> None:
        from orbit.actions.dispatch import split_mention
        from orbit.records import drafts
        from orbit.ui.sessions.composing import Form, open_composer, starting_form
        from orbit.ui.sessions.reaching import open_pane

        driving = driving_of(dashboard)
        size = driving.side.size_for_new_pane()

        def opening() -> Form:
            form = starting_form(dashboard)
            if not (kept := drafts.recover()):
                return form
            # Its worktree goes when its agent fails to start.
            directory = kept.directory if os.path.isdir(kept.directory) else form.directory
            return Form(kept.agent, directory, kept.text)

        def resolved(form: Form) -> Form:
            agent, text = split_mention(form.text)
            return form._replace(agent=agent or form.agent, text=text)

        def hint(form: Form) -> str:
            return f"Starts {AGENTS[resolved(form).agent].label}. The first prompt is optional."

        def started(launched: _Launched) -> None:
            # From here on the prompt is kept on disk, until the agent has it.
            keep_draft(None)
            open_pane(
                dashboard, launched.form.agent, lambda: see_through(*launched), lambda _: None
            )
            if driving.arrival:
                driving.arrival.pane = launched.pane

        open_composer(
            dashboard,
            "New session",
            draft or opening(),
            lambda form: launch(resolved(form), size),
            started,
            label="first prompt",
            hint=hint,
            cancelled=lambda form: keep_draft(form if form.text else None),
        )

    def keep_draft(form: "Form | None") -> None:
        nonlocal draft
        draft = form

    dashboard.handle(new=like_selected, compose=compose)
