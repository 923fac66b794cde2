"""A head start as parts of a Gaussian process.

The outcome is a weight times the head start's shape, plus what the head start is unsure of, plus what is
ours alone. The weight has a normal prior that is integrated out, so the runs can bring it to nothing.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from nextrun.arrays import Floats
from nextrun.models.hyperparameters import Normal, Pullback, Values
from nextrun.models.kernels import Kernel
from nextrun.models.linalg import squares
from nextrun.models.means import Mean
from nextrun.models.scaling import Scale
from nextrun.models.settings_kernel import SettingsKernel
from nextrun.models.transfer import tuning

VARIANCES = ("matern", "linear", "quadratic", "curved")


class PriorTerms(NamedTuple):
    """What a head start says of some points. Arrays have a row for each."""

    shape: Floats
    particular: Floats  # other shapes, each with a weight of its own around zero
    unsure: Any  # for `error_covariance`
    envelope: Floats | float = 1.0  # a factor on what is ours alone


class HeadStart(ABC):
    """What is known of an outcome before the campaign's own runs: a shape, and its uncertainty."""

    own: float  # the log variance to expect of what it misses, beside its shape's
    odds: float  # the log odds that it is worth following
    scale: Scale | None = None  # of its shape, where it tells values and not only where the good ones are
    cost: float = 0.0  # the log odds that it has used up in being fitted to our readings
    experience: float = 0.0  # the readings of ours that it is worth, in knowing the hyperparameters
    reversible: bool = False
    particulars: int = 0

    @abstractmethod
    def shape(self, x: Floats) -> Floats:
        """What it expects, with a variance of about 1 over the space."""

    @abstractmethod
    def prior_terms(self, x: Floats) -> PriorTerms: ...

    def error_covariance(self, a: Any, b: Any) -> Floats:
        """The covariances of its shape's errors. By default `unsure` holds basis functions."""
        return np.asarray(a @ b.T)

    def error_variance(self, a: Any) -> Floats:
        return squares(a)

    def height_odds(self, x: Floats, y: Floats, sign: float = 1.0) -> float:
        """The log odds for it from how high the readings are. A fit sees only how they differ."""
        return 0.0

    def informing(self, prior: dict[str, Normal]) -> dict[str, Normal]:
        """The hyperprior of what is ours alone, given that of an outcome of which nothing is known."""
        return prior


class SignedStart(NamedTuple):
    """A head start, and which way up a model takes it."""

    head_start: HeadStart
    sign: float = 1.0  # -1 takes it upside down


@dataclass(frozen=True, eq=False)
class Weights:
    """Shared by the kernel and the mean. Like the readings, shapes are centred on the runs."""

    signed_starts: tuple[SignedStart, ...]
    centres: Floats
    size: float
    variances: Floats  # the square of each head start's expected weight
    particular: Floats

    def at(self, values: Values) -> "Weights":
        particular = np.exp(values.get("particular", np.empty(0)))
        return Weights(
            self.signed_starts, self.centres, math.exp(values["size"]), np.exp(values["weights"]), particular
        )

    @property
    def expected(self) -> Floats:
        return np.asarray(
            np.sqrt(self.size * self.variances) * [signed.sign for signed in self.signed_starts]
        )


class InformedFeatures(NamedTuple):
    own: Any
    envelope: Floats
    shapes: Floats
    particular: Floats
    unsure: list[Any]


@dataclass(frozen=True, eq=False)
class InformedKernel(Kernel):
    own: SettingsKernel
    weights: Weights
    constant: float
    _fitting: dict[int, Any] = field(default_factory=dict)  # what stays the same all through a fit

    def at(self, values: Values) -> "InformedKernel":
        return InformedKernel(self.own.at(values), self.weights.at(values), self.constant, self._fitting)

    def embed(self, x: Floats) -> InformedFeatures:
        terms = [signed.head_start.prior_terms(x) for signed in self.weights.signed_starts]
        return InformedFeatures(
            self.own.embed(x),
            np.prod([np.broadcast_to(each.envelope, len(x)) for each in terms], axis=0),
            np.column_stack([each.shape for each in terms]) - self.weights.centres,
            np.column_stack([each.particular for each in terms]),
            [each.unsure for each in terms],
        )

    def between(self, a: InformedFeatures, b: InformedFeatures) -> Floats:
        total = self.own.between(a.own, b.own) * a.envelope[:, None] * b.envelope
        total += (a.particular * self.weights.particular) @ b.particular.T
        for variance, term in zip(self.weights.variances, self._terms(a, b), strict=True):
            total += variance * term
        return self.weights.size * (total + self.constant)

    def variance(self, a: InformedFeatures) -> Floats:
        weights = self.weights
        total = self.own.variance(a.own) * a.envelope**2 + a.particular**2 @ weights.particular
        total += (tuning.RELATIVE_WEIGHT_SD * a.shapes) ** 2 @ weights.variances
        for signed, variance, unsure in zip(weights.signed_starts, weights.variances, a.unsure, strict=True):
            total += variance * signed.head_start.error_variance(unsure)
        return weights.size * (total + self.constant)

    def differentiated(self, x: Floats) -> tuple[Floats, Pullback]:
        if id(x) not in self._fitting:
            a = self.embed(x)
            self._fitting[id(x)] = x, np.outer(a.envelope, a.envelope), a.particular, self._terms(a, a)
        (_, envelope, particular, terms), weights = self._fitting[id(x)], self.weights
        own, by_own = self.own.differentiated(x)
        total = own * envelope + (particular * weights.particular) @ particular.T + self.constant
        for variance, term in zip(weights.variances, terms, strict=True):
            total += variance * term

        def pullback(slope: Floats) -> dict[str, Any]:
            slope = weights.size * slope
            return by_own(slope * envelope) | {
                "size": np.vdot(slope, total),
                "weights": weights.variances * [np.vdot(slope, term) for term in terms],
                "particular": weights.particular * np.vecdot(particular.T, particular.T @ slope),
            }

        return weights.size * total, pullback

    def _terms(self, a: InformedFeatures, b: InformedFeatures) -> list[Floats]:
        return [
            tuning.RELATIVE_WEIGHT_SD**2 * np.outer(a.shapes[:, k], b.shapes[:, k])
            + signed.head_start.error_covariance(a.unsure[k], b.unsure[k])
            for k, signed in enumerate(self.weights.signed_starts)
        ]


@dataclass(frozen=True, eq=False)
class InformedMean(Mean):
    weights: Weights
    _fitting: dict[int, Any] = field(default_factory=dict)

    def at(self, values: Values) -> "InformedMean":
        return InformedMean(self.weights.at(values), self._fitting)

    def __call__(self, x: Floats) -> Floats:
        return self._shapes(x) @ self.weights.expected

    def differentiated(self, x: Floats) -> tuple[Floats, Pullback]:
        if id(x) not in self._fitting:
            self._fitting[id(x)] = x, self._shapes(x)
        shapes, expected = self._fitting[id(x)][1], self.weights.expected

        def pullback(slope: Floats) -> dict[str, Any]:
            by_weights = 0.5 * expected * (slope @ shapes)
            return {"size": by_weights.sum(), "weights": by_weights}

        return shapes @ expected, pullback

    def _shapes(self, x: Floats) -> Floats:
        shapes = [signed.head_start.shape(x) for signed in self.weights.signed_starts]
        return np.asarray(np.column_stack(shapes) - self.weights.centres)


def informed_parts(
    signed_starts: tuple[SignedStart, ...], kernel: SettingsKernel, prior: dict[str, Normal], x: Floats
) -> tuple[InformedKernel, InformedMean, dict[str, Normal]]:
    """The parts and their hyperprior for standardized readings at x, from those with no head start."""
    starts, count = [signed.head_start for signed in signed_starts], len(signed_starts)
    for head_start in starts:
        prior = head_start.informing(prior)
    own = min(head_start.own for head_start in starts)
    prior = prior | {name: Normal(prior[name].centre + own, prior[name].spread) for name in VARIANCES}
    prior["weights"] = Normal(np.full(count, -2 * math.log(count)), tuning.WEIGHT_SD * np.eye(count))
    prior["size"] = Normal(0.0, tuning.SIZE_SD)
    if particulars := sum(head_start.particulars for head_start in starts):
        centre, spread = tuning.PARTICULAR
        prior["particular"] = Normal(np.full(particulars, centre), spread * np.eye(particulars))

    centres = np.array([head_start.shape(x).mean() if len(x) else 0.0 for head_start in starts])
    values = {name: normal.centre for name, normal in prior.items()}
    weights = Weights(signed_starts, centres, 1.0, np.ones(count), np.ones(particulars)).at(values)
    informed = InformedKernel(replace(kernel, constant=0.0).at(values), weights, kernel.constant)
    mean = InformedMean(weights)
    if len(x) > 1:
        # Runs that crowd round the expected optimum vary far less than the outcome does.
        among = informed.differentiated(x)[0]
        seen = mean.differentiated(x)[0].var() + among.diagonal().mean() - among.mean()
        size = -math.log(seen + math.exp(values["noise"]))
        prior["size"] = Normal(size, tuning.SIZE_SD)
        prior["noise"] = Normal(values["noise"] + size, prior["noise"].spread)
    return informed, mean, prior
