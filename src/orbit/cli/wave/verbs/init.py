"""Give this repository a wave config, the scripts and the orchestrator's skill.

It also adds a short marked section to AGENTS.md. `start` works without any of this.
"""

import os
from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    pass


def run(arguments: Namespace) -> int:
    from orbit.cli.output import warn_all
    from orbit.cli.wave import asking, session
    from orbit.wave.kit import files, texts

    context = session.open_context()
    top = context.repo.top
    files.hide(context.repo)
    created = files.write_config(top)
    warn_all(files.write_tools(top, context.config))
    files.write_pointer(top)
    asking.say(f"{'Created' if created else 'Kept'} {os.path.join(top, files.CONFIG)}")
    asking.say(f"Wrote {name}" for name in (texts.BROKER_SCRIPT, texts.SWEEP_SCRIPT, texts.SKILL))
    asking.say("Commit the config and AGENTS.md. git ignores the rest.")
    return 0
