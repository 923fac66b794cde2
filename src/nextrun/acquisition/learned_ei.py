"""Expected improvement, corrected by what simulated campaigns showed.

The model's normal distribution overrates some kinds of run, such as corners and near repeats, and
one step's improvement leaves out what a run teaches. A small network has learnt both from the true
gains on generated problems. `python -m benchmarks.training fit` fits it.
"""

import json
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nextrun import tuning
from nextrun.acquisition.context import AcquisitionContext, Forecast
from nextrun.acquisition.meta_features import MetaFeatures
from nextrun.arrays import Floats

Correction = Callable[[Floats, Forecast, Floats], Floats]  # of points, their forecast and their score

WEIGHTS = Path(__file__).with_suffix(".json")


class Network(NamedTuple):
    """Two hidden layers. Inputs are held to the ranges that it was fitted on, which bounds the output."""

    point_range: Floats
    campaign_range: Floats
    by_point: Floats
    by_campaign: Floats
    first_bias: Floats
    second: Floats
    second_bias: Floats
    last: Floats

    def __call__(self, points: Floats, campaign: Floats) -> Floats:
        inputs = scaled(points, self.point_range), scaled(campaign, self.campaign_range)
        return self.hidden(*inputs)[1] @ self.last

    def hidden(self, points: Floats, campaign: Floats) -> tuple[Floats, Floats]:
        first = points @ self.by_point
        first += campaign @ self.by_campaign + self.first_bias
        np.maximum(first, 0, out=first)
        second = first @ self.second
        second += self.second_bias
        return first, np.maximum(second, 0, out=second)


def scaled(values: Floats, ends: Floats) -> Floats:
    """From -2 to 2 between the ends."""
    low, high = ends
    return np.asarray((np.minimum(np.maximum(values, low), high) - (low + high) / 2) * (4 / (high - low)))


@cache
def fitted_network() -> Network:
    stored = json.loads(WEIGHTS.read_text(encoding="utf-8"))
    return Network(**{name: np.array(values, dtype=np.float32) for name, values in stored.items()})


def without_caution(forecast: Forecast, score: Floats) -> Floats:
    """The network learns what a run gains. What a failure costs besides is no part of that."""
    return score - forecast.log_success * (1 - 1 / tuning.SUCCESS_POWER)


def correction(meta_features: MetaFeatures, context: AcquisitionContext, planned: Floats) -> Correction:
    """What to add to the log of the plain score. Only its differences between points have meaning."""
    network, campaign = fitted_network(), meta_features.of_campaign(context, len(planned))

    def correct(points: Floats, forecast: Forecast, score: Floats) -> Floats:
        plain = without_caution(forecast, score)
        return network(meta_features.of_points(context, points, forecast, plain, planned), campaign)

    return correct
