"""Lay out a wave's window: the dashboard across the top, and the agents in rows below it."""

from collections.abc import Mapping, Sequence
from itertools import accumulate

from orbit.tmux import layout, server
from orbit.wave.config.settings import WaveConfig

PER_ROW = 5
# One line for the label and one for the program.
_SMALLEST = 2


def _shares(length: int, count: int) -> list[tuple[int, int]]:
    """The start and size of `count` equal parts, with a border between each two."""
    size, spare = divmod(length - (count - 1), count)
    sizes = [size + (index < spare) for index in range(count)]
    return list(zip(accumulate((one + 1 for one in sizes), initial=0), sizes, strict=False))


def describe(width: int, height: int, agents: int, dashboard: bool) -> str | None:
    """The layout in tmux's own notation; None if the window is too small for it."""
    counts = [min(PER_ROW, agents - first) for first in range(0, agents, PER_ROW)]
    needed = len(counts) * (_SMALLEST + 1) - 1
    top = min(height // 2, height - needed - 1) + 1 if dashboard and counts else 0
    if not counts or height - top < needed or (dashboard and top <= _SMALLEST) or width < 15:
        return None
    rows = [f"{width}x{top - 1},0,0,0"] if dashboard else []
    for count, (offset, tall) in zip(counts, _shares(height - top, len(counts)), strict=True):
        cells = [f"{wide}x{tall},{x},{top + offset},0" for x, wide in _shares(width, count)]
        row = f"{width}x{tall},0,{top + offset}{{{','.join(cells)}}}"
        rows.append(row if count > 1 else cells[0])
    body = f"{width}x{height},0,0[{','.join(rows)}]" if len(rows) > 1 else rows[0]
    checksum = 0
    for byte in body.encode():
        checksum = ((checksum >> 1) + ((checksum & 1) << 15) + byte) & 0xFFFF
    return f"{checksum:04x},{body}"


def _window(pane: str) -> tuple[int, int, list[str]]:
    """The size of a pane's window, and its panes in order."""
    listing = server.run("list-panes", "-t", pane, "-F", "#{window_width} #{window_height} #D")
    rows = [line.split() for line in listing.splitlines()]
    return int(rows[0][0]), int(rows[0][1]), [row[2] for row in rows]


def tile(order: Sequence[str], dashboard: str | None) -> None:
    """Arrange the window of the first pane in `order`. Panes that the user added go last."""
    width, height, present = _window(order[0])
    commands: list[server.Command] = []
    for index, pane in enumerate(pane for pane in order if pane in present):
        if present[index] != pane:
            commands.append(["swap-pane", "-d", "-s", pane, "-t", present[index]])
            other = present.index(pane)
            present[index], present[other] = pane, present[index]
    on_top = dashboard == present[0]
    shape = describe(width, height, len(present) - on_top, on_top) or "tiled"
    server.run_all([*commands, ["select-layout", "-t", order[0], shape]])


def add_pane(beside: str, cwd: str) -> str:
    """A new pane in the same window, out of place until the next `tile`."""
    # The last split may have left no room for another.
    server.run("select-layout", "-t", beside, "tiled")
    return layout.new_split(beside, cwd, flags=["-h"])


def fit(pane: str, width: int, height: int) -> None:
    server.run_all(layout.fit_commands(pane, width, height))


def decorate(labels: Mapping[str, str], config: WaveConfig) -> None:
    """Name each pane in its top border."""
    first = next(iter(labels))
    commands = [["set-option", "-t", first, "mouse", "on" if config.mouse else "off"]]
    if config.layout.border_affordances:
        options = {
            "pane-border-status": "top",
            "pane-border-format": " #{pane_index}: #{@paw_label} ",
            "pane-active-border-style": "fg=cyan,bold",
        }
        commands += [["set-option", "-w", "-t", first, *option] for option in options.items()]
    commands += [["set-option", "-p", "-t", pane, "@paw_label", labels[pane]] for pane in labels]
    server.run_all(commands)
