"""The drive loop: watch a wave with nobody attached, call for help, and say how it ended."""
