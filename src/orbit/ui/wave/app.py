"""The wave dashboard as a program of its own."""

import gc

from orbit.tmux import server
from orbit.ui import theme
from orbit.ui.input.driver import TerminalLost
from orbit.ui.themed import ThemedApp
from orbit.ui.wave.screen import Place, WaveScreen
from orbit.wave.config.settings import BrokerLog
from orbit.wave.lifeline import Lifeline


class WaveDashboard(ThemedApp[None]):
    CSS = theme.CSS

    def __init__(
        self, name: str | None, settings: BrokerLog, look: str, lifeline: Lifeline
    ) -> None:
        super().__init__(look)
        place: Place = "grid" if server.is_inside() else "terminal"
        self._wave_screen = WaveScreen(name, settings, self.exit, place)
        self._lifeline = lifeline

    def get_default_screen(self) -> WaveScreen:
        return self._wave_screen

    def on_mount(self) -> None:
        # On a timer of its own, so that nothing the broker does or fails to do can hold it up.
        self.set_interval(1, self._check_lifeline)
        gc.freeze()

    def _check_lifeline(self) -> None:
        if self._lifeline.is_cut():
            self.post_message(TerminalLost())
