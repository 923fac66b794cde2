import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal
from sklearn.gaussian_process import GaussianProcessRegressor, kernels

from nextrun.models import regression
from nextrun.models.gp import exact_posterior, sparse_posterior
from nextrun.models.kernel import Kernel, Layout
from nextrun.models.likelihood import Likelihood
from nextrun.models.linalg import cholesky
from nextrun.models.regression import Measurements, regress
from nextrun.models.scaling import plain_scale, tamed

NUMBERS = Layout(np.arange(3), np.full(3, 1 / 12), np.zeros(3))
MIXED = Layout(np.array([0, 1, 2, 2]), np.full(4, 0.1), np.array([0, 0, 2.0]))
LENGTHS = np.array([0.3, 0.8, 2.0])
KERNEL = Kernel(NUMBERS, LENGTHS, local=1.3, linear=0.4, quadratic=0.2, curved=0.3, constant=0.5)


def data(count, width=3, noise=0.05, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.random((count, width)) - 0.5
    return x, np.sin(5 * x[:, 0]) + x[:, 1] ** 2 + noise * rng.standard_normal(count)


def fitted(x, values, warped=True, **more):
    return regress(NUMBERS, Measurements(x, values, values, **more), plain_scale(values, []), warped)


def test_the_posterior_agrees_with_scikit_learn():
    (x, y), (new, _) = data(25), data(300, seed=1)
    ours = Kernel(NUMBERS, LENGTHS, local=1.3, linear=0.4, quadratic=0.2, constant=0.5)
    dots = kernels.DotProduct(sigma_0=0)
    theirs = 1.3 * kernels.Matern(nu=2.5) + 0.4 / ours.norm * dots + 0.2 / ours.norm**2 * dots**2 + 0.5
    oracle = GaussianProcessRegressor(theirs, alpha=0.01, optimizer=None)
    with np.errstate(divide="ignore"):
        expected = oracle.fit(x / LENGTHS, y).predict(new / LENGTHS, return_std=True)
    np.testing.assert_allclose(exact_posterior(ours, x, y, 0.01).predict(new), expected, atol=1e-8)


def test_the_likelihood_is_the_density_of_the_warped_values():
    x, y = data(15, 4)
    likelihood, theta = Likelihood(MIXED, x, y, ends=(y.min(), y.max())), np.linspace(-1, 1.2, 9)
    warp = likelihood.warp(theta)
    covariance = likelihood.kernel(theta)(x, x) + likelihood.noise(theta) * np.eye(15)
    inward = 1e-8 * np.sign(y.mean() - y)
    slopes = (warp(y + inward) - warp(y)) / inward
    expected = multivariate_normal(cov=covariance).logpdf(warp(y)) + np.log(slopes).sum()
    assert -likelihood(theta)[0] - 7.5 * np.log(2 * np.pi) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("keys", [{}, {"known_noise": 0.02}, {"ends": (-1.5, 1.6)}])
def test_gradients_agree_with_finite_differences(keys, seed):
    x, y = data(14, 4)
    x[1] = x[0]  # a replicate, where the distance has no derivative
    likelihood, theta = Likelihood(MIXED, x, y, **keys), np.random.default_rng(seed).normal(size=9)
    expected = approx_fprime(theta, lambda t: likelihood(t)[0], 1e-6)
    np.testing.assert_allclose(likelihood(theta)[1], expected, atol=1e-4, rtol=1e-4)


def test_conditioning_agrees_with_starting_again():
    (x, y), (planned, _), (new, _) = data(20), data(3, seed=1), data(40, seed=2)
    before = exact_posterior(KERNEL, x, y, 0.01)
    again = exact_posterior(KERNEL, np.vstack([x, planned]), np.append(y, before.mean(planned)), 0.01)
    after = before.given(planned[:1], 0.01).given(planned[1:], 0.01)
    np.testing.assert_allclose(after.predict(new), again.predict(new), atol=1e-8)


def test_leave_one_out_agrees_with_leaving_one_out():
    model = fitted(*data(20))
    without = exact_posterior(model.posterior.kernel, model.x[1:], model.y[1:], model.noise)
    mean, sd = without.predict(model.x[:1])
    found = [column[0] for column in model.leave_one_out()]
    assert found == pytest.approx([mean[0], np.sqrt(sd[0] ** 2 + model.noise)])


def test_with_every_run_inducing_the_sparse_posterior_is_the_exact_one():
    (x, y), (new, _) = data(300), data(40, seed=2)
    sparse = sparse_posterior(KERNEL, x, y, 0.01, np.arange(300))
    np.testing.assert_allclose(
        sparse.predict(new), exact_posterior(KERNEL, x, y, 0.01).predict(new), atol=2e-3
    )


def test_a_long_campaign_learns_from_all_of_its_runs(monkeypatch):
    monkeypatch.setattr(regression, "INDUCING_RUNS", 100)
    (x, y), (new, truth) = data(4000, noise=0.5), data(200, noise=0, seed=2)

    def error(model):
        return np.abs(model.scale.from_latent(model.posterior.mean(new)) - truth).mean()

    model = fitted(x, y)
    assert len(model.posterior.basis) == 100
    assert error(model) < 0.5 * error(fitted(x[:100], y[:100]))


def test_the_fit_finds_the_noise_and_what_matters():
    model = fitted(*data(120, noise=0.1), warped=False)
    assert model.scale.spread * np.sqrt(model.noise) == pytest.approx(0.1, rel=0.2)
    assert (np.diff(model.posterior.kernel.lengthscales) > 0).all()


def test_a_stated_noise_is_kept():
    model = fitted(*data(30), noise_sd=0.3)
    assert model.scale.spread * np.sqrt(model.noise) == pytest.approx(0.3, rel=1e-4)


def test_a_skewed_outcome_is_warped_and_comes_back():
    x, y = data(40)
    scale = fitted(x, np.exp(2 * y)).scale
    values = np.linspace(-5, 40, 50)
    assert scale.warp.skew > 2
    assert scale.from_latent(scale.to_latent(values)) == pytest.approx(values)
    draws = scale.from_latent(np.random.default_rng(0).normal(0.2, 0.3, 400_000))
    assert np.ravel(scale.moments(np.array([0.2]), np.array([0.3]))) == pytest.approx(
        [draws.mean(), draws.std()], rel=0.01
    )


def test_a_long_tail_is_not_carried_beyond_the_values():
    x, y = data(40)
    values = np.exp(3 * y)
    scale = fitted(x, values).scale
    low, high = scale.to_latent(np.array([values.min(), values.max()]))
    assert scale.from_latent(high + 0.5 * (high - low)) == pytest.approx(values.max() + 0.5 * np.ptp(values))


def test_only_wild_values_are_tamed():
    ordinary = np.geomspace(1, 1e4, 20)
    assert (tamed(ordinary, -np.inf) == ordinary).all()
    wild = np.append(np.linspace(0, 1, 19), 1e6)
    assert tamed(wild, -np.inf).tolist() == [*wild[:-1], 1.5]
    assert tamed(wild, allowed=10)[-1] == 15


def test_a_singular_matrix_is_factored():
    factor = cholesky(np.ones((4, 4)))
    np.testing.assert_allclose(factor @ factor.T, np.ones((4, 4)), atol=1e-6)


def test_a_parameter_that_matters_to_a_related_outcome_is_expected_to_matter():
    x, y = data(6)
    related = Kernel(NUMBERS, np.array([3.0, 3.0, 0.1]), local=1.0)
    alone, beside = (
        regress(
            NUMBERS, Measurements(x, y, y), plain_scale(y, []), True, others
        ).posterior.kernel.lengthscales
        for others in ([], [related])
    )
    assert beside[2] / beside[1] < 0.6 * alone[2] / alone[1]
