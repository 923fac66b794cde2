from math import inf

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.stats import norm

from nextrun.models import NormalMarginal
from nextrun.models.normal import log_h


def test_log_h_in_the_far_tail():
    assert log_h(np.array([-5.0, -40.0])) == pytest.approx([-16.744301, -808.298568], abs=1e-6)


def test_log_h_agrees_with_the_plain_formula_where_that_works():
    z = np.linspace(-6, 50, 500)
    assert log_h(z) == pytest.approx(np.log(norm.pdf(z) + z * norm.cdf(z)))


def test_log_h_rises_everywhere():
    z = np.concatenate([-np.geomspace(1e12, 1e-3, 400), [0], np.geomspace(1e-3, 1e12, 400)])
    assert (np.diff(log_h(z)) > 0).all()


def test_a_narrow_band():
    assert np.exp(
        NormalMarginal(np.zeros(1), np.ones(1)).log_probability_between(-0.1, 0.1)
    ) == pytest.approx(0.0797, abs=5e-5)


@pytest.mark.parametrize("mean", [-60.0, 61.0])
def test_a_distant_band_keeps_its_logarithm(mean):
    assert NormalMarginal(np.array([mean]), np.ones(1)).log_probability_between(0, 1) == pytest.approx(
        norm.logcdf(-60)
    )


@pytest.mark.parametrize(("low", "high"), [(-inf, inf), (-inf, 0.4), (-0.5, inf), (-0.5, 0.4), (-3, -2)])
@pytest.mark.parametrize("edge", [-0.2, 1.5])
def test_shortfall_agrees_with_quadrature(low, high, edge):
    expected, _ = quad(lambda y: (edge - y) * norm.pdf(y, 0.3, 0.8), low, min(high, edge))
    found = NormalMarginal(np.array([0.3]), np.array([0.8])).log_shortfall(np.array([edge]), low, high)
    assert np.exp(found) == pytest.approx(expected)
