"""Show this repository's wave in this terminal."""

from argparse import ArgumentParser, Namespace

from orbit.errors import OrbitError


def configure(parser: ArgumentParser) -> None:
    pass


def run(arguments: Namespace) -> int:
    from orbit.cli.wave import asking, session
    from orbit.records import waves

    receipt = waves.require().receipt
    if not asking.has_terminal():
        raise OrbitError(f"attaching to {receipt.session_name} needs a terminal")
    session.attach(receipt)
    return 0
