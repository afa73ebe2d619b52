"""Read a wave's agent panes, and type into one."""

from orbit.errors import OrbitError
from orbit.records.waves import Member, Receipt
from orbit.text import plain
from orbit.tmux import keyboard, server
from orbit.wave.launch import running


class Wedged(OrbitError):
    """The text was typed, and the agent has not taken it."""

    exit_code = 2


class Refused(OrbitError):
    """Nothing was typed."""

    exit_code = 3


def with_panes(receipt: Receipt) -> list[tuple[Member, str]]:
    panes = running.look(receipt).agents
    return [(one, panes[one.agent_id].id) for one in receipt.worktrees if one.agent_id in panes]


def find(receipt: Receipt, named: str) -> tuple[Member, str]:
    """An agent and its pane, by id, branch, pane id or the number on the pane's border."""
    for member, pane in with_panes(receipt):
        if named in (member.agent_id, member.branch, pane) or (
            named.isdigit()
            and named == server.run("display-message", "-p", "-t", pane, "#{pane_index}").strip()
        ):
            return member, pane
    raise Refused(f"{named!r} is not an agent's pane in {receipt.session_name}")


def last_lines(pane: str, count: int) -> str:
    lines = keyboard.capture(pane, history=count).rstrip().split("\n")
    return plain("\n".join(line.rstrip() for line in lines[-count:]))


def tell(receipt: Receipt, named: str, text: str) -> None:
    """Submit a prompt to an idle agent, and return once its transcript shows it."""
    from orbit.actions.send import NotNow, send
    from orbit.wave.broker import truth

    member, _ = find(receipt, named)
    config = truth.own_settings()
    session = truth.sessions(receipt, config).get(member.agent_id)
    if not session or not session.status.pane or truth.observe(session).status == truth.EXITED:
        raise Refused(f"orbit sees no agent in the pane of {member.agent_id}, so it typed nothing")
    try:
        send(session, text, config)
    except NotNow as error:
        raise Refused(str(error)) from None
    except OrbitError as error:
        raise Wedged(str(error)) from None
