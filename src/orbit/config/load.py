"""Read config.toml, with the environment's overrides on top."""

import os

from orbit import paths
from orbit.config.retired import without_retired
from orbit.config.settings import Config, Update
from orbit.config.tables import build, read_toml

OVERRIDES = {
    "ORBIT_ICONS": "icons",
    "ORBIT_THEME": "theme",
    "ORBIT_SPAWN_DELAY": "spawn_delay",
    "ORBIT_TAB_DELAY": "tab_delay",
}


def config_path() -> str:
    return paths.config("config.toml")


def load_config() -> tuple[Config, list[str]]:
    """The settings, and warnings about keys that mean nothing. A bad value raises OrbitError."""
    warnings: list[str] = []
    config = build(Config, read_toml(config_path(), remember=True), config_path(), warnings)
    for variable, key in OVERRIDES.items():
        if value := os.environ.get(variable):
            setting = build(Config.__annotations__[key], value, variable, warnings, key)
            config = config._replace(**{key: setting})
    if os.environ.get("ORBIT_NO_UPDATE", "0") not in ("", "0", "false"):
        config = config._replace(update=Update(auto=False))
    return without_retired(config), warnings
