"""From a command line and the pickers to the agents that the user wants."""

from argparse import Namespace

from orbit.cli.wave import asking
from orbit.cli.wave.arguments import listed
from orbit.config.tables import suggestion
from orbit.errors import OrbitError, UsageError
from orbit.git import branches
from orbit.wave.launch import clis, plan
from orbit.wave.launch.context import Context
from orbit.wave.launch.plan import Wanted
from orbit.wave.specs import catalogue

# The picker lists the most recent branches. Any other can be typed.
LISTED_BRANCHES = 20


def named_agents(context: Context, arguments: Namespace) -> list[Wanted]:
    """The agents that `start`'s flags name; none if it has no such flag."""
    if arguments.branches is not None:
        if not listed(arguments.branches):
            raise UsageError("--branches needs at least one name")
        return _on_branches(listed(arguments.branches), arguments.cli, arguments.task)
    if arguments.preset:
        presets = context.config.presets
        if not (preset := presets.get(arguments.preset)) or not preset.branches:
            hint = suggestion(arguments.preset, list(presets)) if not preset else ""
            raise OrbitError(f"there is no preset {arguments.preset!r} with branches{hint}")
        return _on_branches(list(preset.branches), arguments.cli or preset.cli, arguments.task)
    if arguments.specs is not None or arguments.from_all_specs:
        return from_specs(context, arguments, None if arguments.from_all_specs else arguments.specs)
    return []


def _on_branches(words: list[str], cli: str, task: str) -> list[Wanted]:
    return [plan.from_word(word, cli, task) for word in words]


def from_specs(context: Context, arguments: Namespace, names: str | None) -> list[Wanted]:
    """`names` of None takes every spec, and an empty one asks."""
    repo = context.repo.top
    units = catalogue.scan(repo, context.loaded, arguments.specs_format)
    if names is not None:
        ids = [unit.id for unit in units]
        if not listed(names) and not asking.has_terminal():
            raise UsageError(f"with no terminal, name the specs: {', '.join(ids)}")
        units = catalogue.select(units, listed(names) or asking.choose("Specs", ids, many=True))
    if not arguments.force and (loose := catalogue.uncommitted_sources(repo, units)):
        context.warn(f"the worktrees will lack these uncommitted spec files: {', '.join(loose)}")
    return [plan.from_spec(unit, context, arguments.cli, arguments.task) for unit in units]


def pick_branches(context: Context, arguments: Namespace) -> list[Wanted]:
    if not asking.has_terminal():
        raise OrbitError("name the agents with --branches, --preset, --specs or --from-all-specs")
    repo = context.repo.top
    taken = (branches.current(repo), branches.default(repo))
    free = [name for name in branches.tips(repo) if name not in taken][:LISTED_BRANCHES]
    question = "Branches (numbers, or new names)" if free else "Names for the new branches"
    chosen = asking.choose(question, free, many=True, allow_new=True)
    return _on_branches(chosen, arguments.cli, arguments.task)


def with_clis(context: Context, wanted: list[Wanted], ask: bool, usual: str = "") -> list[Wanted]:
    """Give a CLI to each agent that has none. Each answer is the default for the next."""
    default = context.config.default_cli or context.config.supervisor.cli or usual
    if all(one.cli for one in wanted):
        return wanted
    if default and not ask:
        return [one._replace(cli=one.cli or default) for one in wanted]
    if not asking.has_terminal():
        raise OrbitError("say which CLI to run, with --cli or `default_cli` in the config")
    options = [program.name for program in clis.installed(context.config, context.orbit)]
    if not options:
        raise OrbitError("no agent CLI is installed; see `orbit wave list-clis`")
    chosen = []
    for one in wanted:
        if not one.cli:
            question = f"CLI for {one.branch}"
            [default] = asking.choose(question, options, default=default or options[0])
        chosen.append(one._replace(cli=one.cli or default))
    return chosen
