"""Play the state scenarios on the real CLIs many times: how often is a row right, and how late?"""

import argparse
import itertools
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

from lab.agents import MANNERS, start_agent
from lab.panes import agent_in_orbit
from lab.sandbox import TOOLS, Sandbox
from lab.scenarios import Watcher, play_all

# The steps whose clock starts when the agent's own screen shows the change.
BLOCKING = ("permission prompt", "question", "plan approval", "subagent's prompt", "API error")
RELEASING = ("approval", "kill -9")


class Setting(NamedTuple):
    name: str
    inside: bool
    older: bool


class Outcome(NamedTuple):
    checked: list[tuple[str, float]]
    false_alarms: int
    failed: bool


def play(setting: Setting) -> Outcome:
    with Sandbox() as sandbox:
        sandbox.start_models()
        if setting.older:
            sandbox.prefer(TOOLS / "older/node_modules/.bin")
        outer = dict(os.environ)
        os.environ.update(sandbox.env)
        watcher = None
        try:
            if setting.inside:
                started = sandbox.orbit("new", setting.name, "--detach", cwd=sandbox.project())
                agent = agent_in_orbit(sandbox, started.stdout.strip())
            else:
                agent = start_agent(sandbox, setting.name, sandbox.project())
            with Watcher(sandbox, setting.name, agent) as watcher:
                play_all(watcher)
            failed = False
        except AssertionError as error:
            print(f"{setting}: {error}", file=sys.stderr)
            failed = True
        os.environ.clear()
        os.environ.update(outer)
    if watcher is None:
        return Outcome([], 0, failed)
    for row in watcher.false_alarms:
        print(f"{setting}: false alarm: {row.status} after {row.last_prompt!r}", file=sys.stderr)
    return Outcome(watcher.checked, len(watcher.false_alarms), failed)


def lateness(outcomes: list[Outcome], steps: tuple[str, ...]) -> str:
    times = sorted(late for each in outcomes for step, late in each.checked if step in steps)
    shares = (0.5, 0.99) if times else ()
    return " / ".join(f"{1000 * times[int(share * len(times))]:,.0f}" for share in shares)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agents", nargs="*", metavar="AGENT", help=", ".join(MANNERS))
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--at-once", type=int, default=1, help="runs side by side")
    parser.add_argument("--older", action="store_true", help="use requirements/older-agents.txt")
    options = parser.parse_args()
    print("| CLI | Started | Steps right | Steps wrong | False ▲ | To ▲, ms | From ▲, ms |")
    print("|---|---|---|---|---|---|---|")
    for name, inside in itertools.product(options.agents or MANNERS, (False, True)):
        if inside and name == "codex-shared":
            continue
        with ProcessPoolExecutor(options.at_once) as pool:
            outcomes = list(pool.map(play, [Setting(name, inside, options.older)] * options.runs))
        cells = (
            name,
            "by orbit" if inside else "elsewhere",
            sum(len(each.checked) for each in outcomes),
            sum(each.failed for each in outcomes),
            sum(each.false_alarms for each in outcomes),
            lateness(outcomes, BLOCKING),
            lateness(outcomes, RELEASING),
        )
        print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
