"""Every wave setting with its default. The annotations are the rules that `load` checks."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from orbit.config.settings import Words

Approval = Literal["manual", "auto", "full-auto"]
SpecFormat = Literal["openspec", "markdown", "speckit", "superpowers"]

_NONE: Mapping[str, Any] = MappingProxyType({})


class Watcher(NamedTuple):
    republish_working_ttl_seconds: int = 60

    @property
    def ttl(self) -> int:
        """0 is off, and anything shorter than 5 s could pass between two looks."""
        return self.republish_working_ttl_seconds and max(5, self.republish_working_ttl_seconds)


class Broker(NamedTuple):
    enabled: bool = True
    bind: str = "127.0.0.1"
    # 0: any free port.
    port: int = 0
    # 0: a wave never counts as stalled.
    wave_stall_minutes: int = 30
    watcher: Watcher = Watcher()


class BrokerLog(NamedTuple):
    max_messages: int = 500
    default_visible: bool = True
    height_lines: int = 20


class Dashboard(NamedTuple):
    # Accepted for the sake of older files. It has no effect.
    show_message_log: bool = False
    broker_log: BrokerLog = BrokerLog()


class Conflict(NamedTuple):
    window_seconds: int = 120
    warn_on_intent_overlap: bool = True
    escalate_on_violation: bool = True


class Learnings(NamedTuple):
    flush_interval_seconds: int = 60
    broker_publish: Literal["auto", "force_off"] = "auto"


class Correction(NamedTuple):
    auto_loopback: bool = False
    max_cycles: int = 5
    escalate_after_cycles: int = 3
    on_exhausted: Literal["escalate", "abandon"] = "escalate"


class Supervisor(NamedTuple):
    enabled: bool = False
    cli: str = ""
    agent_approval: Approval = "manual"
    verify_on_commit_nudge: bool = True
    strict_branch_guard: bool = True
    learnings: bool = False
    no_progress_window_seconds: int = 1500
    blocked_on_supervisor_window_seconds: int = 900
    context_bloat_threshold_k: int = 250
    # orbit runs none of these. It quotes them to the orchestrator.
    test_command: str = ""
    lint_command: str = ""
    build_command: str = ""
    fmt_check_command: str = ""
    doc_build_command: str = ""
    doc_tool_command: str = ""
    spec_validate_command: str = ""
    security_audit_command: str = ""
    conflict: Conflict = Conflict()
    learnings_config: Learnings = Learnings()
    correction: Correction = Correction()


class Preset(NamedTuple):
    branches: Words = ()
    cli: str = ""


class Cli(NamedTuple):
    # A program and its arguments, split as a shell would.
    command: str = ""
    display_name: str = ""
    submit_delay_ms: int = 1500
    # The flags for each level of `agent_approval`.
    approval_args: Mapping[str, str] = _NONE


class Specs(NamedTuple):
    type: SpecFormat = "openspec"
    # Empty: where the format's own tool keeps them.
    dir: str = ""


class Layout(NamedTuple):
    border_affordances: bool = True


class Worktrees(NamedTuple):
    # Patterns for ignored files that each new worktree needs, such as ".env".
    copy: Words = ()
    # A shell command, run once in each new worktree.
    setup: str = ""


class WaveConfig(NamedTuple):
    default_cli: str = ""
    default_spec_cli: str = ""
    branch_prefix: str = "spec/"
    mouse: bool = True
    worktree_placement: Literal["sibling", "child"] = "sibling"
    broker: Broker = Broker()
    dashboard: Dashboard = Dashboard()
    supervisor: Supervisor = Supervisor()
    specs: Specs = Specs()
    layout: Layout = Layout()
    worktree: Worktrees = Worktrees()
    presets: Mapping[str, Preset] = _NONE
    clis: Mapping[str, Cli] = _NONE

    @property
    def supervisor_cli(self) -> str:
        return self.supervisor.cli or self.default_cli
