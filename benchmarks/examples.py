"""How often each worked example gives what it should, by each method, beside random search.

    python -m benchmarks.examples [--seeds 20] [--only TEXT]

A campaign is judged by the simulated process without its noise, at the settings that nextrun names as best.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from nextrun import Campaign, hypervolume, pareto_mask
from nextrun.demos import DEMOS, Demo, begin, play, play_at_random, true_outcomes

WELLS = np.array([1.6, 4.7, 17.3])


def front_share(demo: Demo, campaign: Campaign) -> float:
    """The hypervolume of the front, as a share of the true front's, from a tenth beyond its worst corner."""
    grid = np.meshgrid(np.linspace(50, 150, 201), np.linspace(20, 80, 121))
    everywhere = pd.DataFrame({"temperature": grid[0].ravel(), "pressure": grid[1].ravel()})
    possible, found = (true_outcomes(demo, at).to_numpy() * [-1, 1] for at in (everywhere, campaign.best()))
    front = possible[pareto_mask(possible)]
    reference = front.max(axis=0) + 0.1 * np.ptp(front, axis=0)
    return hypervolume(found, reference) / hypervolume(front, reference)


def best_value(demo: Demo, campaign: Campaign) -> float:
    return true_outcomes(demo, campaign.best()).iloc[:, 0].max()


def unsafe_runs(demo: Demo, campaign: Campaign) -> float:
    runs = campaign.runs()
    return int(((runs["temperature"] > 130) | (runs["pressure"] > 60)).sum())


def distance_to(wells: np.ndarray) -> Callable[[Demo, Campaign], float]:
    def distance(_: Demo, campaign: Campaign) -> float:
        best = campaign.best(model=True)
        return np.abs((campaign.best() if best.empty else best)["x"].iloc[0] - wells).min()

    return distance


@dataclass(frozen=True)
class Aim:
    words: str
    measure: Callable[[Demo, Campaign], float]
    low: float = -np.inf
    high: float = np.inf

    def met_by(self, score: float) -> bool:
        return self.low <= score <= self.high


FRONT = Aim("95% of the true hypervolume", front_share, low=0.95)
# Part of this front is concave: the exact optima of 25 evenly spaced weights hold only 94.6% of it.
CONVEX_FRONT = Aim("90% of the true hypervolume", front_share, low=0.9)
HIGH_YIELD = Aim("yield of 90 or more", best_value, low=90)
CORNER = Aim("rate of 131 or more", best_value, low=131)
SAFE = Aim("no unsafe run", unsafe_runs, high=0)
PEAK = Aim("quality of 0.83 or more", best_value, low=0.83)
ANY_WELL = Aim("within 0.5 of a well", distance_to(WELLS), high=0.5)
DEEPEST_WELL = Aim("within 0.2 of 1.6", distance_to(WELLS[:1]), high=0.2)


def cases() -> dict[str, tuple[Demo, list[Aim]]]:
    found = {"coupling": (DEMOS["coupling"], [HIGH_YIELD])}
    for acquisition, aim in {"ehvi": FRONT, "parego": FRONT, "weighted_sum": CONVEX_FRONT}.items():
        for batch in (1, 5):
            demo = replace(DEMOS["yield-energy"].using(acquisition=acquisition), batch=batch)
            found[f"yield-energy, {acquisition}, batch {batch}"] = demo, [aim]
    found["limited-reactor"] = DEMOS["limited-reactor"], [CORNER]
    found["safe-reactor"] = (
        DEMOS["safe-reactor"],
        [SAFE, replace(CORNER, words="rate of 128 or more", low=128)],
    )
    found["ten-parameters"] = DEMOS["ten-parameters"], [PEAK]
    for acquisition in ("ei", "ieci"):
        middles = {
            f"forbidden-middle, {acquisition}": DEMOS["forbidden-middle"].using(acquisition=acquisition)
        }
        for failures in ("gp", "forest"):
            demo = DEMOS["failing-middle"].using(acquisition=acquisition, failures=failures)
            middles[f"failing-middle, {acquisition}, {failures}"] = demo
        for name, demo in middles.items():
            found[name] = demo, [ANY_WELL]
            found[f"{name}, noise 0.02"] = replace(demo, noise={"y": 0.02}), [DEEPEST_WELL]
    return found


def scores(demo: Demo, aims: list[Aim], seed: int, player: Callable = play) -> list[float]:
    with begin(demo, seed) as campaign:
        player(demo, campaign)
        return [aim.measure(demo, campaign) for aim in aims]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--only", default="", help="only the cases with this text in their name")
    arguments = parser.parse_args()
    print("| case | aim | met | median | met by random search | its median |\n" + "| --- " * 6 + "|")
    for name, (demo, aims) in cases().items():
        if arguments.only not in name:
            continue
        ours, chance = (
            np.transpose([scores(demo, aims, seed, player) for seed in range(arguments.seeds)])
            for player in (play, play_at_random)
        )
        for aim, *both in zip(aims, ours, chance, strict=True):
            cells = [f"{sum(map(aim.met_by, each))} of {len(each)} | {np.median(each):.4g}" for each in both]
            print(f"| {name} | {aim.words} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
