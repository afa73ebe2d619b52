"""Print docs/keys.md from the dashboard's key table."""

from orbit.ui.keys import SECTIONS, Keymap

INTRODUCTION = """\
# Keys

`?` shows these in the dashboard. Keys marked * work even while the [live pane](driving.md) has the
focus; there, every other key goes to the agent.

To rebind an action, name it under `[keys]` in [the config](config.md). A key that you give to one
action leaves any other.

```toml
[keys]
jump = ["b", "ctrl+b"]
full_screen = "f2"
```"""


def main() -> None:
    keymap = Keymap({})
    print(INTRODUCTION)
    for section, bindings in SECTIONS.items():
        print(f"\n## {section}\n\n| Key | Does | Action |\n|---|---|---|")
        for binding in bindings:
            keys = " ".join(f"`{label}`" for label in keymap.labels(binding.action))
            print(f"| {keys}{' *' * binding.in_pane} | {binding.help} | `{binding.action}` |")


if __name__ == "__main__":
    main()
