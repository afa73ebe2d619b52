"""The dispatch composer, and the drafts that it keeps."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from orbit import paths
from orbit.actions import dispatch as runs
from orbit.agents import AGENTS
from orbit.errors import OrbitError
from orbit.model import Session
from orbit.records.dispatches import Run
from orbit.text import one_line
from orbit.ui.sessions.composing import Form, open_composer, starting_form
from orbit.ui.sessions.rows import title_of
from orbit.ui.widgets.composer import FIELDS, Field

if TYPE_CHECKING:
    from orbit.ui.sessions.app import Dashboard

# A run here, or the key of its row on another machine.
Started = Run | str
_STOPS = "It stops if it needs an approval or an answer."


class Dispatcher:
    def __init__(self, dashboard: "Dashboard") -> None:
        self._dashboard, self._config = dashboard, dashboard.config
        # By the key of the session that it follows up; "" for a new one.
        self._drafts: dict[str, str] = {}

    def compose(self) -> None:
        selected = self._dashboard.selected
        there = selected if selected and selected.host else None

        def start(form: Form) -> Started:
            agent, task = runs.split_mention(form.text)
            if there:
                return self._start_there(there, agent or form.agent, task)
            agent = agent or form.agent
            return runs.dispatch(agent, task, form.directory, self._config, self._show_row)

        def hint(form: Form) -> str:
            agent = runs.split_mention(form.text)[0] or form.agent
            runs.refuse_if_unable(agent)
            place = f" in {there.host}:{there.cwd}" if there else ""
            others = " or ".join(f"@{name}" for name in runs.able_agents() if name != agent)
            choice = "" if form.text else f" Begin with {others} to choose another."
            return f"{AGENTS[agent].label} works on this headlessly{place}. {_STOPS}{choice}"

        form = starting_form(self._dashboard)
        if not selected or selected.agent not in runs.able_agents():
            form = form._replace(agent=runs.default_agent(self._config))
        title = f"Dispatch on {there.host}" if there else "Dispatch"
        self._open(title, "", form, start, hint, ("text", "agent") if there else FIELDS)

    def follow_up(self) -> None:
        if not (session := self._dashboard.selected):
            return
        runs.refuse_if_unable(session.agent)
        runs.refuse_if_live(session)

        def start(form: Form) -> Started:
            task = runs.task_for(session.agent, *runs.split_mention(form.text))
            if session.host:
                return self._start_there(session, None, task, session.id)
            return runs.follow_up(session, task, self._config, form.directory, self._show_row)

        def hint(form: Form) -> str:
            runs.task_for(session.agent, *runs.split_mention(form.text))
            return f"Continues “{one_line(title_of(session), 60)}” headlessly. {_STOPS}"

        fields: Sequence[Field] = ("text",) if session.host else ("text", "directory")
        title = f"Follow up · {one_line(paths.short(session.cwd))}"
        self._open(title, session.key, Form(session.agent, session.cwd), start, hint, fields)

    def _open(
        self,
        title: str,
        slot: str,
        form: Form,
        start: Callable[[Form], Started],
        hint: Callable[[Form], str],
        fields: Sequence[Field],
    ) -> None:
        def keep(form: Form) -> None:
            self._drafts[slot] = form.text

        open_composer(
            self._dashboard,
            title,
            form._replace(text=self._drafts.get(slot, "")),
            lambda form: (form, start(form)),
            lambda result: self._follow(slot, *result),
            fields=fields,
            agents=runs.able_agents(),
            hint=hint,
            cancelled=keep,
        )

    def _start_there(self, near: Session, agent: str | None, task: str, session: str = "") -> str:
        from orbit.actions import remote

        assert near.host
        started = remote.dispatch(near.host, agent, task, near.cwd, self._config, session)
        return f"{near.host}:{started.id}"

    def _show_row(self, run: Run) -> None:
        self._dashboard.monitor.wake()
        self._dashboard.soon(self._dashboard.select, run.key)

    def _follow(self, slot: str, form: Form, started: Started) -> None:
        """Keep the run selected as it gets its id, or give the draft back if it never starts."""
        dashboard, keyed_at = self._dashboard, self._dashboard.last_key_at
        self._drafts.pop(slot, None)
        if isinstance(started, str):
            dashboard.select(started)
            return

        def accepted(run: Run) -> None:
            if dashboard.last_key_at == keyed_at:
                dashboard.select(run.key)

        def refused(error: OrbitError) -> None:
            self._drafts.setdefault(slot, form.text)
            dashboard.say(f"{error} (the draft is kept)", "error")

        dashboard.background(lambda: runs.await_acceptance(started), accepted, refused)
