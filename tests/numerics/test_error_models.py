from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import truncnorm

from nextrun.models import (
    Block,
    ConstantKernel,
    Drift,
    Gaussian,
    Layout,
    Observations,
    SettingsKernel,
    Shift,
    ZeroMean,
    exact_posterior,
    expectation_propagation,
    marginal_likelihood,
    truncated_moments,
)

KERNEL = SettingsKernel(Layout(np.arange(1), np.full(1, 1 / 12), np.zeros(1)), np.array([0.4]))
EFFECTS = [Drift(), Shift(0.4), Block(0), Block(1, current=2)]


def readings(count=12):
    rng = np.random.default_rng(0)
    plain = Observations.plain(rng.random((count, 1)) - 0.5, rng.normal(size=count))
    blocks = np.column_stack([np.arange(count) // 3, np.arange(count) * 3 // count])
    return replace(plain, age=np.linspace(1, 0, count), blocks=blocks)


def test_the_effects_gradients_agree_with_finite_differences():
    names, likelihood = (
        ["noise", *(e.name for e in EFFECTS)],
        Gaussian(effects={e: e.covariance(KERNEL) for e in EFFECTS}),
    )

    def cost(theta):
        return marginal_likelihood(
            readings(), KERNEL, ZeroMean(), likelihood.at(dict(zip(names, theta, strict=True)))
        )

    theta = np.linspace(-2, 0, len(names))
    expected = approx_fprime(theta, lambda t: cost(t)[0], 1e-6)
    assert [cost(theta)[1][name] for name in names] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("effect", [Shift(0.4), Block(1, current=2)])
def test_a_large_lasting_effect_leaves_the_level_to_todays_readings(effect):
    seen = readings()
    old = effect(seen.inputs, seen.inputs).diagonal() > 0
    seen = replace(seen, x=0 * seen.x, y=np.where(old, 5.0, 1.0))
    posterior = exact_posterior(
        seen, KERNEL, ZeroMean(), Gaussian(1e-4, effects={effect: ConstantKernel("size", 100.0) * effect})
    )
    assert posterior.mean(seen.x[:1]) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("ends", [(-np.inf, 0.3), (1, np.inf), (-1, 2), (9, 10), (-np.inf, -12)])
def test_truncated_moments_agree_with_scipy(ends):
    expected = truncnorm(*(np.array(ends) - 0.5) / 1.5, loc=0.5, scale=1.5).stats()
    found = truncated_moments(*np.array([[0.5], [1.5], [ends[0]], [ends[1]]]))
    assert np.ravel(found) == pytest.approx(expected, rel=1e-5)


def test_bounds_beside_exact_readings_agree_with_rejection_sampling():
    x = np.linspace(-0.5, 0.5, 5)[:, None]
    covariance = KERNEL(x, x) + 0.05 * np.eye(5)
    low, high = np.array([-np.inf, -0.2, 0.5, 0.8]), np.array([-0.3, 0.9, 0.5, np.inf])
    draws = np.random.default_rng(0).multivariate_normal(np.zeros(5), covariance, 300_000)
    draws += np.outer(0.5 - draws[:, 2], covariance[2] / covariance[2, 2])
    inside = draws[((draws[:, :4] > low - 1e-9) & (draws[:, :4] < high + 1e-9)).all(axis=1), 4]
    y, added = expectation_propagation(np.zeros(4), covariance[:4, :4], low, high)
    stand_ins = Observations.plain(x[:4], y, np.sqrt(0.05 + added))
    mean, sd = exact_posterior(stand_ins, KERNEL, ZeroMean(), Gaussian()).predict(x[4:])
    assert [mean[0], np.sqrt(sd[0] ** 2 + 0.05)] == pytest.approx([inside.mean(), inside.std()], abs=0.03)
