"""The config file, the state folder, the terminal's features, and updates."""

import os
import shutil
import tempfile
from collections.abc import Iterator

from orbit import __version__, paths
from orbit.agents import AGENTS
from orbit.config.load import config_path, load_config
from orbit.config.settings import Config
from orbit.config.tables import suggestion
from orbit.doctor.check import Check, from_error
from orbit.errors import OrbitError
from orbit.files import make_folder
from orbit.terminal import escapes, graphics, notify, query
from orbit.terminal.identity import Program
from orbit.terminal.tabs import find_route
from orbit.update.installation import find_installer


def check_config() -> tuple[Config, list[Check]]:
    """The settings to check the rest with: the defaults, if the user's do not load."""
    try:
        config, warnings = load_config()
    except OrbitError as error:
        return Config(), [Check("config", "fail", str(error), "correct or remove that setting")]
    for table, names in (("summary", config.summary.by_agent), ("agents", config.agents)):
        warnings += [
            f"[{table}.{name}] names no agent{suggestion(name, list(AGENTS))}"
            for name in names
            if name not in AGENTS
        ]
    checks = [from_error("config", "warn", warning, "remove it") for warning in warnings]
    for program in config.notify_command[:1]:
        if not shutil.which(os.path.expanduser(program)):
            remedy = "give its full path, with each argument as a word of its own"
            checks.append(Check("config", "fail", f"notify_command: no program {program}", remedy))
    exists = os.path.exists(config_path())
    detail = paths.tilde(config_path()) if exists else "the defaults; the dashboard writes the file"
    return config, checks or [Check("config", "ok", detail)]


def check_state_folder() -> Iterator[Check]:
    where = paths.tilde(paths.state())
    try:
        tempfile.TemporaryFile(dir=make_folder(paths.state())).close()
    except OSError as error:
        remedy = "make it writable, or set XDG_STATE_HOME"
        yield Check("state folder", "fail", f"cannot write in {where}: {error.strerror}", remedy)
    else:
        yield Check("state folder", "ok", where)


def check_terminal(config: Config) -> Iterator[Check]:
    terminal = query.ask()
    yield Check("terminal", "ok", str(terminal))
    yield _check_tabs(config)
    outer = list(notify.tmux_clients().values()) if terminal.program is Program.TMUX else []
    channels = sorted({escapes.channel(each) for each in outer or [terminal]})
    ways = [*(channels if config.notify else ()), *config.notify_command[:1]]
    yield Check("notices", "ok", f"through {' and '.join(ways)}" if ways else "off")
    if config.icons == "logo" and not graphics.draws(terminal):
        remedy = 'run `orbit --probe-logos`, or set icons = "auto"'
        yield Check("logos", "warn", f"asked for, but not known to work in {terminal}", remedy)
    else:
        drawn = config.icons != "text" and graphics.is_possible() and graphics.draws(terminal)
        yield Check("logos", "ok", "drawn as images" if drawn else "text tags")


def _check_tabs(config: Config) -> Check:
    try:
        route = find_route(config.tab_delay)
    except OrbitError as error:
        if config.attach in ("tab", "window"):
            return Check("tabs", "warn", str(error), 'run orbit in tmux, or set attach = "smart"')
        return Check("tabs", "ok", f"sessions attach in place: {error}")
    if route.no_tabs:
        return Check("tabs", "ok", f"windows only: {route.no_tabs}")
    return Check("tabs", "ok", f"opened by {route.name}")


def check_updates(config: Config) -> Iterator[Check]:
    try:
        installer = find_installer().name
    except OrbitError as reason:
        yield Check("orbit", "ok", f"{__version__}, which does not update itself: {reason}")
    else:
        when = "daily" if config.update.auto else "by `orbit update`"
        yield Check("orbit", "ok", f"{__version__}, updated {when} with {installer}")
