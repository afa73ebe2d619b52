"""A dispatched session's state, which its runner takes from the agent's own event stream."""

import contextlib

from orbit.errors import OrbitError
from orbit.files import stamp
from orbit.model import Dispatch, Session, State, Status
from orbit.records import dispatches
from orbit.records.dispatches import Run
from orbit.sessions.evidence import Evidence, Look
from orbit.text import one_line

# A run that needs nothing from the user is an ordinary dormant session after this long.
SHOWN_FOR = 24 * 3600
# An agent whose runner has died takes a moment to leave, and writes to its transcript as it does.
LAST_WORDS = 10.0


class Source(Evidence):
    def amend(self, look: Look) -> None:
        look.watch.add(dispatches.folder())
        newest = {run.key: run for run in dispatches.load_all(look.warnings)}
        for recorded in newest.values():
            if not (run := _checked(recorded, look)):
                continue
            if run.status != "running" and _is_over(run, look):
                for each in dispatches.runs_of(run.key):
                    if each.started <= run.started:
                        dispatches.forget(each)
            else:
                _show(run, look)


def _checked(run: Run, look: Look) -> Run | None:
    """`run`, as failed if nothing is running it."""
    if run.status != "running" or run.owner_lives():
        return run
    # The owner may have written its last word, or handed over, since the record was read.
    if (latest := dispatches.load(run.id)) != run:
        return latest and _checked(latest, look)
    run = run.ending("failed", look.now, dispatches.RUNNER_DIED)
    with contextlib.suppress(OrbitError):
        dispatches.save(run)
    return run


def _is_over(run: Run, look: Look) -> bool:
    """Whether the session has moved on: taken over in any terminal, or long finished."""
    if run.status in ("finished", "cancelled") and look.now - run.ended > SHOWN_FOR:
        return True
    if run.session in look.signals and look.signals[run.session][1].opened > run.ended:
        return True
    row = look.rows.get(run.key)
    if row and row.status.preparing and row.status.pane:
        return True
    look.watch.add(run.transcript)
    found = stamp(run.transcript)
    if run.error == dispatches.RUNNER_DIED:
        touched = look.now if run.session in look.signals else found[1] / 1e9 if found else 0
        return touched > run.ended + LAST_WORDS
    return run.size is not None and found is not None and found[0] != run.size


def _show(run: Run, look: Look) -> None:
    if run.transcript:
        indexed = look.catalogue.row(run.session)
        if not (look.states_only and indexed and indexed.path):
            look.watch |= look.catalogue.update_session(run.agent, run.session, [run.transcript])
            indexed = look.catalogue.row(run.session)
        if indexed:
            look.rows.setdefault(run.session, indexed)
    if run.status == "running":
        look.pids.add(run.pid)
        if not run.session:
            _hide_unnamed_twin(run, look)
    elif run.status == "cancelled" and not (run.key in look.rows and look.rows[run.key].path):
        return
    look.set_status(blank_row(run), status_of(run))


def blank_row(run: Run) -> Session:
    """What stands for a run until its agent has written a transcript."""
    title = one_line(run.prompt, 200)
    return Session(run.agent, run.key, title, run.cwd, modified=run.started, last_prompt=run.prompt)


def _hide_unnamed_twin(run: Run, look: Look) -> None:
    """The agent locks its new session a moment before it tells the runner the id."""
    from orbit.processes import lineage

    for session_id, (_, signal) in look.signals.items():
        if run.pane and signal.opened >= run.started - 1 and run.pid in lineage(signal.pid):
            look.rows.pop(session_id, None)


def status_of(run: Run) -> Status:
    summary = Dispatch(run.status, run.prompt, run.activity, run.pending, run.error)
    status = Status(source="dispatch", since=run.ended or run.started, dispatch=summary)
    match run.status:
        case "running":
            pid = run.pid if run.pane else None
            return status._replace(
                state=State.WORKING, where="orbit", pid=pid, pane=run.pane or None
            )
        case "finished":
            return status._replace(state=State.FINISHED)
        case "cancelled":
            return status
    return status._replace(
        state=State.NEEDS_ATTENTION,
        reason=run.reason or ("error" if run.status == "failed" else "stopped"),
        waiting_for=run.pending or run.error,
    )
