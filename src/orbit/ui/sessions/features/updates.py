"""Update in the background, and restart as the new version once the user's hands are still."""

import os
import sys
import time

from orbit import __version__
from orbit.ui.sessions.app import Dashboard
from orbit.update import background, schedule

# The first look waits until start-up is over. Later ones only ask whether a day has passed.
FIRST_LOOK = 1.0
LOOK_EVERY = 3600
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
        dashboard.say(f"{report['message']}; restarting when you pause", sticky=True)
        dashboard.set_interval(0.5, lambda: _restart_if_still(dashboard, report["script"]))


def _restart_if_still(dashboard: Dashboard, script: str) -> None:
    still = time.monotonic() - dashboard.last_key_at > STILL_FOR
    if still and dashboard.is_browsing:
        environment = os.environ | {_RESTARTED: __version__}
        dashboard.exit(lambda: os.execve(script, [script, *sys.argv[1:]], environment))
