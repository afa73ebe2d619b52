"""Find out how this copy was installed."""

import json
import os
import site
import sys
from importlib.metadata import Distribution, distributions

import orbit
from orbit import paths
from orbit.update.installers import Installer, brew, pip, pipx, uv
from orbit.update.sources import DISTRIBUTION, LeftAlone, Repository

_PACKAGES = os.path.dirname(orbit.__path__[0])


def distribution() -> Distribution:
    """The record that lies beside the running code, as it is on disk now."""
    for found in distributions(name=DISTRIBUTION, path=[_PACKAGES]):
        return found
    raise LeftAlone(f"it runs from a checkout, {paths.tilde(_PACKAGES)}; update that with git")


def find_installer() -> Installer:
    """Raises LeftAlone for a copy that orbit must not touch."""
    if keg := brew.keg():
        return brew.Brew(keg)
    package = distribution()
    backend = (package.read_text("INSTALLER") or "").strip()
    for_user = site.getusersitepackages() == _PACKAGES
    in_environment = sys.prefix != sys.base_prefix and _PACKAGES.startswith(f"{sys.prefix}/")
    mine = os.access(_PACKAGES, os.W_OK) and os.stat(_PACKAGES).st_uid == os.geteuid()
    if not (backend in ("pip", "uv") and (for_user or in_environment) and mine):
        raise LeftAlone("it is a system package; upgrade it with what installed it")
    repository = _repository(package)
    if os.path.exists(uv.RECEIPT):
        return uv.UvTool(repository)
    if os.path.exists(pipx.METADATA):
        return pipx.Pipx(repository, backend)
    return pip.Pip(repository, backend, for_user)


def _repository(package: Distribution) -> Repository | None:
    """None for a copy from an index, which has no direct_url.json."""
    text = package.read_text("direct_url.json")
    if text is None:
        return None
    origin = json.loads(text)
    control = origin.get("vcs_info", {})
    if control.get("vcs") != "git":
        kind = "folder" if "dir_info" in origin else "file"
        raise LeftAlone(f"it was installed from a {kind}; install a newer one the same way")
    revision = control.get("requested_revision", "")
    return Repository(origin["url"], origin.get("subdirectory", ""), revision)
