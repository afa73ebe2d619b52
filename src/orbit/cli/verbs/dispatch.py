"""Give an agent a task to work on headlessly, and print the session's id.

A leading @claude, @codex or @copilot says which agent gets the task. The run stops, and needs
attention, as soon as the agent asks for an approval or an answer.
"""

from argparse import ArgumentParser, Namespace
from contextlib import AbstractContextManager, nullcontext

from orbit.cli.output import print_json, warn_all
from orbit.config.load import load_config
from orbit.config.settings import Config


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("task", nargs="+", metavar="TASK", help="what to do; - reads it from standard input")
    add("--dir", metavar="DIR", help="where to work (default: here, or the session's directory)")
    where = parser.add_mutually_exclusive_group().add_argument
    where("--worktree", action="store_true", help="work in a fresh worktree, on a new branch")
    where("--session", metavar="ID", help="continue this session, which must not be live")
    add("--host", metavar="NAME", help="run it on this machine from [hosts]")
    add("--json", action="store_true", help="print the id, the agent and the log's path as JSON")


def run(arguments: Namespace) -> int:
    from orbit.actions import dispatch as runs
    from orbit.cli.texts import text_from

    config, warnings = load_config()
    warn_all(warnings)
    agent, task = runs.split_mention(" ".join(arguments.task))
    if task == "-":
        text = runs.check_task(text_from([task], runs.MAX_TASK_CHARS))
        agent, task = (agent, text) if agent else runs.split_mention(text)
    start = _there if arguments.host or ":" in (arguments.session or "") else _here
    key, facts = start(agent, task, arguments, config)
    if arguments.json:
        print_json(facts)
    else:
        print(key)
    return 0


def _here(agent: str | None, task: str, arguments: Namespace, config: Config) -> tuple[str, object]:
    from orbit.actions import dispatch as runs
    from orbit.actions.start import existing_directory
    from orbit.records.dispatches import log_path

    if arguments.session is None:
        agent, cwd = agent or runs.default_agent(config), existing_directory(arguments.dir or ".")
        place: AbstractContextManager[str] = nullcontext(cwd)
        if arguments.worktree:
            from orbit.actions.worktree import fresh_worktree

            place = fresh_worktree(cwd, task)
        with place as inside:
            run = runs.await_acceptance(runs.dispatch(agent, task, inside, config))
    else:
        from orbit.cli.naming import named_sessions

        [session] = named_sessions([arguments.session], config, states_only=True)
        task = runs.task_for(session, agent, task)
        planned = runs.plan_follow_up(session, task, config, arguments.dir)
        run = runs.await_acceptance(runs.start(planned, config))
    return run.key, {"id": run.key, "agent": run.agent, "cwd": run.cwd, "log": log_path(run.key)}


def _there(
    agent: str | None, task: str, arguments: Namespace, config: Config
) -> tuple[str, object]:
    from msgspec.structs import asdict

    from orbit.actions import remote
    from orbit.errors import UsageError

    host, _, session = (arguments.session or "").rpartition(":")
    if arguments.session is not None and not session:
        raise UsageError("--session names no session; see `orbit --list`")
    if host and arguments.host not in (None, host):
        raise UsageError(f"that session is on {host}; leave out --host")
    host = host or arguments.host
    run = remote.dispatch(host, agent, task, arguments.dir, config, session, arguments.worktree)
    return f"{host}:{run.id}", asdict(run) | {"host": host}
