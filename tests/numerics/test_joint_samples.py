"""A formula's expected improvement beside planned runs, against plain draws of its parts."""

import numpy as np
import pytest

from nextrun.acquisition.composite import CompositeObjective
from nextrun.models import CompositeSurrogate, Layout, SampledMarginal, Smoothness, normal_scores
from nextrun.models.gp import cautious_posterior
from nextrun.models.marginals import KNOTS

X = np.array([[-0.5], [-0.1], [0.5]])
SMOOTHNESS = Smoothness(Layout(np.zeros(1, dtype=int), np.array([1 / 12]), np.zeros(1)), np.array([0.6]))
PARTS = tuple(
    cautious_posterior(SMOOTHNESS, X, np.array(y), np.full(3, 0.05))
    for y in ([-1, -0.4, 0.6], [0.9, 0.3, -0.3])
)
CANDIDATES = np.array([[0.0], [0.1], [0.3], [0.4]])


def composite(function, best):
    surrogate = CompositeSurrogate(PARTS, lambda _, parts: function(*parts), normal_scores(2), X, ())
    return CompositeObjective(surrogate, best, sign=1)


@pytest.mark.parametrize("planned", [[], [0.2], [0.15, 0.25]])
def test_the_gain_is_what_a_run_adds_to_those_that_are_planned(planned):
    x, goal = np.reshape(planned, (-1, 1)), composite(np.hypot, 0.45)
    draws = goal.surrogate.sample(np.vstack([CANDIDATES, x]), 50_000, np.random.default_rng(0))
    added = np.maximum(draws[:, 4:].min(axis=1, initial=0.45)[:, None] - draws[:, :4], 0).mean(axis=0)
    edge = goal.mean(x, x).min(initial=0.45)
    marginal = goal.planning(x, np.ones(len(x), dtype=bool), False).predict(CANDIDATES, CANDIDATES)
    assert np.exp(goal.log_improvement(edge, marginal)) == pytest.approx(added, rel=0.25, abs=0.01)


def test_the_slopes_of_a_sum_are_its_coefficients():
    marginal = composite(lambda a, b: 3 * a - b, 0).predict(CANDIDATES, CANDIDATES)
    assert marginal.squared_slopes == pytest.approx(np.repeat([[9], [1]], 4, axis=1), rel=0.3)


def test_only_a_long_tail_on_the_good_side_is_cut():
    skewed = SampledMarginal(np.ones(1), np.ones(1), np.exp(KNOTS)[:, None])
    assert skewed.trimmed(1).quantiles == pytest.approx(skewed.quantiles)
    assert skewed.trimmed(-1).quantile(1.8) == pytest.approx(2 - np.exp(-1.8))
    assert skewed.trimmed(-1).quantile(-1.8) == pytest.approx(np.exp(-1.8))
