"""Detach from the wave and stop its broker. The agents keep running."""

from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    pass


def run(arguments: Namespace) -> int:
    from orbit.cli.wave import asking, session
    from orbit.wave.launch import closing, running

    with session.winding_down() as (_, receipt):
        if not receipt:
            asking.say("There is no wave here.")
        elif (state := running.state(receipt, running.look(receipt))) != "active":
            asking.say(f"{receipt.session_name} is already {state}.")
        else:
            closing.pause(receipt)
            asking.say(f"Paused {receipt.session_name}. Resume it with: orbit wave start")
    return 0
