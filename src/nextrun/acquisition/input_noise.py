"""`tolerance`: outcomes as they will be when the settings scatter around their set-point."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import ndtri

from nextrun import tuning
from nextrun.acquisition import Measured, Quantity
from nextrun.arrays import Floats
from nextrun.models import Marginal, NormalMarginal, Surrogate, Warp
from nextrun.space.mixtures import constant_sums
from nextrun.space.space import Space
from nextrun.spec import Spec
from nextrun.surrogates import Surrogates

BLOCK = 20_000  # scattered points at a time


def tolerances(spec: Spec) -> Floats:
    return np.array([parameter.tolerance or 0.0 for parameter in spec.parameters])


@dataclass(frozen=True, eq=False)
class InputNoise:
    """A fixed sample of normal errors in the settings, with just the right means and covariances."""

    space: Space
    sizes: Floats
    pairs: int = tuning.NODE_PAIRS

    def around(self, points: Floats) -> Floats:
        """Each point with each error in turn. They may leave a range, but not take a quantity below zero."""
        axes, conditions = self.space.axes, self.space.conditions
        centres = points.repeat(len(self.errors), axis=0)
        lowest = np.where(axes.low >= 0, np.minimum(centres, axes.log * axes.low / 10), -np.inf)
        moved = np.maximum(centres + np.tile(self.errors, (len(points), 1)), lowest)
        if conditions:  # an error does not switch a parameter on or off
            applies = conditions.applies(centres)
            same = (conditions.applies(moved) == applies).all(axis=1, keepdims=True)
            moved = np.where(applies & same, moved, centres)
        return np.asarray(moved)

    @cached_property
    def errors(self) -> Floats:
        width = int(np.count_nonzero(self.sizes))
        count = max(self.pairs, 2 * width)
        rng = np.random.default_rng(0)
        half = ndtri(0.5 + (rng.random((count, width)).argsort(axis=0) + 0.5) / (2 * count))
        half *= rng.choice([-1, 1], half.shape)
        values, vectors = np.linalg.eigh(half.T @ half / count)
        errors = np.zeros((count, len(self.sizes)))
        errors[:, self.sizes > 0] = (
            half @ (vectors / np.sqrt(values)) @ vectors.T * self.sizes[self.sizes > 0]
        )
        if len(sums := constant_sums(self.space.spec)):
            # A mixture keeps its total. Its parts with no tolerance make it up, or else all of them do.
            own = tolerances(self.space.spec)
            give = np.where(own > 0, own, 1e3 * (self.space.axes.high - self.space.axes.low))
            errors -= errors @ sums.T @ np.linalg.pinv(sums * give).T * give
        return np.concatenate([errors, -errors])


@dataclass(frozen=True, eq=False)
class UnderInputNoise(Quantity):
    """A quantity's mean under scatter or, with a `tail` of ±1, a value that it seldom goes beyond.

    Its σ is that of the set-point itself, which is what a run there would settle.
    """

    plain: Quantity
    input_noise: InputNoise
    warp: Warp | None  # of the plain quantity; means are taken without it
    tail: float = 0.0

    def predict(self, points: Floats, x: Floats) -> Marginal:
        blocks = np.array_split(points, 1 + len(points) * len(self.input_noise.errors) // BLOCK)
        values = np.concatenate([self._summed_up(block) for block in blocks])
        return NormalMarginal(self.warp(values) if self.warp else values, self.plain.predict(points, x).sd)

    @property
    def modelled(self) -> Surrogate | None:
        return self.plain.modelled

    def fantasize(self, x: Floats, exactly: bool = False) -> Self:
        return replace(self, plain=self.plain.fantasize(x, exactly))

    def _summed_up(self, points: Floats) -> Floats:
        values = self._values(self.input_noise.around(points)).reshape(
            len(points), len(self.input_noise.errors)
        )
        mean = values.mean(axis=1)
        if self.tail:  # by the spread on that side alone, since near a peak all of it is on one
            beyond = np.maximum(self.tail * (values - mean[:, None]), 0)
            return np.asarray(
                mean + self.tail * tuning.INPUT_NOISE_SIGMAS * np.sqrt(2 * (beyond**2).mean(axis=1))
            )
        if self.target is not None:
            return np.asarray(self.target + np.copysign(self.cost(values).mean(axis=1), mean - self.target))
        return np.asarray(mean)

    def _values(self, points: Floats) -> Floats:
        x = self.input_noise.space.features(points)
        mean = self.plain.mean(points, x)
        return self.warp.inverse(mean) if self.warp else mean


def under_input_noise(surrogates: Surrogates, quantities: dict[str, Quantity]) -> tuple[Quantity, ...]:
    """With tolerances, the objectives' means and then a quantity for each limit."""
    if not (sizes := tolerances(surrogates.spec)).any():
        return tuple(quantities.values())
    input_noise, parts = InputNoise(surrogates.space, sizes), list[UnderInputNoise]()
    for name, quantity in quantities.items():
        model = surrogates.model(name)
        parts += _parts(quantity, input_noise, model.scale.warp if model else None)
    return tuple(sorted(parts, key=lambda part: not part.objective))


def _parts(quantity: Quantity, input_noise: InputNoise, warp: Warp | None) -> Iterator[UnderInputNoise]:
    unwarped = isinstance(quantity, Measured) and quantity.warp is not None
    bare = UnderInputNoise(quantity, input_noise, None if unwarped else warp)
    if quantity.objective:
        yield replace(bare, sign=quantity.sign, target=quantity.target)
    if quantity.low > -np.inf:
        yield replace(bare, tail=-1, low=quantity.low)
    if quantity.high < np.inf:
        yield replace(bare, tail=1, high=quantity.high)
