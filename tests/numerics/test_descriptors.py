import numpy as np
import pytest
from scipy.spatial.distance import pdist

from nextrun.space import descriptors
from nextrun.space.descriptors import principal_components

RNG = np.random.default_rng(0)
PLAIN = RNG.normal(size=(20, 4))
SIZES = RNG.normal(size=(20, 1)) * RNG.uniform(1, 50, 900) + 0.01 * RNG.normal(size=(20, 900))


def apart(table):
    return pdist(principal_components(table))


def test_unrelated_columns_keep_their_standardized_distances():
    assert apart(PLAIN) == pytest.approx(pdist(PLAIN / PLAIN.std(axis=0)))


def test_order_units_and_constant_columns_do_not_matter():
    table = np.column_stack([PLAIN, SIZES])
    other = np.column_stack([5 - 1000 * table[:, ::-1], np.full(20, 0.1), np.zeros(20)])
    assert apart(other) == pytest.approx(apart(table))


@pytest.mark.parametrize("compared", [2_000, 100])
def test_hundreds_of_columns_that_say_the_same_do_not_drown_the_rest(compared, monkeypatch):
    monkeypatch.setattr(descriptors, "MOST_COMPARED", compared)
    table = np.column_stack([SIZES + compared, PLAIN])  # shifted, or the cache would answer
    assert np.corrcoef(apart(table), apart(PLAIN))[0, 1] > 0.99


def test_columns_that_all_say_the_same_still_say_it():
    assert np.corrcoef(apart(SIZES), pdist(SIZES[:, :1]))[0, 1] > 0.99
