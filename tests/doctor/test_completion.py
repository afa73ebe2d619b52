import re

import pytest

from lab.sandbox import REPOSITORY

START = {
    "bash": ("bash", "--norc"),
    "zsh": ("zsh", "-f"),
    "fish": ("fish", "--no-config"),
}


def documented_line(shell):
    page = (REPOSITORY / "docs/install.md").read_text()
    line = re.search(rf"(?m)^\| {shell} \|.*\| `(.*)` \|$", page)[1].replace("\\|", "|")
    return f"autoload -U compinit; compinit -u; {line}" if shell == "zsh" else line


@pytest.mark.parametrize("shell", START)
def test_tab_completes_verbs_options_and_choices(sandbox, shell):
    terminal = sandbox.terminal(*START[shell])
    terminal.type(f"{documented_line(shell)}; echo load''ed\r")
    terminal.wait_for("loaded")

    for typed, whole in [
        ("orbit doc\t--j\t", "orbit doctor --json"),
        ("orbit --no-u\t", "orbit --no-update"),
        ("orbit completion z\t", "orbit completion zsh"),
        ("orbit wave pur\t", "orbit wave purge"),
    ]:
        terminal.press("C-u", "C-l")
        terminal.wait_until_gone("orbit")
        terminal.type(typed)
        terminal.wait_for(whole)
