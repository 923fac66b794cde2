"""Generated processes whose runs give several readings, with a formula of them to minimize."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import differential_evolution
from scipy.special import expit

Response = Callable[[np.ndarray], np.ndarray]  # of points in the unit cube


@dataclass
class Problem:
    width: int
    parts: dict[str, Response]
    formula: str  # of the parts and of x0, x1, …
    noise: float  # as a share of each part's interquartile range
    batch: int
    budget: int = 24

    @property
    def names(self) -> list[str]:
        return [f"x{j}" for j in range(self.width)]

    def spec(self, outcomes: dict[str, Any]) -> dict[str, Any]:
        return {"parameters": {name: {"range": [0, 1]} for name in self.names}, "outcomes": outcomes}

    @property
    def as_formula(self) -> dict[str, Any]:
        return self.spec(
            {name: {} for name in self.parts} | {"goal": {"formula": self.formula, "goal": "min"}}
        )

    def goal(self, columns: Mapping[str, Any]) -> Any:
        return eval(self.formula, {"sqrt": lambda value: value**0.5}, dict(columns))

    def true_goal(self, x: np.ndarray) -> np.ndarray:
        parts = {name: part(x) for name, part in self.parts.items()}
        return self.goal(dict(zip(self.names, x.T, strict=True)) | parts)

    def measure(self, x: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
        """The settings with their noisy readings."""
        readings = {
            name: part(x) + self.noise * self._spreads[name] * rng.standard_normal(len(x))
            for name, part in self.parts.items()
        }
        return pd.DataFrame(dict(zip(self.names, x.T, strict=True)) | readings)

    def regret(self, x: np.ndarray) -> np.ndarray:
        """After each run, the share of the way from a typical setting to the best that is still to go."""
        best = differential_evolution(
            lambda points: self.true_goal(points.T),
            [(0, 1)] * self.width,
            seed=0,
            maxiter=60,
            tol=1e-4,
            polish=False,
            vectorized=True,
            updating="deferred",
        ).fun
        typical = np.median(self.true_goal(self._anywhere))
        return np.clip((np.minimum.accumulate(self.true_goal(x)) - best) / (typical - best), 0, 1)

    @cached_property
    def _anywhere(self) -> np.ndarray:
        return np.random.default_rng(0).random((1024, self.width))

    @cached_property
    def _spreads(self) -> dict[str, float]:
        return {n: np.ptp(np.quantile(part(self._anywhere), [0.25, 0.75])) for n, part in self.parts.items()}


def generated(family: str, seed: int) -> Problem:
    rng = np.random.default_rng([list(FAMILIES).index(family), seed])
    width = int(rng.integers(3, 8))
    parts, formula = FAMILIES[family](width, rng)
    return Problem(width, parts, formula, rng.choice([0.01, 0.02, 0.05]), int(rng.choice([2, 3, 4, 4])))


def smooth(width: int, rng: np.random.Generator) -> Response:
    """Slopes that level off, an interaction and a wave, with a standard deviation of 1."""
    slopes = rng.standard_normal(width) * rng.random(width)
    bends, (a, b, wave) = rng.choice([0.05, 0.3, 3], width), rng.standard_normal((3, width)) / width**0.5

    def raw(x: np.ndarray) -> np.ndarray:
        z = 2 * np.log1p(x / bends) / np.log1p(1 / bends) - 1
        return z @ slopes + 0.7 * (z @ a) * (z @ b) + 0.25 * np.sin(3 * z @ wave)

    sample = raw(rng.random((256, width)))
    return lambda x: (raw(x) - sample.mean()) / sample.std()


def peak(width: int, rng: np.random.Generator) -> Response:
    """A yield, which is near 0 in much of the space."""
    top, floor = rng.uniform(0.2, 0.9, width), rng.uniform(1, 3.5)
    axes = (np.eye(width) + 0.35 * rng.standard_normal((width, width))) * rng.uniform(0.3, 1.5, width)
    usual = np.median((((rng.random((256, width)) - top) @ axes) ** 2).sum(axis=1))
    return lambda x: 95 * np.exp(-floor * (((x - top) @ axes) ** 2).sum(axis=1) / usual)


def consecutive(width: int, rng: np.random.Generator) -> Response:
    """The yield of B in A → B → C."""
    forward, onward, slow = smooth(width, rng), smooth(width, rng), rng.uniform(0.5, 2)

    def made(x: np.ndarray) -> np.ndarray:
        first, second = np.exp(1.3 * forward(x) - slow), np.exp(forward(x) + onward(x) - slow)
        return 100 * first * (np.exp(-first) - np.exp(-second)) / (second - first + 1e-12)

    return made


def _distance(parts: dict[str, Response], width: int, rng: np.random.Generator) -> str:
    """From what some setting gives, or nearly: a wanted curve is seldom just within reach."""
    at, anywhere = rng.uniform(0.05, 0.95, (1, width)), rng.random((64, width))
    wanted = {name: part(at)[0] + 0.03 * part(anywhere).std() * rng.normal() for name, part in parts.items()}
    squares = " + ".join(f"({name} - ({value:.4g})) ** 2" for name, value in wanted.items())
    return f"sqrt(({squares}) / {len(parts)})"


def curve(width: int, rng: np.random.Generator) -> tuple[dict[str, Response], str]:
    """Match a rise, a decay or two overlapping bands."""
    a, b, c = (smooth(width, rng) for _ in range(3))
    shapes = [
        lambda t, x: (
            100 * expit(2 + 0.6 * c(x)) * -np.expm1(-((3 * t * np.exp(0.7 * a(x))) ** np.exp(0.3 * b(x))))
        ),
        lambda t, x: np.exp(0.3 * c(x)) + 3 * np.exp(0.4 * b(x)) * expit(6 * (0.5 - t) + a(x)),
        lambda t, x: (
            np.exp(0.4 * b(x) - (3 * t - 1 - 0.3 * a(x)) ** 2) + np.exp(0.4 * c(x) - (3 * t - 2.5) ** 2)
        ),
    ]
    shape, places = shapes[rng.integers(3)], np.linspace(0.1, 1, rng.integers(4, 9))
    parts = {f"y{i}": lambda x, t=t: shape(t, x) for i, t in enumerate(places)}
    return parts, _distance(parts, width, rng)


def targets(width: int, rng: np.random.Generator) -> tuple[dict[str, Response], str]:
    """Match a few properties that have little to do with each other."""
    links = [lambda z: z, lambda z: np.exp(0.6 * z), lambda z: 4 * expit(1.5 * z)]
    chosen = [(links[rng.integers(3)], smooth(width, rng)) for _ in range(rng.integers(2, 5))]
    parts = {f"y{i}": lambda x, link=link, f=f: link(f(x)) for i, (link, f) in enumerate(chosen)}
    return parts, _distance(parts, width, rng)


def _made_and_waste(width: int, rng: np.random.Generator) -> dict[str, Response]:
    waste = smooth(width, rng)
    return {
        "made": rng.choice([peak, consecutive])(width, rng),
        "waste": lambda x: 40 * expit(waste(x) - 1.5),
    }


def _cost(width: int, rng: np.random.Generator) -> str:
    prices = rng.dirichlet(np.ones(3)) * rng.choice([1, 3, 8])
    return " + ".join(f"{p:.3f} * x{j}" for p, j in zip(prices, rng.permutation(width), strict=False))


def ratio(width: int, rng: np.random.Generator) -> tuple[dict[str, Response], str]:
    """Yield for the money."""
    return _made_and_waste(width, rng), f"-made / (1 + {_cost(width, rng)} + 0.02 * waste)"


def profit(width: int, rng: np.random.Generator) -> tuple[dict[str, Response], str]:
    """Costs less sales."""
    return _made_and_waste(width, rng), f"5 * ({_cost(width, rng)}) + 0.5 * waste - made"


def selectivity(width: int, rng: np.random.Generator) -> tuple[dict[str, Response], str]:
    """Yield for a cost that is mostly that of the waste, which can be anything from none to all."""
    made, waste = rng.choice([peak, consecutive])(width, rng), smooth(width, rng)
    parts = {"made": made, "waste": lambda x: 100 * expit(2 * waste(x) - 1)}
    return parts, f"-made / (1 + {_cost(width, rng)} + {rng.choice([0.04, 0.1, 0.3])} * waste)"


def dosed(width: int, rng: np.random.Generator) -> tuple[dict[str, Response], str]:
    """Yield for the money, where the yield needs what is paid for, so the cheapest runs give nothing."""
    parts, paid = _made_and_waste(width, rng), rng.permutation(width)[: rng.integers(1, 4)]
    plenty, enough = parts["made"], rng.uniform(0.1, 0.5, len(paid))
    parts["made"] = lambda x: plenty(x) * np.tanh((x[:, paid] + 0.02) / enough).prod(axis=1)
    prices = rng.dirichlet(np.ones(len(paid))) * rng.choice([1, 3, 8])
    cost = " + ".join(f"{price:.3f} * x{j}" for price, j in zip(prices, paid, strict=True))
    return parts, f"-made / (1 + {cost} + 0.02 * waste)"


FAMILIES = {each.__name__: each for each in (curve, targets, ratio, profit, selectivity, dosed)}
