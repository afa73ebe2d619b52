import sys

from orbit.cli.wave.main import main

sys.exit(main("orbit wave"))
