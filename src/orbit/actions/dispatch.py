"""Hand a task to an agent that works on it headlessly, and stop or dismiss such a run."""

import contextlib
import os
import re
import shutil
import signal
import sys
import time
import uuid
from typing import NamedTuple

from orbit import agents, termination
from orbit.actions.patience import wait_until
from orbit.actions.start import command_of, existing_directory
from orbit.agents.contract.headless import headless
from orbit.agents.contract.launch import clean_environment
from orbit.config.settings import Config
from orbit.errors import OrbitError
from orbit.model import Session, State
from orbit.records import dispatches
from orbit.records.dispatches import Run
from orbit.tmux import handoff, layout, panes

# Codex takes no more.
MAX_TASK_CHARS = 1_000_000
_RECORDED_CHARS = 20_000
# Not `@src/main.py`, which is how the agents themselves mention a file.
_MENTION = re.compile(r"\s*@([\w-]+)[:,]?(?:\s+|$)")
_STOP_PATIENCE = 8.0


def split_mention(text: str) -> tuple[str | None, str]:
    """The agent that `text` opens with, as in `@codex fix it`, and the task that follows."""
    if found := _MENTION.match(text):
        return agents.named(found[1].lower()).name, text[found.end() :]
    return None, text


def task_for(session: Session, mentioned: str | None, task: str) -> str:
    """The task, unless it names an agent other than the one whose session it continues."""
    if mentioned not in (None, session.agent):
        raise OrbitError(f"that is a {session.agent} session; leave out @{mentioned}")
    return task


def able_agents() -> list[str]:
    """Those that can stop a headless run for an approval."""
    return [name for name in agents.AGENTS if agents.supports(name, "headless")]


def default_agent(config: Config) -> str:
    """The first agent that is installed."""
    able = able_agents()
    return next((name for name in able if shutil.which(command_of(name, config)[0])), able[0])


def refuse_if_unable(agent: str) -> None:
    if agent not in able_agents():
        others = ", ".join(f"@{name}" for name in able_agents())
        raise OrbitError(f"{agent} cannot stop a headless run for approval; dispatch to {others}")


class Plan(NamedTuple):
    """A task that has been checked, and is yet to be started."""

    run: Run
    prompt: str
    command: list[str]
    follow_up: bool


def plan(agent: str, prompt: str, cwd: str, config: Config, session: str = "") -> Plan:
    """Changes nothing. With `session`, the run continues that one."""
    prompt, command, cwd = check_task(prompt), _command(agent, config), existing_directory(cwd)
    run_id, owner = str(uuid.uuid4()), (os.getpid(), dispatches.birth_of(os.getpid()))
    own = run_id if headless(agent).TAKES_AN_ID else ""
    run = Run(run_id, agent, cwd, prompt[:_RECORDED_CHARS], time.time(), *owner, session or own)
    return Plan(run, prompt, command, follow_up=bool(session))


def plan_follow_up(session: Session, prompt: str, config: Config, cwd: str | None = None) -> Plan:
    if not (session.path or session.status.running):
        raise OrbitError("that session has no conversation to continue; dispatch a new task")
    return plan(session.agent, prompt, cwd or session.cwd, config, session.id)


def start(planned: Plan, config: Config) -> Run:
    """Returns once the runner has its pane. See `await_acceptance`."""
    with dispatches.starting():
        if planned.follow_up:
            _claim(planned.run, config)
        dispatches.save(planned.run)
        try:
            run = _open_pane(planned, config)
            dispatches.save(run)
        except BaseException:
            dispatches.forget(planned.run)
            raise
    return run


def dispatch(agent: str, prompt: str, cwd: str, config: Config) -> Run:
    """Start a run in a new session."""
    return start(plan(agent, prompt, cwd, config), config)


def refuse_if_live(session: Session) -> None:
    """Two processes that write to one conversation each miss the other's turns."""
    status = session.status
    if status.dispatch and status.running:
        raise OrbitError("that session is still running a task; `orbit wait` for it, or kill it")
    if status.pid or (status.running and status.state is not State.SHELL):
        inside = status.where == "orbit"
        remedy = "use `orbit send`, or kill it" if inside else "close it there first"
        raise OrbitError(f"that session is live {'in orbit' if inside else 'elsewhere'}; {remedy}")


def await_acceptance(run: Run) -> Run:
    """The run, once its agent has opened the session. One that never starts leaves no row."""
    while True:
        alive = run.owner_lives()
        if not (latest := dispatches.load(run.id)):
            raise OrbitError("the run was dismissed before it started")
        if (run := latest).accepted:
            return run
        if run.status != "running" or not alive:
            dispatches.forget(run)
            raise OrbitError(run.error or "the run was ended before its agent had started")
        time.sleep(0.004)


def stop(session: Session) -> None:
    """End a session's run with all that it started, or dismiss one that has ended."""
    with dispatches.starting():
        runs = dispatches.runs_of(session.id)
    for run in runs:
        is_running = run.status == "running" and run.pane and run.owner_lives()
        if is_running:
            _cancel(run)
        # What a finished run has left running, it was meant to.
        if run.status == "running" or run.error == dispatches.RUNNER_DIED:
            termination.end_marked(dispatches.MARK, run.id)
        if not is_running:
            dispatches.forget(run)


def _cancel(run: Run) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.kill(run.pid, signal.SIGINT)
    if not _has_left(run):
        termination.end_descendants(run.pid)
        with contextlib.suppress(ProcessLookupError):
            os.kill(run.pid, signal.SIGKILL)
        if not _has_left(run):
            raise OrbitError(f"the runner (pid {run.pid}) is still there; try again")
    if (latest := dispatches.load(run.id)) and latest.status != "cancelled":
        dispatches.save(latest.ending("cancelled", time.time()))


def _has_left(run: Run) -> bool:
    return wait_until(lambda: not run.owner_lives(), _STOP_PATIENCE)


def check_task(prompt: str) -> str:
    """The task as the agent is to get it."""
    if len(prompt) > MAX_TASK_CHARS:
        raise OrbitError(
            f"a task is limited to {MAX_TASK_CHARS:,} characters; put it in a file and name that"
        )
    if not prompt.strip():
        raise OrbitError("the task is empty; say what the agent is to do")
    if re.search("[\0\ud800-\udfff]", prompt):
        raise OrbitError("the task is not UTF-8 text; convert it and try again")
    return prompt.replace("\r\n", "\n").strip("\n")


def _command(agent: str, config: Config) -> list[str]:
    refuse_if_unable(agent)
    program, *words = command_of(agent, config)
    if not (found := shutil.which(program)):
        raise OrbitError(
            f"{program} is not on PATH; install it, or set command under [agents.{agent}]"
        )
    return [os.path.abspath(found), *words]


def _claim(run: Run, config: Config) -> None:
    """See that nothing has the session open at this moment, and that its transcript is there."""
    from orbit.actions.ready import current
    from orbit.records import kept

    refuse_if_live(current(Session(run.agent, run.session), config, states_only=True))
    kept.put_back(run.session)


def _open_pane(planned: Plan, config: Config) -> Run:
    run, prompt, command, follow_up = planned
    environment = clean_environment()
    parcel = handoff.leave(
        environment,
        run=run.id,
        prompt=prompt,
        command=command,
        follow_up=follow_up,
        settings=tuple(config.dispatch),
        site=[folder for folder in sys.path[1:] if os.path.isabs(folder)],
    )
    runner = handoff.python_call("orbit.dispatch.runner", "main", parcel)
    name = f"{os.path.basename(run.cwd)[:30]}-dispatch-{run.id[:8]}"
    try:
        pane = layout.new_session(
            name, run.cwd, runner, tags={"role": "dispatch"}, environment=environment
        )
        if not (found := panes.find_pane(pane)):
            raise OrbitError("the runner did not start; see `orbit doctor`")
    except OrbitError:
        handoff.discard(parcel)
        raise
    return run._replace(pane=pane, pid=found.pid, pid_born=dispatches.birth_of(found.pid))
