"""pip or `uv pip`, in an environment or a user folder that may hold other packages too."""

import os
import sys
import sysconfig

from orbit.update import builds, programs
from orbit.update.sources import DISTRIBUTION, LeftAlone, Release, Repository, refuse_if_pinned


def install_command(backend: str) -> tuple[str, ...]:
    if backend == "uv":
        return (programs.find("uv"), "pip", "install", "--python", sys.executable)
    return (sys.executable, "-m", "pip", "install", "--disable-pip-version-check")


class Pip:
    def __init__(self, repository: Repository | None, backend: str, for_user: bool) -> None:
        self.name = "uv pip" if backend == "uv" else "pip"
        if repository is None:
            raise LeftAlone(
                f"{self.name} records neither its index nor a pin;"
                f" upgrade {DISTRIBUTION} the way you installed it"
            )
        refuse_if_pinned(repository.revision)
        self._repository, self._backend, self._for_user = repository, backend, for_user
        scheme = sysconfig.get_preferred_scheme("user" if for_user else "prefix")
        self.script = os.path.join(sysconfig.get_path("scripts", scheme), "orbit")

    def newest(self) -> Release | None:
        return self._repository.newest()

    def install(self, release: Release) -> None:
        command = (*install_command(self._backend), release.requirement)
        builds.rehearse(command, release.version, {})
        # The environment is not orbit's alone to restore. pip undoes a failed install itself.
        with builds.undisturbed():
            programs.run(*command, *(["--user"] if self._for_user else []))
        builds.confirm([self.script], release.version)
