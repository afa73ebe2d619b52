"""Get from a row to its agent, asking the user about whatever is in the way."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from orbit.actions import rebuild, resume, takeover
from orbit.actions.ready import wait_ready
from orbit.actions.resume import DirectoryGone, LiveElsewhere
from orbit.errors import OrbitError
from orbit.model import Session
from orbit.tmux import clients
from orbit.ui.sessions.driving import driving_of
from orbit.ui.sessions.rows import title_of
from orbit.ui.widgets.choice import Option, choose

if TYPE_CHECKING:
    from orbit.ui.sessions.app import Dashboard

# Given the pane once it is ready and has the keys.
Then = Callable[[str], object]


def open_pane(dashboard: "Dashboard", agent: str, launch: Callable[[], str], then: Then) -> None:
    """Run `launch`, which returns a pane, and focus that pane once its agent is ready."""
    driving = driving_of(dashboard)
    arrival = driving.expect(agent)

    def work() -> Session | None:
        arrival.pane = launch()
        dashboard.monitor.wake()
        return wait_ready(arrival.pane, dashboard.config)

    def ready(row: Session | None) -> None:
        if row and arrival.pane and driving.arrive(arrival, row):
            then(arrival.pane)

    def failed(error: OrbitError) -> None:
        was_waiting = driving.arrival is arrival
        if was_waiting:
            driving.leave()
        if isinstance(error, WentThere):
            dashboard.say(str(error))
        elif was_waiting and arrival.has_text:
            # The rest of what the user is typing must not answer a question.
            driving.interrupt(str(error))
        elif was_waiting and isinstance(error, LiveElsewhere):
            _ask_about_elsewhere(dashboard, error, then)
        elif was_waiting and isinstance(error, Homeless):
            _ask_about_directory(dashboard, error, then)
        else:
            dashboard.say(str(error), "error")

    dashboard.background(work, ready, failed)


def reach(dashboard: "Dashboard", session: Session, then: Then, cwd: str | None = None) -> None:
    size, config = driving_of(dashboard).side.size_for_new_pane(), dashboard.config

    def launch() -> str:
        try:
            return resume.resume(session, config, cwd=cwd, size=size)
        except LiveElsewhere as live:
            if live.tty and clients.go_to_own_pane(live.tty):
                raise WentThere(f"Switched to its pane in your tmux ({live.tty}).") from None
            raise
        except DirectoryGone:
            raise Homeless(session, dashboard.snapshot.sessions) from None

    open_pane(dashboard, session.agent, launch, then)


class WentThere(OrbitError):
    """The session is in the user's own tmux, which now shows it."""


class Homeless(DirectoryGone):
    """With the way to rebuild its worktree, if there is one."""

    def __init__(self, session: Session, rows: Iterable[Session]) -> None:
        super().__init__(session)
        self.plan = rebuild.plan_rebuild(session, rows)


def _ask_about_elsewhere(dashboard: "Dashboard", live: LiveElsewhere, then: Then) -> None:
    session, config = live.session, dashboard.config
    size = driving_of(dashboard).side.size_for_new_pane()

    def take_now() -> None:
        open_pane(dashboard, session.agent, lambda: takeover.take_over(session, config, size), then)

    def take_later() -> None:
        waiting = True

        def call_off() -> bool:
            nonlocal waiting
            waiting = False
            dashboard.on_back.remove(call_off)
            dashboard.say("It stays where it is.")
            return True

        def work() -> None:
            takeover.wait_until_idle(session, config, lambda: waiting)
            if waiting:
                takeover.take_over(session, config, size)

        def over(error: OrbitError | None) -> None:
            if waiting:
                dashboard.on_back.remove(call_off)
                done = f"“{title_of(session)}” now runs in orbit."
                dashboard.say(str(error or done), "error" if error else "info")

        dashboard.on_back.append(call_off)
        dashboard.say(
            f"“{title_of(session)}” moves here once it is idle; esc calls that off.", sticky=True
        )
        dashboard.background(work, over, over)

    if session.status.background:
        option = Option("t", "show it here as well", take_now)
    elif takeover.can_take_over(session):
        option = Option("t", "take it over: end it there, and resume it here", take_now)
    else:
        option = Option("t", "take it over once it is idle", take_later)
    text = f"“{title_of(session)}” is open elsewhere: {live.place}."
    choose(dashboard, "Already running", text, [option])


def _ask_about_directory(dashboard: "Dashboard", gone: Homeless, then: Then) -> None:
    from orbit.ui.sessions.composing import Form, open_composer

    session, config = gone.session, dashboard.config
    size = driving_of(dashboard).side.size_for_new_pane()

    def rebuild_and_resume(plan: rebuild.Rebuild) -> None:
        def launch() -> str:
            if notes := rebuild.rebuild(plan, session):
                dashboard.soon(lambda text: dashboard.say(text, sticky=True), ". ".join(notes))
            return resume.resume(session, config, size=size)

        open_pane(dashboard, session.agent, launch, then)

    def pick_directory() -> None:
        open_composer(
            dashboard,
            "Resume in",
            Form(session.agent, ""),
            lambda form: form.directory,
            lambda directory: reach(dashboard, session, then, directory),
            fields=("directory",),
        )

    options = [Option("d", "resume it in another directory", pick_directory)]
    if plan := gone.plan:
        label = f"rebuild the worktree from its branch, {plan.branch}"
        options.insert(0, Option("r", label, lambda: rebuild_and_resume(plan)))
    text = f"“{title_of(session)}” cannot be resumed where it ran:\n{gone.problem}."
    choose(dashboard, "Directory gone", text, options)
