"""An outcome's goal and limits, as arithmetic on its values."""

import math

import numpy as np

from nextrun.arrays import Floats, Ints
from nextrun.spec import Outcome


def stated_limits(outcome: Outcome) -> tuple[float, float]:
    """The lowest and highest that a reading, or a mean of readings, may be."""
    return -math.inf if outcome.min is None else outcome.min, math.inf if outcome.max is None else outcome.max


def band(outcome: Outcome) -> Floats:
    """The lowest and highest value within the limits. For grades, of the quantity behind them."""
    low, high = stated_limits(outcome)
    if (grades := outcome.grades) is None:
        return np.array([low, high])
    return grade_edges(outcome)[[grades.searchsorted(low), grades.searchsorted(high, side="right")]]


def margin(outcome: Outcome, values: Floats) -> Floats:
    """How far exact values are inside the limits; negative outside."""
    low, high = band(outcome)
    return np.asarray(np.minimum(values - low, high - values))


def marks(outcome: Outcome) -> tuple[float, ...]:
    return tuple(mark for mark in (outcome.min, outcome.max, outcome.goal) if isinstance(mark, int | float))


def sign_of(outcome: Outcome) -> float:
    """What turns the outcome into a cost; 0 for a target or no goal."""
    return {"min": 1.0, "max": -1.0}.get(str(outcome.goal), 0.0)


def cost_of(objective: Outcome, values: Floats) -> Floats:
    if isinstance(objective.goal, int | float):
        return np.asarray(np.abs(values - objective.goal))
    return sign_of(objective) * values


def grade_edges(outcome: Outcome) -> Floats:
    """A grade is what a hidden quantity reads as, between two of these."""
    assert outcome.grades is not None
    return np.concatenate([[-math.inf], (outcome.grades[1:] + outcome.grades[:-1]) / 2, [math.inf]])


def grade_of(outcome: Outcome, values: Floats) -> Ints:
    return grade_edges(outcome)[1:-1].searchsorted(values)
