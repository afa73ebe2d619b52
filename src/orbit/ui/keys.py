"""The one table of the main dashboard's keys. It drives the handlers, footer, help and docs."""

from collections.abc import Mapping
from typing import NamedTuple

from textual.keys import key_to_character

from orbit.config.tables import suggestion


class Binding(NamedTuple):
    # Its name under [keys] in config.toml.
    action: str
    # Characters as they are, other keys by name.
    keys: tuple[str, ...]
    help: str
    # Its word in the footer, if it has a place there.
    hint: str = ""
    # orbit takes it even while the live pane has the focus.
    in_pane: bool = False
    # It acts on the selected session.
    needs_row: bool = False


SECTIONS: dict[str, tuple[Binding, ...]] = {
    "Act": (
        Binding("attach", ("enter",), "attach, resuming if need be", "attach", needs_row=True),
        Binding("attach_inline", ("i",), "attach here; ctrl+o d returns", needs_row=True),
        Binding("attach_tab", ("t",), "attach in a new tab", needs_row=True),
        Binding("attach_window", ("w",), "attach in a new window", needs_row=True),
        Binding("new", ("n",), "new session: same agent, dir", "new"),
        Binding("compose", ("N",), "new session: any agent or dir"),
        Binding("dispatch", ("d",), "dispatch a task", "dispatch"),
        Binding("follow_up", ("D",), "dispatch onto this session", needs_row=True),
        Binding("kill", ("x",), "stop it, or dismiss its run", needs_row=True),
        Binding("restore", ("R",), "restore those that were live"),
    ),
    "Live pane": (
        Binding("jump", ("b",), "go to the longest blocked", "blocked"),
        Binding("focus", ("tab",), "switch between list and pane", "drive", in_pane=True),
        Binding("leave", ("ctrl+g",), "back to the list", in_pane=True),
        Binding("full_screen", ("ctrl+f",), "full-screen pane", in_pane=True),
        Binding("wider", ("ctrl+e",), "wider pane", in_pane=True),
        Binding("literal", ("ctrl+o",), "send the next key to the agent", in_pane=True),
    ),
    "Read": (
        Binding("search", ("f",), "search prompts and replies", "search"),
        Binding("search_tools", ("ctrl+t",), "search tools and output too"),
        Binding("read", ("v",), "read the conversation", "read", needs_row=True),
        Binding("summarise", ("s",), "summarise it", needs_row=True),
        Binding("summarise_all", ("S",), "summarise all shown, or cancel"),
        Binding("diff", ("c",), "show its git changes", "changes", needs_row=True),
        Binding("usage", ("u",), "tokens and cost", "usage"),
        Binding("wave", ("W",), "open its wave's dashboard", needs_row=True),
        Binding("copy_id", ("y",), "copy its id", needs_row=True),
        Binding("copy_resume", ("Y",), "copy its resume command", needs_row=True),
        Binding("copy_reply", ("ctrl+y",), "copy its last reply", needs_row=True),
    ),
    "List": (
        Binding("down", ("j", "down"), "next session"),
        Binding("up", ("k", "up"), "previous session"),
        Binding("page_down", ("pagedown",), "a page down"),
        Binding("page_up", ("pageup",), "a page up"),
        Binding("first", ("g", "home"), "first session"),
        Binding("last", ("G", "end"), "last session"),
        Binding("filter", ("/",), "filter by title, path, branch", "filter"),
        Binding("back", ("escape",), "clear the filter or search"),
        Binding("sort", ("o",), "sort: age/tokens/project/agent"),
        Binding("group", ("p",), "group: off/project/agent"),
        Binding("all", ("a",), "show old and unused ones too"),
        Binding("pin", ("P",), "pin it, and keep a copy", needs_row=True),
        Binding("rename", ("e",), "rename it", needs_row=True),
        Binding("hide", ("h",), "hide it", needs_row=True),
        Binding("refresh", ("r",), "refresh now"),
        Binding("help", ("?",), "show these keys", "keys"),
        Binding("quit", ("q", "ctrl+c"), "quit; sessions carry on", "quit"),
    ),
}
BINDINGS = {binding.action: binding for section in SECTIONS.values() for binding in section}

_SYMBOLS = {
    "enter": "⏎",
    "escape": "esc",
    "up": "↑",
    "down": "↓",
    "pageup": "pgup",
    "pagedown": "pgdn",
}
_ALIASES = {"esc": "escape", "return": "enter", "pgup": "pageup", "pgdn": "pagedown", " ": "space"}
_MODIFIERS = {"alt", "ctrl", "shift", "super"}
_NAMES = {
    *("enter", "escape", "tab", "space", "backspace", "delete", "insert", "home", "end"),
    *("up", "down", "left", "right", "pageup", "pagedown", *(f"f{n}" for n in range(1, 25))),
}


class Keymap:
    """The table with the user's `[keys]` applied. A key given to one action leaves any other."""

    def __init__(self, overrides: Mapping[str, tuple[str, ...]]) -> None:
        self.warnings: list[str] = []
        chosen = {}
        for action, keys in overrides.items():
            spelt = [_spelt(key) for key in keys]
            if action not in BINDINGS:
                self.warnings.append(
                    f"[keys] has no action {action}{suggestion(action, [*BINDINGS])}"
                )
            elif None in spelt:
                wrong = keys[spelt.index(None)]
                self.warnings.append(
                    f'[keys] {action}: "{wrong}" is not a key like "x" or "ctrl+g"'
                )
            else:
                chosen[action] = tuple(filter(None, spelt))
        taken = {key for keys in chosen.values() for key in keys}
        self.keys = {
            action: chosen.get(action, tuple(key for key in binding.keys if key not in taken))
            for action, binding in BINDINGS.items()
        }
        self._actions = {key: action for action, keys in self.keys.items() for key in keys}

    def action_for(self, key: str, character: str | None) -> str | None:
        """`key` and `character` are those of Textual's key event."""
        *held, name = key.split("+")
        if character and character.isprintable() and set(held) <= {"shift"} and character != " ":
            return self._actions.get(character)
        if name not in _NAMES:
            name = key_to_character(name) or name
        return self._actions.get("+".join([*held, name]))

    def label(self, action: str) -> str:
        """How the screen names an action's first key; empty if it has none."""
        return next(iter(self.labels(action)), "")

    def labels(self, action: str) -> list[str]:
        return [_SYMBOLS.get(key, key) for key in self.keys[action]]


def _spelt(key: str) -> str | None:
    """A key from config.toml as events spell it; None if it is no key."""
    if len(key) == 1 and key != " ":
        return key
    *held, name = key.lower().split("+")
    name = _ALIASES.get(name, name)
    known = set(held) <= _MODIFIERS and (len(name) == 1 or name in _NAMES)
    return "+".join([*sorted(held), name]) if known else None
