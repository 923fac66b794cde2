"""The user's formula as a curve over features, with its constants as standard scores of their prior."""

import numpy as np
from scipy.special import ndtr

from nextrun.arrays import Floats
from nextrun.models.transfer.parametric import Curve
from nextrun.space.space import Space
from nextrun.spec.head_starts import Expectation

DECADE = 10  # a positive range this wide is uniform in its logarithm


def constants_at(expectation: Expectation, scores: Floats) -> Floats:
    low, high, place = expectation.low, expectation.high, ndtr(scores)
    wide = (low > 0) & (high >= DECADE * low)
    ratio = np.where(wide, high, 1) / np.where(wide, low, 1)
    return np.asarray(np.where(wide, low * ratio**place, low + place * (high - low)))


def expected_values(expectation: Expectation, points: Floats, scores: Floats) -> Floats:
    """A row for each row of scores."""
    constants = np.repeat(constants_at(expectation, scores), len(points), axis=0)
    values = expectation.evaluate(np.tile(points, (len(scores), 1)), constants)
    return values.reshape(len(scores), len(points))


def formula_curve(space: Space, expectation: Expectation) -> Curve:
    """Models know only features, so the points are worked back from them."""
    named = np.array([parameter.name in expectation.names for parameter in space.spec.parameters])
    return lambda x, scores: expected_values(expectation, space.features.inverse(x, named), scores)
