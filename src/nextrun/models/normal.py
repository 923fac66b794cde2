"""Expectations under a normal distribution, in logarithms so that far tails keep their order."""

import math

import numpy as np
from scipy.special import erfcx

from nextrun.arrays import Floats


def log_h(z: Floats) -> Floats:
    """ln(φ(z) + zΦ(z)). The plain formula gives zero below z = -38."""
    t = np.abs(z)
    squared = t * t
    # h(-t) = φ(t) (1 - t·Mills(t)); the bound takes over where that difference cancels.
    rest = np.maximum(1 - math.sqrt(math.pi / 2) * t * erfcx(t * math.sqrt(0.5)), 1 / (squared + 3))
    tail = np.log(rest) - 0.5 * squared - 0.5 * math.log(2 * math.pi)
    np.log(t + np.exp(np.maximum(tail, -700)), out=tail, where=z > 0)  # h(t) = t + h(-t)
    return np.asarray(tail)


def log_difference(larger: Floats, smaller: Floats) -> Floats:
    """ln(exp(larger) - exp(smaller)), kept finite where they are equal."""
    return np.asarray(larger + np.log(-np.expm1(np.minimum(smaller - larger, -1e-15))))


def log_sum(values: Floats) -> Floats:
    """ln Σ exp over the first axis."""
    top = values.max(axis=0)
    return np.asarray(top + np.log(np.exp(np.maximum(values - top, -700)).sum(axis=0)))
