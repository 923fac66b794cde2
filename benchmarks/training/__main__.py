"""Play generated problems: to compare two planners, to weigh each policy, or to fit the fitted numbers."""

import argparse

from benchmarks.training.ablations import POLICIES, ablate, compare_methods
from benchmarks.training.campaigns import run
from benchmarks.training.comparison import show
from benchmarks.training.generator import KINDS
from benchmarks.training.learned_ei import fit_network, without_network
from benchmarks.training.priors import fit_priors


def fit(jobs: int) -> None:
    with without_network():
        fit_priors(problems=420, rounds=10, jobs=jobs)
    fit_network(problems=1_260, rounds=4, jobs=jobs)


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

    ablating = verbs.add_parser("ablate", help="measure what each policy is worth")
    ablating.add_argument("policies", nargs="*", metavar="POLICY", help=", ".join(POLICIES))
    ablating.add_argument("--problems", type=int, default=200, help="for each policy")
    ablating.add_argument("--jobs", type=int, default=1, help="processes")
    ablating.set_defaults(verb=ablate)

    methods = verbs.add_parser("methods", help='measure each choice under [method] against "auto"')
    methods.add_argument("--problems", type=int, default=60, help="for each method")
    methods.add_argument("--jobs", type=int, default=1, help="processes")
    methods.set_defaults(verb=compare_methods)

    fitting = verbs.add_parser("fit", help="write the package's prior.json and learned_ei.json")
    fitting.add_argument("--jobs", type=int, default=1, help="processes")
    fitting.set_defaults(verb=fit)

    options = vars(parser.parse_args())
    options.pop("verb")(**options)


if __name__ == "__main__":
    main()
