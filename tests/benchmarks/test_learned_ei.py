import numpy as np
import pytest

from benchmarks.training.examples import CHOICES, LOOKAHEAD, Example, _paths, examples
from benchmarks.training.generator import indices
from benchmarks.training.learned_ei import FIXED, fitted, loss, stacked, untrained
from nextrun.acquisition import AcquisitionContext, Measured
from nextrun.acquisition.learned_ei import Network, fitted_network
from nextrun.models import Gaussian, Layout, Observations, SettingsKernel, ZeroMean, exact_posterior
from nextrun.models.normal import log_h


def made_up(count, rng):
    """The first input of a point decides its worth, for better or worse by the campaign's first."""
    points, campaigns = rng.normal(size=(count, 10, 3)), rng.choice([-1.0, 1.0], (count, 2))
    now = np.exp(points[:, :, 0] * campaigns[:, :1])
    return Example(*(a.astype("f4") for a in (points, campaigns, 0 * now, now, 0 * now)))


def test_the_gradient_agrees_with_finite_differences():
    rng = np.random.default_rng(0)
    known = made_up(6, rng)
    network = Network(*(rng.normal(0, 0.3, array.shape) for array in untrained(known, rng)))
    data = known.points, known.campaign, known.plain, known.now
    for name, slope in zip(Network._fields[FIXED:], loss(network, *data)[1], strict=True):
        step = 1e-7 * rng.normal(size=slope.shape)
        above, below = (
            loss(network._replace(**{name: getattr(network, name) + s}), *data)[0] for s in (step, -step)
        )
        assert (above - below) / 2 == pytest.approx(np.vdot(slope, step), rel=1e-4)


def test_a_fitted_network_picks_the_worthiest_point():
    rng = np.random.default_rng(0)
    network, new = fitted(made_up(3000, rng), rng), made_up(200, rng)
    assert (network(new.points, new.campaign[:, None]).argmax(axis=1) == new.now.argmax(axis=1)).mean() > 0.8


def test_the_lookahead_follows_models_fitted_afresh():
    rng = np.random.default_rng(0)
    kernel = SettingsKernel(Layout(np.arange(2), np.full(2, 1 / 12), np.zeros(2)), np.full(2, 0.3))
    x, noise = rng.uniform(-0.5, 0.5, (6 + 2 * CHOICES, 2)), 0.01
    y = np.sin(5 * x[:, 0]) + np.cos(4 * x[:, 1])

    def given(rows):
        return exact_posterior(
            Observations.plain(x[rows], y[rows], noise**0.5), kernel, ZeroMean(), Gaussian()
        )

    objective = Measured(given(slice(6)), sign=1)
    context = AcquisitionContext(
        (objective,), lambda points: points, None, np.array([[y[:6].min()]]), np.zeros(1)
    )
    paths, agreed = _paths(context, x[6:], y[None, 6:]) + 6, []
    for path in paths.T:
        best = y[:6].min()
        for step in range(1, LOOKAHEAD):
            rows = [*range(6), *path[:step]]
            mean, sd = given(rows).predict(x)
            best = min(best, mean[rows[-1]])
            scores = np.log(sd) + log_h((best - mean) / sd)
            scores[rows] = -np.inf
            agreed.append(scores[path[step]] > scores.max() - 0.2)
    assert np.mean(agreed) > 0.97


def test_examples_have_the_inputs_that_the_packaged_network_takes():
    known, network = stacked(examples(0, indices(1, ["limits"])[0])), fitted_network()
    assert known.points.shape[1:] == (CHOICES, len(network.by_point))
    assert known.campaign.shape[1] == len(network.by_campaign)
    assert all(np.isfinite(column).all() for column in known)
    assert (known.soon >= known.now - 1e-6).all()
