"""Keep the journal's agents and rules in step with the receipt and the config."""

import time

from orbit.records.rosters import Agent, Rules, Worktree
from orbit.records.waves import Receipt
from orbit.wave.broker.looks import from_now_on
from orbit.wave.broker.publish import Transaction, open_journal, publishing
from orbit.wave.config.settings import WaveConfig


def rules_for(receipt: Receipt, config: WaveConfig) -> Rules:
    supervisor, supervised = config.supervisor, receipt.mode == "supervisor"
    return Rules(
        stall_seconds=config.broker.wave_stall_minutes * 60,
        republish_seconds=config.broker.watcher.ttl,
        nudge_on_commit=supervisor.verify_on_commit_nudge,
        conflicts=supervised,
        window_seconds=supervisor.conflict.window_seconds,
        warn_on_intent_overlap=supervisor.conflict.warn_on_intent_overlap,
        escalate_on_violation=supervisor.conflict.escalate_on_violation,
        learnings=supervised and supervisor.learnings,
        publish_learnings=supervisor.learnings_config.broker_publish == "auto",
        supervisor_cli=config.supervisor_cli,
    )


def follow(receipt: Receipt, config: WaveConfig) -> None:
    """Give each of the receipt's agents an inbox and a watcher, and forget those that have left.

    Commits count from this moment on. It is safe to call again, and without a host.
    """
    if not receipt.broker_port:
        return
    wanted = {
        one.agent_id: Worktree(one.worktree_path, one.cli, one.spec_id, one.branch)
        for one in receipt.worktrees
    }
    with open_journal(receipt) as journal:
        known = journal.read().worktrees
        # git runs before the journal is locked.
        fresh = {
            name: from_now_on(one, time.time())
            for name, one in wanted.items()
            if name not in known or known[name].path != one.path
        }
        with publishing(journal) as transaction:
            state = transaction.state
            state.rules = rules_for(receipt, config)
            for name, one in list(state.worktrees.items()):
                if one.branch and name not in wanted:
                    _forget(transaction, name)
            for name, one in wanted.items():
                kept = state.worktrees.get(name)
                base = kept if kept and kept.path == one.path else fresh.get(name, one)
                enrol(
                    transaction,
                    name,
                    base._replace(cli=one.cli, spec_id=one.spec_id, branch=one.branch),
                )


def enrol(transaction: Transaction, name: str, worktree: Worktree) -> None:
    transaction.state.worktrees[name] = worktree
    if name not in transaction.state.agents:
        transaction.state.agents[name] = Agent()


def _forget(transaction: Transaction, name: str) -> None:
    state = transaction.state
    for table in (state.agents, state.worktrees, state.changes, state.intents, state.questions):
        table.drop(name)
    for key, conflict in list(state.conflicts.items()):
        if name in conflict.agents:
            state.conflicts.drop(key)
    transaction.journal.drop_inbox(name)
