"""The words: boot prompts, each agent's brief, and the orchestrator's."""

from importlib.resources import files
from string import Template

from orbit.records.waves import Member, Receipt
from orbit.text import one_line
from orbit.wave.config.settings import Supervisor
from orbit.wave.names import FOLDER

BRIEF = f"{FOLDER}/AGENTS.local.md"
SKILL = f"{FOLDER}/skills/orchestrator/SKILL.md"
BROKER_SCRIPT = f"{FOLDER}/scripts/broker.sh"
SWEEP_SCRIPT = f"{FOLDER}/scripts/sweep.sh"
START = "<!-- git-paw:start (orbit rewrites everything up to the end mark) -->"
END = "<!-- git-paw:end -->"
POINTER = (
    f"If `{BRIEF}` exists, read it first: it gives your part in the wave of agents "
    "that is working on this repository."
)


def template(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def marked(text: str) -> str:
    return f"{START}\n{text.strip()}\n{END}\n"


def boot_prompt(receipt: Receipt, member: Member, has_tools: bool) -> str:
    """An agent's first prompt.

    A CLI without orbit's tools has it typed in, so for those it is one line of orbit's own words.
    """
    parts = [f"You are {member.agent_id}, one agent of a wave, on a branch of your own."]
    if receipt.broker_port:
        status, artifact, blocked, question = (
            f"the orbit tool publish_{verb}" if has_tools else f'"{BROKER_SCRIPT} {verb}{words}"'
            for verb, words in (
                ("status", " booting"),
                ("artifact", ""),
                ("blocked", " WHAT AGENT_ID"),
                ("question", " TEXT"),
            )
        )
        wait = "end your turn: the answer will be typed here"
        parts += [
            f"Register now as booting, with {status}.",
            f"Finish by committing; only for work with no commit, use {artifact}.",
            f"If you need another agent's work, say so at once with {blocked}.",
            f"When unsure, ask with {question} and",
            f"{wait}." if has_tools else f'wait for the answer in "{BROKER_SCRIPT} poll".',
        ]
    if not member.task:
        parts.append(f"Read {BRIEF}, then wait for the user to give you a task.")
    elif member.spec_id or not has_tools:
        parts.append(f"Your task and the rules are in {BRIEF}. Read all of it, then do the task.")
    else:
        parts.append(f"Read {BRIEF} for the rules, then do this:\n\n{member.task}")
    # A session's title starts as its first prompt, and these would all start alike.
    subject = member.spec_id or one_line(member.task.partition("\n")[0], 60)
    heading = f"{member.agent_id}{f': {subject}' if subject else ''}\n\n" if has_tools else ""
    return heading + " ".join(parts)


def agent_brief(receipt: Receipt, member: Member, project_rules: str) -> str:
    sections = [
        "# Your part in this wave",
        f"- Agent id: `{member.agent_id}`\n- Branch: `{member.branch}`\n- CLI: {member.cli}",
        "Work in this worktree only. Commit to this branch, and never push or switch branch.",
    ]
    if member.owned_files:
        owned = "\n".join(f"- `{path}`" for path in member.owned_files)
        sections += ["## Your files", owned]
    if receipt.broker_port:
        sections.append(template("coordination.md").strip())
    if receipt.mode == "supervisor":
        peers = ", ".join(f"`{one.agent_id}`" for one in receipt.worktrees if one != member)
        sections += [
            "## Rules of a supervised wave",
            f"- The other agents: {peers or 'none yet'}.\n"
            "- Keep to your task's files. Declare your intent before you edit, and read your "
            "inbox for theirs.\n"
            "- The orchestrator checks each commit and does the merging. Fix what its feedback "
            "names, and commit again.",
        ]
    if member.task:
        sections += ["## Your task", member.task]
    return f"{project_rules.strip()}\n\n".lstrip() + marked("\n\n".join(sections))


def orchestrator_brief(receipt: Receipt, driven: bool) -> str:
    rows = "\n".join(
        f"| `{one.agent_id}` | `{one.branch}` | {one.cli} | {one.spec_id or ''} "
        f"| `{one.worktree_path}` |"
        for one in receipt.worktrees
    )
    # The URL's path is the wave's secret, and an agent's reading ends up in its transcript.
    address = receipt.broker_address
    broker = f"{address}. The scripts know its secret; `orbit wave status --json` has the whole URL"
    loop = "running. It sends you what needs a person, as questions from `supervisor`"
    return marked(
        f"# You are the orchestrator of {receipt.session_name}\n\n"
        f"This holds if you run in `{receipt.repo_path}` and the user asked you to lead the wave. "
        f"Follow `{SKILL}`.\n\n"
        f"- Broker: {broker if address else 'disabled, so the scripts cannot publish'}\n"
        f"- Your script: `{SWEEP_SCRIPT}`. The agents' script: `{BROKER_SCRIPT}`\n"
        f"- Merge into: `{receipt.default_branch}`\n"
        f"- Drive loop: {loop if driven else 'not running'}\n\n"
        f"Each agent's task is in `{BRIEF}` in its worktree.\n\n"
        f"| Agent | Branch | CLI | Spec | Worktree |\n|---|---|---|---|---|\n{rows}"
    )


def skill(gates: Supervisor) -> str:
    """The procedure, which holds nothing that changes from wave to wave."""

    def quote(*commands: str, lead: str = " Run") -> str:
        named = ", ".join(f"`{command}`" for command in commands if command)
        return f"{lead} {named}" if named else ""

    checks = (gates.test_command, gates.lint_command, gates.build_command, gates.fmt_check_command)
    return Template(template("skill.md")).substitute(
        testing=quote(*checks, lead="") or " the project's tests, linter and build",
        spec=quote(gates.spec_validate_command),
        doc=quote(gates.doc_build_command, gates.doc_tool_command),
        security=quote(gates.security_audit_command),
    )
