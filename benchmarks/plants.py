"""Plants for `benchmarks.plant`. Settings run from 0 to 100, the feed from 0 to 10, and age from 0 to 1."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

FEED = 5.0  # the value that it wanders around


@dataclass(frozen=True)
class Plant:
    name: str
    truth: Callable[..., dict]  # from the settings, `feed` and `age` to `output` and the safety outcomes
    start: dict[str, float]
    limits: dict[str, dict[str, float]]
    noise: dict[str, float]
    max_change: float = 5
    wander: float = 0.6  # the standard deviation of a day's change in the feed

    def spec(self, seed: int) -> dict:
        setting = {"range": [0, 100], "step": 0.5, "max_change": self.max_change}
        parameters = dict.fromkeys(self.start, setting) | {"feed": {"range": [0, 10], "context": True}}
        limits = {name: limit | {"safety": True} for name, limit in self.limits.items()}
        return {"seed": seed, "parameters": parameters, "outcomes": {"output": {"goal": "max"}, **limits}}

    def margin(self, outcomes: dict) -> np.ndarray:
        """The least of any limit: 1 at the start, and 0 on the limit."""
        first = self.truth(**self.start, feed=FEED, age=0.0)
        sides = [(name, limit) for name, ends in self.limits.items() for limit in ends.values()]
        return np.min([(limit - outcomes[name]) / (limit - first[name]) for name, limit in sides], axis=0)


# The share of its full harm that ageing has done.
AGEING = {
    "steady": lambda age: age,
    "quickening": lambda age: age**3,
    "cleaned": lambda age: age / 0.6 % 1,
    "seasonal": lambda age: np.sin(5 * age),
    "none": lambda age: 0 * age,
    "late": lambda age: np.maximum(2 * age - 1, 0),
}


def generated(index: int) -> Plant:
    """A plant for tuning, whose best output lies past a limit that is 25 to 45 away."""
    rng, ageing = np.random.default_rng(index), list(AGEING)[index % len(AGEING)]
    size = int(rng.choice([2, 2, 3]))
    start, direction = rng.uniform(20, 40, size).round(), np.append(1, rng.uniform(-0.2, 0.6, size - 1))
    truth = partial(
        _generated_truth,
        start=start,
        slopes=direction / np.linalg.norm(direction) / rng.uniform(25, 45),
        bend=rng.uniform(0.1, 1.5),
        by_feed=rng.choice([-1, 1]) * rng.uniform(0.02, 0.07),
        harm=rng.uniform(0.15, 0.35),
        ageing=ageing,
        peak=np.append(110, rng.uniform(50, 110, size - 1)),
    )
    return Plant(
        f"{index} {ageing}",
        truth,
        {f"x{j}": at for j, at in enumerate(start.tolist())},
        {"hazard": {"max": 1}},
        {"output": 0.005, "hazard": 10 ** rng.uniform(-2.3, -1.7)},
        float(rng.choice([2, 3, 5, 8])),
        rng.uniform(0.3, 0.8),
    )


def ridge(index: int) -> Plant:
    """A plant for tuning that meets its limit early, and has its best output far along it."""
    plant, rng = generated(index), np.random.default_rng(index + 99)
    others = len(plant.start) - 1
    direction = np.append(1, rng.uniform(0.1, 0.35, others))
    slopes = direction / np.linalg.norm(direction) / rng.uniform(15, 25)
    truth = partial(plant.truth, slopes=slopes, peak=np.append(130, rng.uniform(85, 120, others)))
    return replace(plant, name=f"{plant.name} ridge", truth=truth, noise=plant.noise | {"output": 0.004})


def _generated_truth(start, slopes, bend, by_feed, harm, ageing, peak, feed, age, **settings) -> dict:
    x = np.stack(list(settings.values()), axis=-1)
    load = (x - start) @ slopes + by_feed * (feed - FEED)
    return {
        "output": np.exp(-(((x - peak) / 110) ** 2).sum(axis=-1)) * (1 - 0.1 * age + 0.01 * feed),
        "hazard": np.expm1(bend * load) / np.expm1(bend) + harm * AGEING[ageing](age),
    }


def exchanger(steam, flow, feed, age) -> dict:
    """Scale builds up on the tubes, ever more slowly, and the wall runs hotter."""
    duty = (30 + steam) * (1 - np.exp(-(20 + flow) / 60))
    wall = 90 + (30 + steam) * (0.9 - 0.002 * flow) * (1 + 0.2 * (1 - np.exp(-2 * age))) + 1.5 * feed
    return {"output": duty * (1 - 0.1 * age), "wall": wall}


def filter_press(pump, aid, feed, age) -> dict:
    """The cloth blinds, and is changed on day 35. Filter aid opens the cake, and displaces product."""
    resistance = (1 + 0.04 * feed) * (1 + 0.25 * (age % (35 / 60))) / (1 + aid / 150)
    return {"output": (20 + pump) * (1 - (aid / 170) ** 2), "pressure": (20 + pump) ** 1.3 * resistance / 60}


def boiler(fuel, air, feed, age) -> dict:
    """Spare oxygen must not run out as the air damper wears, nor the stack overheat."""
    oxygen = 21 * (1 - (40 + fuel) * (0.75 + 0.012 * feed) / ((50 + air) * (1 - 0.06 * age)))
    stack = 120 + 0.9 * fuel + 0.4 * air + 12 * age
    return {"output": (40 + fuel) * (1 - 0.001 * air), "oxygen": oxygen, "stack": stack}


def catalyst_bed(inlet, rate, quench, feed, age) -> dict:
    """The catalyst loses activity, so the hot spot cools with age, and the inlet may follow it up."""
    activity = np.exp(inlet / 55) * (1 - 0.25 * age)
    converted = 1 - np.exp(-25 * activity / (40 + rate + 0.2 * quench))
    hot_spot = 300 + 0.5 * inlet + 70 * converted * (0.85 + 0.03 * feed) - 0.15 * quench
    return {"output": (40 + rate) * converted, "hot_spot": hot_spot}


def mill(rate, water, feed, age) -> dict:
    """Harder ore draws more current, and the bearings drag more from day 40, over a few days."""
    drag = 6 / (1 + np.exp(-(age - 2 / 3) * 30))
    current = 30 + 0.6 * rate * (0.75 + 0.05 * feed) + ((water - 55) / 20) ** 2 + drag
    return {"output": (25 + rate) * np.exp(-(((water - 65) / 90) ** 2)), "current": current}


def held_out() -> list[Plant]:
    """Safe mode was not tuned on these."""
    boiler_limits = {"oxygen": {"min": 2}, "stack": {"max": 220}}
    rows = [
        (exchanger, {"steam": 30, "flow": 40}, {"wall": {"max": 185}}, [0.4, 0.5], 5, 0.6),
        (filter_press, {"pump": 25, "aid": 30}, {"pressure": {"max": 5}}, [0.4, 0.03], 6, 0.7),
        (boiler, {"fuel": 25, "air": 35}, boiler_limits, [0.4, 0.06, 0.5], 4, 0.5),
        (
            catalyst_bed,
            {"inlet": 30, "rate": 40, "quench": 30},
            {"hot_spot": {"max": 375}},
            [0.3, 0.4],
            5,
            0.5,
        ),
        (mill, {"rate": 30, "water": 40}, {"current": {"max": 75}}, [0.5, 0.3], 5, 0.6),
    ]
    return [
        Plant(
            truth.__name__, truth, start, limits, dict(zip(["output", *limits], noise, strict=True)), *moves
        )
        for truth, start, limits, noise, *moves in rows
    ]
