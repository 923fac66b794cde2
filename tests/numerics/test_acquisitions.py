from dataclasses import dataclass, replace

import numpy as np
import pytest
from scipy.stats import norm

from nextrun import hypervolume, pareto_mask, tuning
from nextrun.acquisition import (
    AcquisitionContext,
    Measured,
    Quantity,
    chebyshev_improvement,
    conditional_improvement,
    confidence_bound,
    expected_improvement,
    hypervolume_improvement,
    swept_weights,
    undominated_boxes,
)
from nextrun.models import (
    Gaussian,
    Layout,
    NormalMarginal,
    Observations,
    SettingsKernel,
    ZeroMean,
    exact_posterior,
)

DRAWS = np.random.default_rng(0).standard_normal((200_000, 4))


@dataclass(frozen=True)
class Stated(Quantity):
    """A quantity whose mean is one column of the points."""

    column: int
    sd: float

    def predict(self, points, x):
        return NormalMarginal(points[:, self.column], np.full(len(points), self.sd))


def context(front, sd, *aims):
    front = np.array(front, dtype=float)
    aims = aims or [{"sign": 1}] * front.shape[1]
    quantities = tuple(Stated(j, sd, **aim) for j, aim in enumerate(aims))
    return AcquisitionContext(quantities, lambda points: points, None, front, front.max(axis=0))


def improvement(seen, reference, *means):
    return hypervolume_improvement(seen, reference=np.array(reference, dtype=float))(
        np.array(means, dtype=float)
    )


def test_the_known_value_of_ehvi():
    seen = context([(-1, -3), (-3, -1)], 1, {"sign": -1}, {"sign": -1})
    assert np.exp(improvement(seen, (0, 0), (2, 2))) == pytest.approx(1.3277, abs=5e-5)


@pytest.mark.parametrize("width", [2, 3, 4, 5])
@pytest.mark.parametrize("tied", [False, True])
def test_a_certain_gain_is_the_gain_in_hypervolume(width, tied):
    rng, reference = np.random.default_rng(width), np.full(width, 9.0)
    front = rng.integers(8, size=(40, width)) if tied else 12 * rng.dirichlet(np.ones(width), 25)
    front, new = front[pareto_mask(front)], rng.uniform(-1, 5, (30, width))
    gains = [hypervolume([*front, row], reference) - hypervolume(front, reference) for row in new]
    assert np.exp(improvement(context(front, 1e-9), reference, *new)) == pytest.approx(
        gains, rel=2e-3, abs=2e-3
    )


def test_ehvi_agrees_with_sampling():
    front, reference, mean = np.array([(1, 3, 2), (3, 1, 2), (2, 2, 1)]), (4, 4, 4), (2, 2, 2)
    gains = [hypervolume([*front, row], reference) for row in mean + 0.7 * DRAWS[:6000, :3]]
    expected = np.mean(gains) - hypervolume(front, reference)
    assert np.exp(improvement(context(front, 0.7), reference, mean)) == pytest.approx(expected, rel=0.05)


def test_hopeless_points_keep_their_order():
    values = improvement(context([(1, 3), (3, 1)], 0.01), (9, 9), (3.5, 3.5), (4, 4), (5, 5))
    assert np.isfinite(values).all()
    assert (np.diff(values) < -100).all()


def test_too_many_boxes_are_refused():
    assert undominated_boxes(np.random.default_rng(0).dirichlet(np.ones(8), 80), np.ones(8)) is None


@pytest.mark.parametrize(
    "aim",
    [
        {"sign": 1},
        {"sign": -1, "high": 0.6},
        {"sign": 1, "low": -0.3, "high": 0.4},
        {"target": 0.5},
        {"target": 0.5, "low": 0.3},
        {"target": 0.5, "high": 0.2},
    ],
)
def test_constrained_ei_agrees_with_sampling(aim):
    seen = context([[0.8]], 0.7, aim, {"high": 0.5})
    (objective, _), (y, other) = seen.quantities, ((0.1, 0.2) + 0.7 * DRAWS[:, :2]).T
    met = (objective.low <= y) & (y <= objective.high) & (other <= 0.5)
    expected = (np.maximum(0.8 - objective.cost(y), 0) * met).mean()
    assert np.exp(expected_improvement(seen)(np.array([(0.1, 0.2)]))) == pytest.approx(expected, rel=0.015)


CONCAVE = np.array([(0, 1), (0.6, 0.6), (1, 0)])


def chosen(score_for):
    return {int(score_for(swept_weights(2, turn))(CONCAVE).argmax()) for turn in range(40)}


def test_a_weighted_sum_misses_a_concave_part_and_parego_does_not():
    seen = context([(0.1, 1.1), (1.1, 0.1)], 1e-3)
    assert chosen(lambda weights: confidence_bound(seen, weights, explore=2)) == {0, 2}
    assert chosen(lambda weights: chebyshev_improvement(seen, weights)) == {0, 1, 2}


def test_parego_agrees_with_sampling(monkeypatch):
    monkeypatch.setattr(tuning, "CHEBYSHEV_AUGMENTATION", 0)  # with it, the integral is an approximation
    front, weights, mean = np.eye(3), np.array([0.5, 0.3, 0.2]), np.array([[0.3, 0.5, 0.9]])
    best, drawn = ((weights * (costs + 0.1)).max(axis=1) for costs in (front, mean + 0.3 * DRAWS[:, :3]))
    found = np.exp(chebyshev_improvement(context(front, 0.3), weights)(mean))
    assert found == pytest.approx(np.maximum(best.min() - drawn, 0).mean(), rel=0.02)


def test_ucb_orders_points_by_their_bound():
    means = np.array([[0.5], [-2], [30], [0.4], [31]])
    scores = confidence_bound(context([[0.0]], 0.1), np.ones(1), explore=2)(means)
    assert np.argsort(-scores).tolist() == np.argsort(means[:, 0]).tolist()


def test_ieci_agrees_with_refitting():
    kernel = SettingsKernel(Layout(np.arange(1), np.ones(1) / 12, np.zeros(1)), np.array([0.2]))
    x, y = np.array([[-0.4], [-0.1], [0.3]]), np.array([0.5, -0.3, 0.1])
    references, new = np.linspace(-0.5, 0.5, 41)[:, None], np.array([[-0.25], [0.05], [0.45]])

    def given(x, y):
        return exact_posterior(Observations.plain(x, y, 0.15), kernel, ZeroMean(), Gaussian())

    posterior = given(x, y)
    objective = Measured(posterior, sign=1)
    limit = replace(objective, sign=0, high=0.2)
    seen = AcquisitionContext(
        (objective, limit), lambda points: points, None, np.array([[-0.3]]), np.zeros(1)
    )
    mean, sd = posterior.predict(references)

    def integrated(sd_then):
        z = (-0.3 - mean) / sd_then
        return (norm.cdf((0.2 - mean) / sd) * sd_then * (norm.pdf(z) + z * norm.cdf(z))).mean()

    refitted = [given(np.vstack([x, point]), np.zeros(4)) for point in new]
    expected = [integrated(sd) - integrated(each.predict(references)[1]) for each in refitted]
    assert np.exp(conditional_improvement(seen, references)(new)) == pytest.approx(expected)
