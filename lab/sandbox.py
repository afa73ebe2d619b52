"""A throwaway machine: its own home, tmux folder and environment, and mock model servers."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import psutil

from lab import homes, mock_anthropic, mock_gemini, mock_openai
from lab.terminal import CONFIG, Terminal, run_tmux

REPOSITORY = Path(__file__).resolve().parent.parent
TOOLS = REPOSITORY / ".tools"
AGENT_BIN = TOOLS / "agents/node_modules/.bin"
ORBIT = str(Path(sys.executable).with_name("orbit"))
# Every process started here inherits this variable, which is how `close` finds them all.
MARK = "ORBIT_LAB_SANDBOX"


class Sandbox:
    def __init__(self) -> None:
        # Directly under /tmp, as a socket's path may not pass about 100 bytes.
        self.root = Path(tempfile.mkdtemp(prefix="lab-", dir="/tmp")).resolve()
        self.home = self.root / "home"
        self.home.mkdir()
        (self.root / "tmp").mkdir()
        self.anthropic_log = self.root / "anthropic.jsonl"
        self.openai_log = self.root / "openai.jsonl"
        self.gemini_log = self.root / "gemini.jsonl"
        self._socket = self.root / "terminals"
        self._servers: list = []
        self.env = {
            MARK: str(self.root),
            "HOME": str(self.home),
            "PATH": f"{AGENT_BIN}:{os.environ['PATH']}",
            "TMPDIR": str(self.root / "tmp"),
            "TMUX_TMPDIR": str(self.root),
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "COLORTERM": "truecolor",
            "ORBIT_NO_UPDATE": "1",
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        (self.home / ".gitconfig").write_text(
            "[user]\nname = test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n"
        )
        self.prefer(Path(ORBIT).parent)

    def prefer(self, folder: Path) -> None:
        """Put a folder first on the PATH."""
        self.env["PATH"] = ":".join(dict.fromkeys([str(folder), *self.env["PATH"].split(":")]))
        # Debian's /etc/profile resets PATH, so a login shell needs it put back, as a user's does.
        (self.home / ".profile").write_text(f'export PATH="{self.env["PATH"]}"\n')

    def __enter__(self) -> "Sandbox":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start_models(self) -> None:
        """Start the mock model servers, and point the real CLIs at them."""
        for name in ("claude", "codex", "copilot"):
            assert (AGENT_BIN / name).exists(), f"{name} is not installed. Run: make rig"
        anthropic = mock_anthropic.Server(0, self.anthropic_log)
        openai = mock_openai.Server(0, str(self.openai_log), bodies=True)
        gemini = mock_gemini.Server(0, self.gemini_log)
        for server in (anthropic, openai, gemini):
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
            self._servers.append(server)
        self.env |= homes.configure(self.home, *(server.server_port for server in self._servers))
        # Copilot unpacks itself on its first run in a home. Sandboxes share one copy.
        self.env["COPILOT_CACHE_HOME"] = str(TOOLS / "agents/copilot-cache")

    def project(self, name: str = "work/api", trusted: bool = True) -> Path:
        """A git repository with one commit, under the home."""
        path = self.home / name
        if not path.exists():
            path.mkdir(parents=True)
            self.run("git", "init", "-q", cwd=path)
            self.run("git", "commit", "-q", "--allow-empty", "-m", "Start", cwd=path)
        if trusted and self._servers:
            homes.trust(self.home, path)
        return path

    def write_config(self, text: str) -> Path:
        path = self.home / ".config/orbit/config.toml"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def run(self, *command, cwd=None, env=None, stdin="", check=True, timeout=120):
        done = subprocess.run(
            [str(word) for word in command],
            cwd=cwd or self.home,
            env=self.env | (env or {}),
            input=stdin,
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        assert not check or done.returncode == 0, f"{command}: {done.stdout}{done.stderr}"
        return done

    def orbit(self, *words, **options) -> subprocess.CompletedProcess:
        return self.run(ORBIT, *words, **options)

    def rows(self) -> list[dict]:
        return json.loads(self.orbit("--json").stdout)

    def row(self, session_id: str) -> dict | None:
        return next((row for row in self.rows() if row["id"] == session_id), None)

    def terminal(self, *command, cwd=None, env=None, size=(120, 36)) -> Terminal:
        """Run a command in a new terminal. It sees no sign of the tmux that draws it."""
        if not self._socket.exists():
            (self.root / "terminals.conf").write_text(CONFIG)
            self.run("tmux", "-u", "-S", self._socket, "-f", self.root / "terminals.conf", "start")
        variables = [f"{name}={value}" for name, value in (self.env | (env or {})).items()]
        # tmux ends a command at a word that ends in a semicolon.
        words = [f"{w[:-1]}\\;" if w.endswith(";") else w for w in map(str, command)]
        pane = run_tmux(
            self._socket,
            *("new-session", "-d", "-P", "-F", "#{pane_id}", "-c", str(cwd or self.home)),
            *("-x", str(size[0]), "-y", str(size[1]), "env", "-i", *variables, *words),
        )
        return Terminal(self._socket, pane.strip())

    def dashboard(self, *flags: str, **options) -> Terminal:
        terminal = self.terminal(ORBIT, *flags, **options)
        terminal.wait_for("SESSIONS")
        return terminal

    def processes(self) -> list[psutil.Process]:
        """Every process that this sandbox started, and no other."""
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if process.environ().get(MARK) == str(self.root) and process.pid != os.getpid():
                    found += [process, *process.children(recursive=True)]
        return list(set(found))

    def close(self) -> None:
        while started := self.processes():
            for process in started:
                with contextlib.suppress(psutil.Error):
                    process.kill()
        for server in self._servers:
            server.shutdown()
            server.server_close()
        shutil.rmtree(self.root, ignore_errors=True)
