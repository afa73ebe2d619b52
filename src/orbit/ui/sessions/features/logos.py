"""Draw each agent's logo in place of its two letters, where the terminal can."""

from rich.style import Style

from orbit.agents.logos import logos
from orbit.terminal import escapes, graphics
from orbit.terminal.identity import identify
from orbit.terminal.query import from_reply
from orbit.ui.sessions.app import Dashboard


def install(dashboard: Dashboard) -> None:
    if dashboard.config.icons == "text" or not graphics.is_possible():
        return
    terminal = identify()
    if dashboard.config.icons == "logo" or graphics.draws(terminal):
        _use_logos(dashboard)
    elif graphics.may_draw(terminal):
        # It depends on a version that only the terminal itself can tell.
        def on_reply(text: str) -> None:
            if (answered := from_reply(text)) and graphics.draws(answered):
                _use_logos(dashboard)

        dashboard.on_reply.append(on_reply)
        dashboard.write_raw(escapes.ASK_VERSION)


def _use_logos(dashboard: Dashboard) -> None:
    marks = logos()
    images = "".join(graphics.transmit(logo.image_id, logo.png) for logo in marks)
    dashboard.write_raw(images)
    # Images belong to the alternate screen, which attaching in place leaves and clears.
    dashboard.app_resume_signal.subscribe(dashboard, lambda _: dashboard.write_raw(images))
    for logo in marks:
        style = Style(color=f"color({logo.image_id})")
        dashboard.list.tags[logo.agent] = (graphics.PLACEHOLDER, style)
    dashboard.list.redraw()
