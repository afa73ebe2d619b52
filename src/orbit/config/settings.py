"""Every setting with its default. The annotations are the rules that `load` checks."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, Literal, NamedTuple, NewType

# Written as a duration, such as "900ms" or "1h30m".
Seconds = NewType("Seconds", float)
# Written as a list of strings, or as one string for a list of one.
Words = tuple[str, ...]
Sort = Literal["age", "tokens", "project", "agent"]
GroupBy = Literal["project", "agent"]

_NONE: Mapping[str, Any] = MappingProxyType({})


class AgentSummary(NamedTuple):
    command: Words = ()
    # 0 takes the value in [summary].
    max_input_chars: int = 0


class Summary(NamedTuple):
    enabled: bool = True
    auto: bool = False
    auto_min_new_messages: int = 8
    max_chars: int = 420
    max_input_chars: int = 12000
    # The [summary.<agent>] tables.
    by_agent: Mapping[str, AgentSummary] = _NONE


class Dispatching(NamedTuple):
    timeout: Seconds = Seconds(1800)
    claude_permission_mode: str = ""
    copilot_allow_all_tools: bool = False


class Update(NamedTuple):
    auto: bool = True


class AgentCommand(NamedTuple):
    command: Words = ()
    args: Words = ()


class Host(NamedTuple):
    # Empty: the table's own name.
    destination: str = ""
    command: Words = ("orbit",)


class Config(NamedTuple):
    icons: Literal["auto", "text", "logo"] = "auto"
    attach: Literal["smart", "tab", "window", "inline"] = "smart"
    notify: bool = True
    notify_command: Words = ()
    recent_days: int = 30
    sort: Sort = "age"
    group: bool = False
    group_by: GroupBy = "project"
    theme: Literal["auto", "dark", "light"] = "auto"
    spawn_delay: Seconds = Seconds(0.9)
    tab_delay: Seconds = Seconds(1)
    summary: Summary = Summary()
    dispatch: Dispatching = Dispatching()
    update: Update = Update()
    agents: Mapping[str, AgentCommand] = _NONE
    keys: Mapping[str, Words] = _NONE
    hosts: Mapping[str, Host] = _NONE
