"""The sort and grouping that the user last chose in the dashboard."""

from typing import get_args

from orbit import paths
from orbit.config.settings import Config, GroupBy, Sort
from orbit.records import documents

VERSION = 1


def _path() -> str:
    return paths.state("view.json")


def _configured(config: Config) -> tuple[Sort, GroupBy | None]:
    return config.sort, config.group_by if config.group else None


def recall_view(config: Config) -> tuple[Sort, GroupBy | None]:
    """The last choice, unless config.toml has been given another since."""
    saved, (sort, group) = documents.read(_path(), VERSION), _configured(config)
    if saved.get("configured_sort") == sort and saved.get("sort") in get_args(Sort):
        sort = saved["sort"]
    if saved.get("configured_group", "") == group and saved.get("group") in (
        None,
        *get_args(GroupBy),
    ):
        group = saved.get("group")
    return sort, group


def remember_view(config: Config, sort: Sort, group: GroupBy | None) -> None:
    configured_sort, configured_group = _configured(config)
    view = {"sort": sort, "group": group}
    basis = {"configured_sort": configured_sort, "configured_group": configured_group}
    documents.write(_path(), VERSION, view | basis)
