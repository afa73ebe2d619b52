"""How one entry of the list looks: two lines."""

from rich.style import Style
from textual.strip import Strip

from orbit import paths, text
from orbit.agents import AGENTS
from orbit.model import Session, State, Status
from orbit.sessions.view import Heading
from orbit.ui import theme
from orbit.ui.widgets.lines import Span, line, span_width

TEXT_TAGS: dict[str, Span] = {
    agent.name: (agent.tag, Style(color=agent.colour, bold=True)) for agent in AGENTS.values()
}
UNKNOWN_TAG: Span = ("??", theme.MUTED)
_GAP: Span = (" ", theme.PLAIN)
# Below this width a row has room only for its place and title.
NARROW = 30


def ago(moment: float, now: float) -> str:
    """Never in seconds: a count of them would keep an idle screen redrawing."""
    return "now" if now - moment < 60 else text.age(now - moment)


def title_of(session: Session) -> str:
    return text.one_line(session.title, 300) or (
        "New session" if session.status.running else "Untitled"
    )


def state_word(status: Status) -> str:
    if status.preparing:
        return "preparing"
    return f"{status.state}?" if status.is_guess else status.state


def heading_lines(heading: Heading, width: int) -> tuple[Strip, Strip]:
    name = [(f" {text.one_line(heading.name)}", theme.KEY), (f" {heading.size:,} ", theme.MUTED)]
    rule = "─" * (width - span_width(name) - 1)
    return line([], width), line([*name, (rule, theme.MUTED)], width)


def session_lines(
    session: Session, tag: Span, width: int, now: float, selected: Style | None
) -> tuple[Strip, Strip]:
    """`selected` is the tint of the selected row, and None for the others."""
    status, style = session.status, theme.STATES[session.status.state]
    dormant = status.state is State.IDLE
    edge: Span = _GAP if selected is None else ("▌", theme.ACCENT)
    place = text.one_line(paths.short(session.cwd)) or "–"
    head = [edge, (text.ICONS[status.state], style), _GAP, tag, _GAP]
    if session.host:
        head.append((f"{text.one_line(session.host)}:", theme.ACCENT))
    head.append((place, theme.MUTED if dormant else theme.PLAIN))
    if session.wave:
        head.append((f" ≈ {text.one_line(session.wave)}", theme.ACCENT))
    blocked = status.state is State.NEEDS_ATTENTION
    moment = (status.since if blocked else None) or session.modified
    marks = [
        (f"{mark} ", mark_style)
        for shown, mark, mark_style in (
            (session.alerts, "!", theme.ATTENTION),
            (session.pinned, "★", theme.ACCENT),
            (session.hidden, "hidden", theme.MUTED),
        )
        if shown
    ]
    figures = [*marks, (f"{text.count(session.tokens):>5} {ago(moment, now):>4} ", theme.MUTED)]
    bold = selected is not None or status.unread
    body = [
        edge,
        ("     ", theme.PLAIN),
        (title_of(session), theme.STRONG if bold else theme.PLAIN),
    ]
    word = [("", theme.PLAIN)] if dormant else [(f"{state_word(status)} ", style)]
    if status.unread:
        word.insert(0, ("new ", theme.KEY))
    narration = status.dispatch.activity if status.dispatch and status.running else None
    if news := status.waiting_for if blocked else narration:
        # The row itself says what is being asked or done, in up to half of its width.
        word = [(f"{text.one_line(news, max(8, width // 2 - 2))} ", style)]
    if width < NARROW:
        figures, word = marks, []
    return line(head, width, figures, selected), line(body, width, word, selected)
