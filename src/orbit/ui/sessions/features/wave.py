"""Open the dashboard of the selected session's wave."""

from orbit.errors import OrbitError
from orbit.ui.sessions.app import Dashboard


def install(dashboard: Dashboard) -> None:
    async def open_wave() -> None:
        session = dashboard.selected
        if not session or not session.wave:
            raise OrbitError("this session is not in a wave; start one with `orbit wave start`")
        if session.host:
            raise OrbitError(f"its wave runs on {session.host}; run `orbit wave dashboard` there")
        from orbit.ui.wave.screen import WaveScreen
        from orbit.wave.board.follower import log_settings

        def leave() -> None:
            if screen.is_active:
                screen.dismiss()

        screen = WaveScreen(session.wave, log_settings(session.wave), leave, "page")
        await dashboard.push_screen(screen)

    dashboard.handle(wave=open_wave)
