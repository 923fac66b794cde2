"""A curve's points as weighted sums of independent components, each of which has a surrogate."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from nextrun.arrays import Floats, Ints
from nextrun.models.composed import KNOWN_SD
from nextrun.models.surrogate import Surrogate

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class LateComponent(Surrogate):
    """What a regression on the early points leaves, with the uncertainty of that regression."""

    plain: Surrogate
    inflation: float  # on every variance: the runs that a regression was fitted to flatter it
    leverage: Callable[[Floats], Floats]  # at x, the share of the variance that its slopes add

    @property
    def noise(self) -> float:
        return self.inflation * self.plain.noise

    def predict(self, x: Floats) -> tuple[Floats, Floats]:
        mean, sd = self.plain.predict(x)
        return mean, sd * self._factor(x)

    def mean(self, x: Floats) -> Floats:
        return self.plain.mean(x)

    def covariance(self, a: Floats, b: Floats) -> Floats:
        return self._factor(a)[:, None] * self.plain.covariance(a, b) * self._factor(b)

    def fantasize(self, x: Floats, exactly: bool = False) -> "LateComponent":
        return replace(self, plain=self.plain.fantasize(x, exactly))

    def leave_one_out(self) -> tuple[Floats, Floats]:
        mean, sd = self.plain.leave_one_out()
        return mean, sd * self.inflation**0.5

    def _factor(self, x: Floats) -> Floats:
        return np.asarray(np.sqrt(self.inflation * (1 + self.leverage(x))))


@dataclass(frozen=True, eq=False)
class ReadingError(Surrogate):
    """A part that is 0 at every setting, and is read with this variance. It has `count` observations."""

    variance: float
    count: int

    @property
    def noise(self) -> float:
        return self.variance

    def predict(self, x: Floats) -> tuple[Floats, Floats]:
        return self.mean(x), np.full(len(x), KNOWN_SD)

    def mean(self, x: Floats) -> Floats:
        return np.zeros(len(x))

    def covariance(self, a: Floats, b: Floats) -> Floats:
        return np.zeros((len(a), len(b)))

    def fantasize(self, x: Floats, exactly: bool = False) -> "ReadingError":
        return self

    def leave_one_out(self) -> tuple[Floats, Floats]:
        return np.zeros(self.count), np.full(self.count, self.variance**0.5)


@dataclass(frozen=True, eq=False)
class Components:
    """The surrogates of one curve. All its points ask them the same in turn, so the last answers are kept."""

    surrogates: tuple[Surrogate, ...]
    observations: Ints  # components × runs: each run's index among a component's observations, if it is one
    _last: dict[str, tuple[bytes, Any]] = field(default_factory=dict)

    @cached_property
    def noise(self) -> Floats:
        return np.array([each.noise for each in self.surrogates])

    @cached_property
    def left_out(self) -> Floats:
        """Leave-one-out means and standard deviations, as 2 × components × runs."""
        terms = zip(self.surrogates, self.observations, strict=True)
        return np.stack([np.array(each.leave_one_out())[:, rows] for each, rows in terms], axis=1)

    def predict(self, x: Floats) -> Floats:
        """Means and standard deviations, as 2 × components × points."""
        return self._kept("predict", x, lambda: np.swapaxes([s.predict(x) for s in self.surrogates], 0, 1))

    def fantasize(self, x: Floats, exactly: bool) -> "Components":
        def surer() -> Components:
            return Components(tuple(s.fantasize(x, exactly) for s in self.surrogates), self.observations)

        return self._kept(str(exactly), x, surer)

    def _kept(self, question: str, x: Floats, answer: Callable[[], T]) -> T:
        last = self._last.get(question)
        if last is None or last[0] != x.tobytes():
            last = self._last[question] = x.tobytes(), answer()
        found: T = last[1]
        return found


@dataclass(frozen=True, eq=False)
class PointSurrogate(Surrogate):
    """A curve at one place."""

    components: Components
    level: float
    loadings: Floats
    leftover: float  # the variance that the components leave out; it counts as noise
    runs: Ints  # its observations, among the curve's runs

    @property
    def noise(self) -> float:
        return float(self.loadings**2 @ self.components.noise) + self.leftover + KNOWN_SD**2

    def predict(self, x: Floats) -> tuple[Floats, Floats]:
        return self._summed(self.components.predict(x), 0.0)

    def mean(self, x: Floats) -> Floats:
        return self.predict(x)[0]

    def covariance(self, a: Floats, b: Floats) -> Floats:
        terms = zip(self.loadings, self.components.surrogates, strict=True)
        return np.asarray(sum(loading**2 * each.covariance(a, b) for loading, each in terms))

    def fantasize(self, x: Floats, exactly: bool = False) -> "PointSurrogate":
        return replace(self, components=self.components.fantasize(x, exactly))

    def leave_one_out(self) -> tuple[Floats, Floats]:
        return self._summed(self.components.left_out[..., self.runs], self.leftover)

    def _summed(self, moments: Floats, variance: float) -> tuple[Floats, Floats]:
        means, sds = moments
        return self.level + self.loadings @ means, np.sqrt(self.loadings**2 @ sds**2 + variance + KNOWN_SD**2)


class IndependentParts:
    """Some outcomes' surrogates, written in `parts` that can be sampled independently.

    Several points of one curve become its components, and each point's own reading error. Any other
    surrogate is a part as it stands.
    """

    def __init__(self, surrogates: Sequence[Surrogate]) -> None:
        self.parts: list[Surrogate] = []
        self._sources: list[tuple[int, Ints | None]] = []  # an outcome, and its observations among the part's
        self._terms: list[tuple[float, dict[int, float]]] = []  # each outcome's level, and weights by part
        curves = [each.components for each in surrogates if isinstance(each, PointSurrogate)]
        found: dict[Surrogate, int] = {}
        for i, each in enumerate(surrogates):
            if not (isinstance(each, PointSurrogate) and curves.count(each.components) > 1):
                self._terms.append((0.0, {self._added(each, i, None): 1.0}))
                continue
            weights = {self._added(ReadingError(each.leftover, len(each.runs)), i, None): 1.0}
            for k in np.flatnonzero(each.loadings).tolist():
                if (component := each.components.surrogates[k]) not in found:
                    found[component] = self._added(component, i, each.components.observations[k, each.runs])
                weights[found[component]] = float(each.loadings[k])
            self._terms.append((each.level, weights))

    def latents(self, samples: Sequence[Floats]) -> Sequence[Floats]:
        """An array for each outcome, from one for each part."""
        if len(self.parts) == len(self._terms):
            return samples
        return [
            np.asarray(level + sum(weight * samples[k] for k, weight in weights.items()))
            for level, weights in self._terms
        ]

    def observations(self, rows: Sequence[Ints]) -> tuple[Ints, ...]:
        """Some runs' indices among each part's observations, from those among each outcome's."""
        return tuple(rows[i] if among is None else among[rows[i]] for i, among in self._sources)

    def _added(self, part: Surrogate, outcome: int, observations: Ints | None) -> int:
        self.parts.append(part)
        self._sources.append((outcome, observations))
        return len(self.parts) - 1
