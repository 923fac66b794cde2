from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal
from sklearn.gaussian_process import GaussianProcessRegressor, kernels

from nextrun import tuning
from nextrun.models import (
    FitRequest,
    Gaussian,
    Layout,
    NormalMarginal,
    Observations,
    SettingsKernel,
    Warp,
    ZeroMean,
    exact_posterior,
    marginal_likelihood,
    model_outcome,
    sparse_posterior,
)

NUMBERS = Layout(np.arange(3), np.full(3, 1 / 12), np.zeros(3))
MIXED = Layout(np.array([0, 1, 2, 2]), np.full(4, 0.1), np.array([0, 0, 2.0]))
LENGTHS = np.array([0.3, 0.8, 2.0])
KERNEL = SettingsKernel(NUMBERS, LENGTHS, matern=1.3, linear=0.4, quadratic=0.2, curved=0.3, constant=0.5)


def data(count, width=3, noise=0.05, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.random((count, width)) - 0.5
    return x, np.sin(5 * x[:, 0]) + x[:, 1] ** 2 + noise * rng.standard_normal(count)


def fitted(x, values, warped=True, noise_sd=None):
    observations = replace(Observations.plain(x, values, noise_sd), rank=values)
    return model_outcome(FitRequest(NUMBERS, observations, warped))


def posterior(x, y, noise_sd=0.1, kernel=KERNEL):
    return exact_posterior(Observations.plain(x, y, noise_sd), kernel, ZeroMean(), Gaussian())


def named(theta):
    names = ["matern", "linear", "quadratic", "curved", "noise", "skew"]
    return {"lengthscales": theta[:3], **dict(zip(names, theta[3:], strict=True))}


def cost_at(theta, observations, likelihood):
    values = named(theta)
    kernel = replace(KERNEL, layout=MIXED).at(values)
    return marginal_likelihood(observations, kernel, ZeroMean(), likelihood.at(values))


@pytest.mark.parametrize("noise_sd", [0.1, np.geomspace(0.01, 2, 25)], ids=["one noise", "each run's own"])
def test_the_posterior_agrees_with_scikit_learn(noise_sd):
    (x, y), (new, _) = data(25), data(300, seed=1)
    ours = replace(KERNEL, curved=0)
    dots = kernels.DotProduct(sigma_0=0)
    theirs = 1.3 * kernels.Matern(nu=2.5) + 0.4 / ours.norm * dots + 0.2 / ours.norm**2 * dots**2 + 0.5
    oracle = GaussianProcessRegressor(theirs, alpha=noise_sd**2 + 1e-7, optimizer=None)
    with np.errstate(divide="ignore"):
        expected = oracle.fit(x / LENGTHS, y).predict(new / LENGTHS, return_std=True)
    np.testing.assert_allclose(posterior(x, y, noise_sd, ours).predict(new), expected, atol=1e-8)


def test_the_marginal_likelihood_is_the_density_of_the_warped_values():
    (x, y), theta = data(15, 4), np.linspace(-1, 1.2, 9)
    likelihood = Gaussian(warp=Warp(y.min(), np.ptp(y)))
    warp = likelihood.at(named(theta)).standardizing(y).warp
    covariance = replace(KERNEL, layout=MIXED).at(named(theta))(x, x) + np.exp(theta[-2]) * np.eye(15)
    inward = 1e-8 * np.sign(y.mean() - y)
    slopes = (warp(y + inward) - warp(y)) / inward
    expected = multivariate_normal(cov=covariance).logpdf(warp(y)) + np.log(slopes).sum()
    cost = cost_at(theta, Observations.plain(x, y), likelihood)[0]
    assert -cost - 7.5 * np.log(2 * np.pi) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("noise_sd", [None, 0.15, np.tile([0.2, np.nan], 7)])
@pytest.mark.parametrize("warp", [None, Warp(-1.5, 3.1)])
def test_gradients_agree_with_finite_differences(warp, noise_sd, seed):
    x, y = data(14, 4)
    x[1] = x[0]  # a replicate, where the distance has no derivative
    given = Observations.plain(x, y, noise_sd), Gaussian(warp=warp)
    theta = np.random.default_rng(seed).normal(size=9)
    expected, found = approx_fprime(theta, lambda t: cost_at(t, *given)[0], 1e-6), cost_at(theta, *given)[1]
    slopes = np.hstack([found.get(name, 0) for name in named(theta)])
    np.testing.assert_allclose(slopes, expected, atol=1e-4, rtol=1e-4)


def test_fantasizing_agrees_with_starting_again():
    (x, y), (planned, _), (new, _) = data(20), data(3, seed=1), data(40, seed=2)
    before = posterior(x, y)
    again = posterior(np.vstack([x, planned]), np.append(y, before.mean(planned)))
    after = before.fantasize(planned[:1]).fantasize(planned[1:])
    np.testing.assert_allclose(after.predict(new), again.predict(new), atol=1e-8)


def test_leave_one_out_agrees_with_leaving_one_out():
    x, y = data(20)
    mean, sd = posterior(x[1:], y[1:]).predict(x[:1])
    found = [column[0] for column in posterior(x, y).leave_one_out()]
    assert found == pytest.approx([mean[0], np.hypot(sd[0], 0.1)], rel=1e-4)


def test_predictions_covariances_and_draws_show_the_same_uncertainty():
    x, y = data(7)
    surrogate, new = fitted(x / 4, y).surrogate, data(5, seed=1)[0]
    sd = surrogate.predict(new)[1]
    assert np.sqrt(surrogate.covariance(new, new).diagonal()) == pytest.approx(sd)
    assert surrogate.sample(new, 20_000, np.random.default_rng(0)).std(axis=0) == pytest.approx(sd, rel=0.03)


def test_with_every_run_inducing_the_sparse_posterior_is_the_exact_one():
    (x, y), (new, _) = data(300), data(40, seed=2)
    sparse = sparse_posterior(Observations.plain(x, y, 0.1), KERNEL, ZeroMean(), Gaussian(), np.arange(300))
    np.testing.assert_allclose(sparse.predict(new), posterior(x, y).predict(new), atol=2e-3)


def test_a_long_campaign_learns_from_all_of_its_runs(monkeypatch):
    monkeypatch.setattr(tuning, "INDUCING_RUNS", 100)
    (x, y), (new, truth) = data(4000, noise=0.5), data(200, noise=0, seed=2)

    def error(model):
        return np.abs(model.scale.from_latent(model.surrogate.mean(new)) - truth).mean()

    model = fitted(x, y)
    assert len(model.surrogate.basis) == 100
    assert error(model) < 0.5 * error(fitted(x[:100], y[:100]))


def test_the_fit_finds_the_noise_and_what_matters():
    model = fitted(*data(120, noise=0.1), warped=False)
    assert model.scale.spread * np.sqrt(model.surrogate.noise) == pytest.approx(0.1, rel=0.2)
    assert (np.diff(model.smoothness.lengthscales) > 0).all()


def test_a_stated_noise_is_kept():
    model = fitted(*data(30), noise_sd=0.3)
    assert model.scale.spread * np.sqrt(model.surrogate.noise) == pytest.approx(0.3, rel=0.2)


def test_a_skewed_outcome_is_warped_and_comes_back():
    x, y = data(40)
    scale = fitted(x, np.exp(2 * y)).scale
    values = np.linspace(-5, 40, 50)
    assert scale.warp.skew > 2
    assert scale.from_latent(scale.to_latent(values)) == pytest.approx(values)
    draws = scale.from_latent(np.random.default_rng(0).normal(0.2, 0.3, 400_000))
    assert np.ravel(scale.moments(NormalMarginal(np.array([0.2]), np.array([0.3])))) == pytest.approx(
        [draws.mean(), draws.std()], rel=0.01
    )


def test_a_warp_has_no_kink_and_is_straight_far_beyond_the_values():
    for skew in (-3, 3):
        warp, latent = Warp(0, 1, skew), np.linspace(-1, 2, 3001)
        slopes = np.diff(warp.inverse(latent))
        assert np.abs(np.diff(np.log(slopes))).max() < 0.004
        assert slopes[[0, -1]] == pytest.approx(slopes[[100, -100]])
        assert warp(warp.inverse(latent)) == pytest.approx(latent)


def test_identical_runs_with_no_noise_are_modelled():
    mean, sd = posterior(np.zeros((4, 3)), np.ones(4), noise_sd=0).predict(np.zeros((1, 3)))
    assert [mean[0], sd[0]] == pytest.approx([1, 0], abs=1e-3)
