import numpy as np
import pytest

from nextrun import NextrunError, hypervolume, pareto_mask


@pytest.mark.parametrize(
    ("costs", "volume"),
    [([(1, 3), (2, 2), (3, 1)], 6), ([(1, 3), (3, 1)], 5), ([(1, 3), (3, 1), (0.5, 3.9)], 5.05)],
)
def test_known_hypervolumes(costs, volume):
    assert hypervolume(costs, (4, 4)) == pytest.approx(volume)


def test_points_beyond_the_reference_add_nothing():
    assert hypervolume([(1, 3), (0, 5), (np.nan, 0)], (4, 4)) == 3
    assert hypervolume([(5, 5)], (4, 4)) == hypervolume([], (4, 4)) == 0


def test_one_objective():
    assert hypervolume([[3], [1]], [4]) == 3
    assert pareto_mask([[3], [1], [1]]).tolist() == [False, True, True]


def test_tied_points_are_both_optimal():
    assert pareto_mask([(1, 3), (1, 3), (2, 3), (3, 1), (np.nan, 0)]).tolist() == [
        True,
        True,
        False,
        True,
        False,
    ]


@pytest.mark.parametrize("objectives", [2, 3, 5])
def test_the_mask_follows_the_definition(objectives):
    costs = np.random.default_rng(objectives).integers(5, size=(80, objectives))
    beaten = [((costs <= row).all(axis=1) & (costs < row).any(axis=1)).any() for row in costs]
    assert pareto_mask(costs).tolist() == [not each for each in beaten]


@pytest.mark.parametrize(
    ("costs", "reference", "words"),
    [
        ([(1, 2)], (3, 3, 3), "2 finite numbers"),
        ([1, 2], (3, 3), "a row for each"),
        ([("a", 1)], (3, 3), "numbers"),
    ],
)
def test_bad_input_is_explained(costs, reference, words):
    with pytest.raises(NextrunError, match=words):
        hypervolume(costs, reference)


@pytest.mark.parametrize("width", [2, 3, 4])
def test_infinite_costs_are_compared_like_any_others(width):
    assert pareto_mask([[0, 3, 0], [np.inf, 2, 2]]).all()
    costs = np.random.default_rng(width).choice([-np.inf, 0, 1, 2, np.inf], (50, 8, width))
    for table in costs:
        unbeaten = [not any((other <= row).all() and (other < row).any() for other in table) for row in table]
        assert pareto_mask(table).tolist() == unbeaten
