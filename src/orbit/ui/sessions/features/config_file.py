"""Write config.toml on the first run, and announce what is added to it later."""

from orbit.config.upkeep import tend
from orbit.ui.sessions.app import Dashboard


def install(dashboard: Dashboard) -> None:
    def announce(notes: list[str]) -> None:
        if notes:
            dashboard.say("; ".join(notes), "warning")

    dashboard.background(tend, announce)
