"""One module per installer. Each offers an `Installer`."""

from typing import Protocol

from orbit.update.sources import Release


class Installer(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def script(self) -> str:
        """The `orbit` command, at a path that leads to the new build after an update."""

    def newest(self) -> Release | None: ...

    def install(self, release: Release) -> None:
        """Returns once the build has confirmed its version. Raises OrbitError."""
