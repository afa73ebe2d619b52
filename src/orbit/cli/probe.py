"""`orbit --probe-logos`: show whether this terminal draws the agents' logos."""

import sys

from orbit.agents import AGENTS
from orbit.agents.logos import logos
from orbit.terminal import graphics
from orbit.terminal.identity import MULTIPLEXERS
from orbit.terminal.query import ask


def probe_logos() -> int:
    terminal = ask()
    print(f"This is {terminal}.")
    if terminal.program in MULTIPLEXERS:
        print(f"Logos are off inside {terminal.program}: rows get text tags.")
        return 0
    if not sys.stdout.isatty():
        print("The output is not a terminal, so no logo is drawn.")
        return 0
    for logo in logos():
        agent = AGENTS[logo.agent]
        cells = f"\x1b[38;5;{logo.image_id}m{graphics.PLACEHOLDER}\x1b[39m"
        print(f"{graphics.transmit(logo.image_id, logo.png)}  {cells}  {agent.tag}  {agent.label}")
    if graphics.draws(terminal):
        print('icons = "auto" picks logos here. If you see none above, set icons = "text".')
    else:
        print('icons = "auto" picks text tags here. If you see logos above, set icons = "logo".')
    return 0
