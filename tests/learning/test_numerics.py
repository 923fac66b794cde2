"""The averaged model and the regression behind the intervals, against enumeration and least squares."""

import itertools
import math

import numpy as np
import pytest
from scipy import special, stats

from nextrun.analysis.least_squares import chance_of_fit, debiased, weight_of_terms
from nextrun.models import Layout, Observations
from nextrun.models.averaging import tuning
from nextrun.models.averaging.chain import LEVEL_VARIANCE, Chain, ChainInputs
from nextrun.models.averaging.fitting import _weights
from nextrun.models.averaging.terms import Terms
from nextrun.models.hyperparameters import Normal


@pytest.fixture
def chain():
    """Two numbers, so seven terms. Its variances are held where they start."""
    rng = np.random.default_rng(0)
    layout, x = Layout(np.arange(2), np.full(2, 1 / 12), np.zeros(2)), rng.random((12, 2)) - 0.5
    y = 0.9 * x[:, 0] + 1.5 * x[:, 0] * x[:, 1] + rng.normal(0, 0.3, 12)
    prior = Normal(np.zeros(2), np.eye(2))
    inputs = ChainInputs(layout, Observations.plain(x, y), Terms.of(layout), prior, np.zeros((12, 12)), 1.0)
    found = Chain(inputs, y, np.ones(2), rng)
    found._draw_variances = lambda: None
    return found


def test_the_chain_finds_each_term_as_often_as_enumeration(chain, monkeypatch):
    monkeypatch.setattr(tuning, "SIZES", (0.4,))
    monkeypatch.setattr(tuning, "SIZE_SHARES", dict.fromkeys(tuning.SIZE_SHARES, (1.0,)))
    old, y = chain._problem, chain.y
    inputs = ChainInputs(
        old.layout, old.observations, Terms.of(old.layout), old.lengthscales, old.shared_errors, 1
    )
    chain.__init__(inputs, y, np.ones(2), np.random.default_rng(1))
    odds = np.array([tuning.ODDS[kind] for kind in ("linear", "square", "cube")]).repeat(2)
    empty, columns = chain._covariance(chain._logs, chain._shape), inputs.columns
    models, logs = np.array(list(itertools.product([0, 1], repeat=7))), []
    for real in models:
        active = sum(real[j:6:2].any() or real[6] for j in range(2))
        prior = special.betaln(*np.add(tuning.ACTIVE_PRIOR, [active, 2 - active]))
        prior += real[:6] @ np.log(odds) - active * math.log(np.prod(1 + odds[::2]) - 1)
        prior += special.betaln(*np.add(tuning.PAIRS_PRIOR, [real[6], (active == 2) - real[6]]))
        logs.append(
            prior + stats.multivariate_normal.logpdf(y, cov=empty + 0.16 * columns * real @ columns.T)
        )
    visits = [chain.sweep().coefficients > 0.16 for _ in range(1500)]
    assert np.mean(visits, axis=0) == pytest.approx(special.softmax(logs) @ models, abs=0.05)


def test_a_state_gives_the_draws_of_bayesian_regression(chain):
    state = [chain.sweep() for _ in range(5)][-1]
    columns = np.column_stack([np.ones(12), chain._problem.columns])
    noise = np.linalg.inv(state.remainder + state.errors)
    covariance = np.linalg.inv(
        np.diag(1 / np.append(LEVEL_VARIANCE, state.coefficients)) + columns.T @ noise @ columns
    )
    mean, draws = _weights(columns, chain.y, state, 20_000, np.random.default_rng(0))
    assert mean[:8] == pytest.approx(covariance @ columns.T @ noise @ chain.y, abs=1e-8)
    assert draws[:8].std(axis=1) == pytest.approx(np.sqrt(covariance.diagonal()), rel=0.03)


def test_a_debiased_ridge_estimate_is_least_squares_with_the_others_as_noise():
    rng = np.random.default_rng(0)
    coding, y, sizes, noise = rng.normal(size=(9, 7)), rng.normal(size=7), rng.random(9), 0.2 + rng.random(7)
    covariance = coding.T * sizes**2 @ coding + np.diag(noise**2)
    ridge = sizes**2 * (coding @ np.linalg.solve(covariance, y))
    shift, error = debiased(coding, sizes, np.arange(9), y - ridge @ coding, noise)
    for j, column in enumerate(coding):
        weights = np.linalg.solve(covariance - sizes[j] ** 2 * np.outer(column, column), column)
        others = np.delete(ridge, j) @ np.delete(coding, j, axis=0)
        assert error[j] == pytest.approx((weights @ column) ** -0.5)
        assert ridge[j] + shift[j] == pytest.approx(weights @ (y - others) / (weights @ column))


def test_noise_is_fitted_as_seldom_as_the_bound_says():
    rng = np.random.default_rng(0)
    z = rng.choice([-1.0, 1.0], (8, 20))
    coding = np.vstack([z, *(a * b for a, b in itertools.combinations(z, 2))])
    owners = [*itertools.combinations(range(8), 1), *itertools.combinations(range(8), 2)]
    chances = np.array([chance_of_fit(coding, owners, y) for y in rng.normal(size=(300, 20))])
    assert 0.01 < np.mean(chances < 0.1) < 0.1
    assert chance_of_fit(coding, owners, z[0] + z[1] + rng.normal(0, 0.5, 20)) < 1e-4
    many_terms = z[:4].sum(axis=0) + z[0] * z[1] + z[1] * z[2] + rng.normal(0, 0.5, 20)
    assert chance_of_fit(coding, owners, many_terms) < 0.05


def test_the_weights_of_all_sets_of_terms_add_up_to_at_most_one():
    owners = [(0,), (1,), (2,), (2,), (0, 0), (0, 1), (0, 2), (0, 2), (1, 2), (1, 2)]  # 2 has three levels
    sets = (list(chosen) for size in range(1, 11) for chosen in itertools.combinations(owners, size))
    assert 0.7 < sum(weight_of_terms(chosen, owners) for chosen in sets) <= 1
