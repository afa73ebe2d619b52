"""List the agent CLIs that are installed, and those that you have added."""

from argparse import ArgumentParser, Namespace

from orbit.cli.output import print_json, warn_all


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(arguments: Namespace) -> int:
    from orbit.cli.wave import asking
    from orbit.config.load import load_config
    from orbit.git.layout import checkout_around
    from orbit.git.worktrees import main_checkout
    from orbit.wave.config.load import load_wave_config
    from orbit.wave.launch import clis

    loaded = load_wave_config(main_checkout(".").top if checkout_around(".") else None)
    warn_all(loaded.warnings)
    rows = [
        {
            "name": one.name,
            "display_name": one.label,
            "path": one.path,
            "source": "custom" if one.settings.command else "detected",
            "state": "read by orbit" if one.agent else "self-reported",
        }
        for one in clis.known(loaded.config, load_config()[0]).values()
        if one.path or one.settings.command
    ]
    if arguments.json:
        print_json(rows)
    else:
        table = asking.columns([cell or "not found" for cell in row.values()] for row in rows)
        asking.say(table or "No agent CLI is installed. Add yours with `orbit wave add-cli`.")
    return 0
