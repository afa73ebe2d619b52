"""Run the suites and print their figures as Markdown."""

import argparse
import pkgutil
from importlib import import_module
from pathlib import Path

from benchmarks import measure, suites


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def row(figure: measure.Figure) -> str:
    peer = ratio = ""
    if figure.peer_value is not None:
        peer = f"{figure.peer}: {number(figure.peer_value)} {figure.unit}"
        ratio = f"{figure.peer_value / figure.value:.2f}" if figure.value else ""
    value, met = f"{number(figure.value)} {figure.unit}", "yes" if figure.met else "**no**"
    return f"| {figure.work} | {value} | {peer} | {ratio} | {figure.goal} | {met} |"


def main() -> None:
    names = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    parser = argparse.ArgumentParser(prog="benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(names))
    parser.add_argument("--seed", type=int, default=measure.options.seed, help="of the corpora")
    parser.add_argument("--real", type=Path, help="also time copies of these stores: see multiply")
    arguments = parser.parse_args()
    measure.options.seed, measure.options.real = arguments.seed, arguments.real
    for name in arguments.suites or names:
        print(f"\n## {name.capitalize()}\n")
        print("| Work | orbit | Beside | Peer ÷ orbit | Goal | Met |\n|---|---|---|---|---|---|")
        for figure in import_module(f"{suites.__name__}.{name}").run():
            print(row(figure), flush=True)


main()
