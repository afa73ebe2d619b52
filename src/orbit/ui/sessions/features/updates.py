"""Update in the background, and restart as the new version once the user's hands are still."""

import os
import sys
import time

from orbit import __version__
from orbit.ui.sessions.app import Dashboard
from orbit.update import background, news, schedule

# The first look waits until start-up is over. Later ones only ask whether a day has passed.
FIRST_LOOK = 1.0
LOOK_EVERY = 3600
LISTEN_EVERY = 1.0
STILL_FOR = 3.0
# Tells the new version which one it replaced.
_RESTARTED = "ORBIT_UPDATED_FROM"


def install(dashboard: Dashboard) -> None:
    def look() -> None:
        dashboard.background(lambda: _update(dashboard))

    if previous := os.environ.pop(_RESTARTED, ""):
        dashboard.say(f"this is orbit {__version__}, updated from {previous}")
    if dashboard.config.update.auto:
        dashboard.set_timer(FIRST_LOOK, look)
        dashboard.set_interval(LOOK_EVERY, look)
    _restart_when_replaced(dashboard)


def _update(dashboard: Dashboard) -> None:
    if schedule.claim_check():
        for report in background.reports():
            dashboard.soon(lambda each: _show(dashboard, each), report)


def _show(dashboard: Dashboard, report: background.Report) -> None:
    if "doing" in report:
        dashboard.say(report["doing"], sticky=True)
    elif "error" in report:
        dashboard.say(f"{report['error']}; staying on {__version__}", "warning")
    elif report["status"] == "updated":
        _say_updated(dashboard, report["version"])


def _say_updated(dashboard: Dashboard, release: str) -> None:
    dashboard.say(f"updated orbit to {release}; restarting when you pause", sticky=True)


def _restart_when_replaced(dashboard: Dashboard) -> None:
    """By its own update, another dashboard's, or `orbit update`."""
    listener, told = news.Listener(), None

    def listen() -> None:
        nonlocal told
        if not (installed := listener.heard()):
            return
        if installed != told:
            told = installed
            _say_updated(dashboard, installed.release)
        if time.monotonic() - dashboard.last_key_at > STILL_FOR and dashboard.is_browsing:
            script, environment = installed.script, os.environ | {_RESTARTED: __version__}
            dashboard.exit(lambda: os.execve(script, [script, *sys.argv[1:]], environment))

    dashboard.set_interval(LISTEN_EVERY, listen)
