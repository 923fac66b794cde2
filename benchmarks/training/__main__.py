"""Run the planner on generated problems, or compare two such runs."""

import argparse

from benchmarks.training.campaigns import run
from benchmarks.training.comparison import show
from benchmarks.training.generator import KINDS


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.training", description=__doc__)
    verbs = parser.add_subparsers(required=True)

    running = verbs.add_parser(
        "run", help="save regret curves under a label", argument_default=argparse.SUPPRESS
    )
    running.add_argument("label")
    running.add_argument("--problems", type=int, help="how many, from the start of the list (280)")
    running.add_argument("--seeds", type=int, help="campaigns for each problem (1)")
    running.add_argument("--kinds", nargs="+", choices=KINDS)
    running.add_argument("--method", nargs="+", metavar="KEY=NAME", help="such as acquisition=ucb")
    running.add_argument("--set", dest="constants", nargs="+", metavar="NAME=VALUE", help="in nextrun.tuning")
    running.add_argument("--jobs", type=int, help="processes (1)")
    running.add_argument("--holdout", action="store_true", help="use the list that is not for tuning")
    running.add_argument("--resume", action="store_true", help="keep what the label has, and add the rest")
    running.set_defaults(verb=run)

    comparing = verbs.add_parser("compare", help="compare two labels on the campaigns that both have")
    comparing.add_argument("first")
    comparing.add_argument("second")
    comparing.add_argument(
        "--by",
        default="kind",
        choices=["kind", "family", "parameters", "objectives", "batch", "noise", "index"],
    )
    comparing.set_defaults(verb=show)

    options = vars(parser.parse_args())
    options.pop("verb")(**options)


if __name__ == "__main__":
    main()
