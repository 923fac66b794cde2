import numpy as np
import pytest
from scipy.special import ndtr

from nextrun.models import Layout, SettingsKernel, forest_classifier, gp_classifier, probit_posterior

LAYOUT = Layout(np.arange(2), np.full(2, 1 / 12), np.zeros(2))
CLASSIFIERS = [lambda x, succeeded: gp_classifier(LAYOUT, x, succeeded), forest_classifier]


def test_propagation_agrees_with_importance_sampling():
    rng = np.random.default_rng(0)
    x, signs = rng.random((10, 2)) - 0.5, np.array([1.0, -1, 1, 1, -1, 1])
    kernel = SettingsKernel(LAYOUT, np.full(2, 0.5), matern=4)
    latent = rng.multivariate_normal(np.zeros(10), kernel(x, x), 400_000)
    weights = ndtr(latent[:, :6] * signs).prod(axis=1)
    mean, sd = probit_posterior(kernel, x[:6], signs > 0, noise=1).predict(x[6:])
    assert ndtr(mean / np.sqrt(1 + sd**2)) == pytest.approx(
        weights @ ndtr(latent[:, 6:]) / weights.sum(), abs=0.015
    )


@pytest.mark.parametrize("classify", CLASSIFIERS)
def test_an_edge_is_learnt(classify):
    x = np.random.default_rng(0).random((60, 2)) - 0.5
    inside, outside = np.exp(classify(x, x[:, 0] < 0.1)(np.array([[-0.2, 0], [0.35, 0]])))
    assert inside > 0.9
    assert outside < 0.1


@pytest.mark.parametrize("classify", CLASSIFIERS)
def test_bad_luck_gives_the_base_rate(classify):
    rng = np.random.default_rng(0)
    x, succeeded = rng.random((150, 2)) - 0.5, rng.random(150) < 0.7
    assert np.exp(classify(x, succeeded)(rng.random((200, 2)) - 0.5)).mean() == pytest.approx(0.7, abs=0.08)


@pytest.mark.parametrize("classify", CLASSIFIERS)
def test_with_only_failures_success_is_unlikely_but_possible(classify):
    x = np.random.default_rng(0).random((5, 2)) - 0.5
    chances = np.exp(classify(x, np.zeros(5, dtype=bool))(x))
    assert ((chances > 0) & (chances < 0.2)).all()
