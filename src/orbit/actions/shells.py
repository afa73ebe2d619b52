"""Write, in a shell's own language, the lines that start an agent once its rc files have run."""

import os
from collections.abc import Mapping, Sequence

POSIX = frozenset({"bash", "zsh", "sh", "dash", "ash", "ksh", "mksh"})
KNOWN = POSIX | {"fish"}
# A shell sets these for itself, and may refuse to have them set.
_ITS_OWN = frozenset({"PS1", "PS2", "IFS", "UID", "EUID", "PPID", "SHELLOPTS", "BASHOPTS"})


def name_of(program: str) -> str:
    """`zsh` for /bin/zsh, and for the `-zsh` that a login shell calls itself."""
    return os.path.basename(program).lstrip("-")


def login_argv(program: str, line: str) -> list[str]:
    """Run `line` in an interactive login shell."""
    # With job control, zsh would suspend the rest of the line along with a stopped agent.
    return [program, *(["+m"] if name_of(program) == "zsh" else []), "-l", "-i", "-c", line]


def quote(shell: str, word: str) -> str:
    """Always quoted: even a plain word may be one of zsh's global aliases."""
    if shell == "fish":
        return "'" + word.replace("\\", "\\\\").replace("'", "\\'") + "'"
    return "'" + word.replace("'", "'\\''") + "'"


def evaluate(shell: str, argv: Sequence[str]) -> str:
    """One line that runs `argv`, and then runs what it printed."""
    command = " ".join(quote(shell, word) for word in argv)
    return f"eval ({command} | string collect)" if shell == "fish" else f'eval "$({command})"'


def overrides(wanted: Mapping[str, str], found: Mapping[str, str]) -> dict[str, str]:
    """What to set so that orbit's variables hold again. Those that the rc files added stay."""
    target = {**wanted, "PATH": merge_paths(wanted.get("PATH", ""), found.get("PATH", ""))}
    return {
        name: value
        for name, value in target.items()
        if found.get(name) != value
        and name not in _ITS_OWN
        and name.isascii()
        and name.isidentifier()
    }


def merge_paths(wanted: str, found: str) -> str:
    """orbit's PATH with the folders that the rc files added.

    Those that they put in front stay in front, which is how a version manager's shims work.
    """
    ours, theirs = (path.split(":") if path else [] for path in (wanted, found))
    first_shared = next((at for at, folder in enumerate(theirs) if folder in ours), len(theirs))
    return ":".join(dict.fromkeys([*theirs[:first_shared], *ours, *theirs]))


def script(
    shell: str, argv: Sequence[str], cwd: str, variables: Mapping[str, str], tty: str
) -> str:
    """Lines that run `argv` in `cwd`, and end the shell with its exit code."""
    # Left bare, the first word can be an alias.
    is_plain = argv[0].isascii() and all(each.isalnum() or each in "_-./+" for each in argv[0])
    program = argv[0] if is_plain else None
    command = " ".join([program or quote(shell, argv[0]), *(quote(shell, w) for w in argv[1:])])
    enter = f"{'builtin' if shell in ('bash', 'zsh', 'fish') else 'command'} cd {quote(shell, cwd)}"
    if shell == "fish":
        exports = [f"set -gx {name} {quote(shell, value)}" for name, value in variables.items()]
        lines = [f"{enter}; or exit", *exports, command, "exit $status"]
    else:
        exports = [f"export {name}={quote(shell, value)}" for name, value in variables.items()]
        lines = [f"{enter} || exit", *exports, f"exec <>{quote(shell, tty)} >&0 2>&0", command]
        # No prompt follows at which to type `fg`, so an agent that Ctrl+Z stopped goes on at once.
        # A stopped job's code is 128 plus 17 to 22.
        stopped = '[ "$code" -ge 145 ] && [ "$code" -le 150 ]'
        lines += ["code=$?", f"while {stopped}; do fg >/dev/null; code=$?; done"]
        # bash would say "logout" under the agent's last words.
        lines.append('exit "$code" 2>/dev/null')
    return "\n".join(lines)
