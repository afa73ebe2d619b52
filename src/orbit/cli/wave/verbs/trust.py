"""Let this repository's wave config run the commands that it names now.

A command that changes needs your trust again.
"""

from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--yes", action="store_true", help="do not ask")
    choice.add_argument("--revoke", action="store_true", help="withdraw your trust")


def run(arguments: Namespace) -> int:
    from orbit.cli.wave import asking
    from orbit.errors import OrbitError
    from orbit.git.worktrees import main_checkout
    from orbit.wave.config import trust
    from orbit.wave.config.load import load_wave_config, repo_config_path

    repo = main_checkout(".").top
    if arguments.revoke:
        trust.revoke(repo)
        asking.say(f"{repo} is no longer trusted.")
        return 0
    asked = load_wave_config(repo).untrusted
    if not asked:
        asking.say("Nothing here is waiting for your trust.")
        return 0
    asking.say(trust.describe(repo_config_path(repo), asked))
    if not arguments.yes and not asking.has_terminal():
        raise OrbitError("there is no terminal to ask on; pass --yes to trust these settings")
    if not arguments.yes and not asking.confirm("Trust these settings?"):
        raise asking.Cancelled
    trust.grant(repo, asked)
    asking.say("Trusted.")
    return 0
