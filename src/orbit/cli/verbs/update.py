"""Install the newest version, from where this copy came"""

from argparse import SUPPRESS, ArgumentParser, Namespace

from orbit.cli.output import print_json, warn
from orbit.errors import OrbitError


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--check", action="store_true", help="only say whether there is one")
    parser.add_argument("--json", action="store_true", help="print the outcome as JSON")
    # Older versions run this on a new build before they trust it, so it must stay.
    parser.add_argument("--self-test", action="store_true", help=SUPPRESS)


def run(arguments: Namespace) -> int:
    if arguments.self_test:
        return _load_everything()
    from orbit.update.upgrade import upgrade

    outcome = upgrade(warn, install=not arguments.check)
    if arguments.json:
        print_json(outcome._asdict())
    elif outcome.status == "left alone":
        raise OrbitError(outcome.message)
    else:
        print(outcome.message)
    return int(outcome.status == "left alone")


def _load_everything() -> int:
    from importlib import import_module
    from pkgutil import iter_modules

    from orbit.cli.parser import full_parser
    from orbit.ui.sessions import features

    full_parser()
    for feature in iter_modules(features.__path__):
        import_module(f"{features.__name__}.{feature.name}")
    # A build that could not update again would be the last one.
    import_module("orbit.update.upgrade")
    return 0
