"""The dispatch composer, and the drafts that it keeps."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from orbit import paths
from orbit.actions import dispatch as runs
from orbit.agents import AGENTS
from orbit.errors import OrbitError
from orbit.model import Session
from orbit.records.dispatches import Run
from orbit.sessions.evidence.dispatches import blank_row, status_of
from orbit.text import one_line
from orbit.ui.sessions.composing import Form, open_composer, starting_form
from orbit.ui.sessions.rows import title_of
from orbit.ui.widgets.composer import FIELDS, Field

if TYPE_CHECKING:
    from orbit.ui.sessions.app import Dashboard

Hint = Callable[[Form], str]
_STOPS = "It stops if it needs an approval or an answer."


class Dispatcher:
    def __init__(self, dashboard: "Dashboard") -> None:
        self._dashboard, self._config = dashboard, dashboard.config
        # By the key of the session that it follows up; "" for a new one.
        self._drafts: dict[str, str] = {}

    def compose(self) -> None:
        selected = self._dashboard.selected
        there = selected if selected and selected.host else None

        def read(form: Form) -> tuple[str, str]:
            mentioned, task = runs.split_mention(form.text)
            runs.refuse_if_unable(mentioned or form.agent)
            return mentioned or form.agent, task

        def hint(form: Form) -> str:
            agent, place = read(form)[0], f" in {there.host}:{there.cwd}" if there else ""
            others = " or ".join(f"@{name}" for name in runs.able_agents() if name != agent)
            choice = "" if form.text else f" Begin with {others} to choose another."
            return f"{AGENTS[agent].label} works on this headlessly{place}. {_STOPS}{choice}"

        def plan(form: Form) -> runs.Plan:
            return runs.plan(*read(form), form.directory, self._config)

        form = starting_form(self._dashboard)
        if not selected or selected.agent not in runs.able_agents():
            form = form._replace(agent=runs.default_agent(self._config))
        if there:
            self._open_there(f"Dispatch on {there.host}", "", form, read, hint, there)
        else:
            self._open_here("Dispatch", None, form, plan, hint, FIELDS)

    def follow_up(self) -> None:
        if not (session := self._dashboard.selected):
            return
        runs.refuse_if_unable(session.agent)
        runs.refuse_if_live(session)

        def read(form: Form) -> tuple[str, str]:
            return session.agent, runs.task_for(session, *runs.split_mention(form.text))

        def hint(form: Form) -> str:
            read(form)
            return f"Continues “{one_line(title_of(session), 60)}” headlessly. {_STOPS}"

        def plan(form: Form) -> runs.Plan:
            return runs.plan_follow_up(session, read(form)[1], self._config, form.directory)

        title = f"Follow up · {one_line(paths.short(session.cwd))}"
        form = Form(session.agent, session.cwd)
        if session.host:
            self._open_there(title, session.key, form, read, hint, session)
        else:
            self._open_here(title, session, form, plan, hint, ("text", "directory"))

    def _open_here(
        self,
        title: str,
        continued: Session | None,
        form: Form,
        plan: Callable[[Form], runs.Plan],
        hint: Hint,
        fields: Sequence[Field],
    ) -> None:
        dashboard, slot = self._dashboard, continued.key if continued else ""
        listed: list[runs.Plan] = []

        def submitting(form: Form) -> None:
            listed.clear()
            # `start` meets the same error, and the composer shows it.
            with suppress(OrbitError):
                if form.directory.strip() and not form.worktree:
                    listed.append(plan(form))
                    self._list_at_once(listed[0].run, continued)

        def start(form: Form) -> tuple[Form, Run]:
            try:
                return form, runs.start(listed[0] if listed else plan(form), self._config)
            except (OrbitError, OSError):
                dashboard.soon(self._list_what_is_so, None)
                raise

        open_composer(
            dashboard,
            title,
            form._replace(text=self._drafts.get(slot, "")),
            start,
            lambda started: self._follow(slot, *started),
            fields=fields,
            agents=runs.able_agents(),
            hint=hint,
            submitting=submitting,
            cancelled=lambda form: self._drafts.update({slot: form.text}),
        )

    def _open_there(
        self,
        title: str,
        slot: str,
        form: Form,
        read: Callable[[Form], tuple[str, str]],
        hint: Hint,
        near: Session,
    ) -> None:
        """In the directory of `near`, and in its session if that is the `slot`."""
        from orbit.actions import remote

        def start(form: Form) -> str:
            assert near.host
            session = near.id if slot else ""
            started = remote.dispatch(near.host, *read(form), near.cwd, self._config, session)
            return f"{near.host}:{started.id}"

        def started(key: str) -> None:
            self._drafts.pop(slot, None)
            self._dashboard.select(key)

        open_composer(
            self._dashboard,
            title,
            form._replace(text=self._drafts.get(slot, "")),
            start,
            started,
            fields=("text",) if slot else ("text", "agent"),
            agents=runs.able_agents(),
            hint=hint,
            cancelled=lambda form: self._drafts.update({slot: form.text}),
        )

    def _list_at_once(self, run: Run, continued: Session | None) -> None:
        """The monitor takes a few frames to find it. Its next snapshot replaces this one."""
        row = (continued or blank_row(run))._replace(status=status_of(run))
        self._dashboard.listing.put_to_work(row, is_new=not continued)
        self._dashboard.select(run.key)

    def _list_what_is_so(self, _: None) -> None:
        self._dashboard.listing.snapshot = self._dashboard.feed.latest
        self._dashboard.rearrange()

    def _follow(self, slot: str, form: Form, run: Run) -> None:
        """Keep the run selected as it gets its id, or give the draft back if it never starts."""
        dashboard, keyed_at = self._dashboard, self._dashboard.last_key_at
        self._drafts.pop(slot, None)
        dashboard.select(run.key)

        def accepted(run: Run) -> None:
            if dashboard.last_key_at == keyed_at:
                dashboard.select(run.key)

        def refused(error: OrbitError) -> None:
            self._drafts.setdefault(slot, form.text)
            self._list_what_is_so(None)
            dashboard.say(f"{error} (the draft is kept)", "error")

        dashboard.background(lambda: runs.await_acceptance(run), accepted, refused)
