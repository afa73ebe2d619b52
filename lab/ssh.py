"""A second throwaway machine, behind a real sshd on loopback.

ssh and sshd find a user's files through the password database and not through HOME, so every
file that they would look for is named here.
"""

import contextlib
import getpass
import os
import shlex
import shutil
import socket
import subprocess

import psutil

from lab.sandbox import Sandbox
from lab.waiting import eventually

SSHD = shutil.which("sshd") or "/usr/sbin/sshd"

SERVER = """\
ListenAddress 127.0.0.1:{port}
HostKey {folder}/host
AuthorizedKeysFile {folder}/user.pub
PidFile none
StrictModes no
UsePAM no
PasswordAuthentication no
KbdInteractiveAuthentication no
PermitUserRC no
PrintMotd no
PrintLastLog no
MaxStartups 100
SetEnv HOME={home} ZDOTDIR={home}
ForceCommand /bin/sh {folder}/enter
"""

CLIENT = """\
Host *
  HostName 127.0.0.1
  Port {port}
  User {user}
  IdentityFile {folder}/user
  IdentitiesOnly yes
  IdentityAgent none
  HostKeyAlias lab
  UserKnownHostsFile {folder}/known_hosts
  GlobalKnownHostsFile /dev/null
  UpdateHostKeys no
"""


class RemoteMachine:
    """From `local`, every ssh destination leads to `self.box`."""

    def __init__(self, local: Sandbox, shell: str = "sh") -> None:
        self.box = Sandbox()
        self._shell = shell
        self._folder = folder = self.box.root / "ssh"
        self._server: subprocess.Popen | None = None
        (folder / "bin").mkdir(parents=True)
        for key in ("host", "user"):
            self.box.run(
                "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", folder / key
            )
        with socket.create_server(("127.0.0.1", 0)) as spare:
            self.port = spare.getsockname()[1]
        facts = {"port": self.port, "folder": folder, "home": self.box.home}
        (folder / "sshd_config").write_text(SERVER.format(**facts))
        (folder / "config").write_text(CLIENT.format(user=getpass.getuser(), **facts))
        (folder / "known_hosts").write_text(f"lab {(folder / 'host.pub').read_text()}")
        wrapper = folder / "bin/ssh"
        real = shutil.which("ssh", path=self.box.env["PATH"])
        wrapper.write_text(f'#!/bin/sh\nexec {real} -F {folder}/config "$@"\n')
        wrapper.chmod(0o755)
        local.env["PATH"] = f"{wrapper.parent}:{local.env['PATH']}"

    def __enter__(self) -> "RemoteMachine":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self.box.close()

    def start(self) -> None:
        """Logins get the environment that `box` has now."""
        variables = shlex.join(f"{name}={value}" for name, value in self.box.env.items())
        (self._folder / "enter").write_text(
            f'cd {self.box.home} && exec env -i {variables} SSH_CONNECTION="$SSH_CONNECTION" '
            f'{self._shell} -c "$SSH_ORIGINAL_COMMAND"\n'
        )
        if os.getuid() == 0:
            # The empty folder that sshd confines itself to. The system's service would make it.
            os.makedirs("/run/sshd", mode=0o755, exist_ok=True)
        log = self._folder / "log"
        log.write_text("")
        command = [SSHD, "-D", "-f", self._folder / "sshd_config", "-E", log]
        self._server = subprocess.Popen(command, env=self.box.env)
        eventually(lambda: "Server listening" in log.read_text(), explain=log.read_text)

    def connections(self) -> list[psutil.Process]:
        """The sshd processes that serve logins."""
        return psutil.Process(self._server.pid).children() if self._server else []

    def logins(self) -> int:
        """How many there have been since `start`."""
        return (self._folder / "log").read_text().count("Accepted publickey")

    @contextlib.contextmanager
    def stalled(self):
        """New connections open, and then hear nothing."""
        server = psutil.Process(self._server.pid)
        server.suspend()
        yield
        server.resume()

    def stop(self) -> None:
        """As a lost network: the server and its connections go, and nothing else does."""
        if not self._server:
            return
        server = psutil.Process(self._server.pid)
        server.suspend()
        for process in server.children(recursive=True):
            try:
                if process.name().startswith("sshd"):
                    process.kill()
            except psutil.NoSuchProcess:
                continue
        self._server.kill()
        self._server.wait()
        self._server = None
