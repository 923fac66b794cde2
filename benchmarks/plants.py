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


def kiln(fuel, speed, feed, age) -> dict:
    """The lining wears, faster toward the end, and the shell runs hotter. Wetter feed cools it."""
    flame = 1050 + 5 * fuel - 1.2 * speed - 9 * feed
    burnt = 1 / (1 + np.exp(-(flame - 1130) / 90))
    return {"output": (50 + speed) * burnt, "shell": 30 + (flame - 30) * (0.25 + 0.015 * age**2)}


def membrane(pressure, crossflow, feed, age) -> dict:
    """Salt piles up at the surface unless the crossflow sweeps it off, and the channels silt up."""
    flux = (25 + 0.6 * pressure - 1.2 * feed) * (1 - 0.08 * age)
    sweep = (30 + crossflow) ** 0.6 * (1 - 0.15 * age)
    return {
        "output": flux - 0.001 * crossflow**2,
        "scaling": (0.4 + 0.008 * feed) * np.exp(0.2 * flux / sweep),
    }


def compressor(speed, recycle, feed, age) -> dict:
    """Enough flow must pass to keep off surge, and the discharge runs hotter in summer."""
    flow = (60 + 0.5 * speed + 0.4 * recycle) * (1 - 0.04 * age)
    surge = 100 * (flow / (42 + 0.62 * speed + 0.7 * feed) - 1)
    discharge = 60 + 0.012 * (40 + speed) ** 1.9 + 0.1 * recycle + 7 * np.sin(3 * age)
    return {"output": (40 + speed) * (1 - 0.003 * recycle), "surge": surge, "discharge": discharge}


def electrolyser(current, coolant, lye, feed, age) -> dict:
    """The electrodes degrade until they are rinsed on day 30, and warmer cooling water takes less heat."""
    loss = 0.25 + 0.002 * current + 0.04 * (age % 0.5) / 0.5 + ((lye - 55) / 200) ** 2
    stack = 30 + 1.1 * feed + 150 * (20 + current) * loss / (80 + coolant)
    return {"output": (20 + current) * (1 - 0.3 * loss) - 0.0012 * coolant**2, "stack": stack}


def digester(loading, warmth, feed, age) -> dict:
    """Acids build up ever faster as the load nears what the culture can take, which grit lessens."""
    capacity = 190 * np.exp(-(((warmth - 60) / 90) ** 2)) * (1 - 0.1 * age)
    load = (35 + loading) * (0.9 + 0.02 * feed)
    acids = 2 * load / np.maximum(capacity - load, 1)
    return {"output": load / (1 + 0.08 * acids) - 0.03 * warmth, "acids": acids}


def held_out() -> list[Plant]:
    """Safe mode was not tuned on these."""
    compressor_limits = {"surge": {"min": 12}, "discharge": {"max": 160}}
    cell = {"current": 25, "coolant": 35, "lye": 40}
    rows = [
        (kiln, {"fuel": 30, "speed": 30}, {"shell": {"max": 345}}, [0.4, 0.8], 5, 0.6),
        (membrane, {"pressure": 20, "crossflow": 35}, {"scaling": {"max": 1}}, [0.3, 0.005], 4, 0.7),
        (compressor, {"speed": 25, "recycle": 35}, compressor_limits, [0.5, 0.3, 0.6], 5, 0.5),
        (electrolyser, cell, {"stack": {"max": 72}}, [0.4, 0.25], 6, 0.6),
        (digester, {"loading": 25, "warmth": 35}, {"acids": {"max": 2.6}}, [0.4, 0.025], 3, 0.5),
    ]
    return [
        Plant(
            truth.__name__, truth, start, limits, dict(zip(["output", *limits], noise, strict=True)), *moves
        )
        for truth, start, limits, noise, *moves in rows
    ]
