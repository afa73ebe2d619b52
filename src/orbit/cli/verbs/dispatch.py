"""Give an agent a task to work on headlessly, and print the session's id

Begin the task with @claude, @codex or @copilot to choose the agent. The run stops, and needs
attention, as soon as the agent asks for an approval or an answer.
"""

from argparse import ArgumentParser, Namespace

from orbit.cli.output import print_json, warn_all
from orbit.errors import OrbitError


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("task", nargs="+", metavar="TASK", help="what to do; - reads it from standard input")
    add("--dir", metavar="D", help="where to work (default: here, or the session's directory)")
    add("--session", metavar="ID", help="continue this session, which must not be live")
    add("--json", action="store_true", help="print the id, the agent and the log's path as JSON")


def run(arguments: Namespace) -> int:
    from orbit.actions import dispatch as runs
    from orbit.cli.texts import text_from
    from orbit.config.load import load_config
    from orbit.records.dispatches import log_path
    from orbit.sessions.lookup import find_session
    from orbit.sessions.monitor import take_snapshot

    config, warnings = load_config()
    warn_all(warnings)
    agent, task = runs.split_mention(" ".join(arguments.task))
    if task == "-":
        text = text_from([task], runs.MAX_TASK_CHARS)
        runs.check_task(text)
        agent, task = (agent, text) if agent else runs.split_mention(text)
    if arguments.session is None:
        started = runs.dispatch(
            agent or runs.default_agent(config), task, arguments.dir or ".", config
        )
    else:
        session = find_session(take_snapshot(config).sessions, arguments.session)
        if agent not in (None, session.agent):
            raise OrbitError(f"that is a {session.agent} session; leave out @{agent}")
        started = runs.follow_up(session, task, config, arguments.dir)
    started = runs.await_acceptance(started)
    if arguments.json:
        key = started.key
        print_json({"id": key, "agent": started.agent, "cwd": started.cwd, "log": log_path(key)})
    else:
        print(started.key)
    return 0
