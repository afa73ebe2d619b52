import pytest

START = {
    "bash": ("bash", "--norc"),
    "zsh": ("zsh", "-f"),
    "fish": ("fish", "--no-config"),
}
LOAD = {
    "bash": 'eval "$(orbit completion bash)"',
    "zsh": 'autoload -U compinit; compinit -u; eval "$(orbit completion zsh)"',
    "fish": "orbit completion fish | source",
}


@pytest.mark.parametrize("shell", START)
def test_tab_completes_verbs_options_and_choices(sandbox, shell):
    terminal = sandbox.terminal(*START[shell])
    terminal.type(f"{LOAD[shell]}; echo load''ed\r")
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
