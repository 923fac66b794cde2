import numpy as np
import pytest

from nextrun.planner import explained_variance
from nextrun.search.narrowing import random_embedding, trust_length
from nextrun.search.regions import permitted_region
from nextrun.search.subregions import principal_directions, searched_region
from tests.planner.labs import UNIT, campaign, cube, hill, measured, play, scattered

GOOD, BAD = (True, 1), (False, 1)


def whole(made):
    return permitted_region(made.surrogates(), made.surrogates().space.fixed_features(None))


@pytest.mark.parametrize(
    ("batches", "length"),
    [
        ([], 0.8),
        ([GOOD] * 3, 1.6),
        ([GOOD] * 9, 1.6),
        ([GOOD, GOOD, BAD, GOOD], 0.8),
        ([BAD] * 6, 0.4),
        ([BAD] * 5 + [GOOD] + [BAD] * 5, 0.8),
        ([(False, 6)] * 6, 0.0125),
        ([(False, 6)] * 7, 0.8),
    ],
)
def test_the_trust_regions_side(batches, length):
    assert trust_length(batches, parameters=6) == length


def test_the_trust_region_shrinks_around_the_best_run_as_batches_fail():
    parameters = cube(2) | {"x2": {"values": [0, 0.01, 1]}}
    rows = measured(scattered(cube(2), 10).assign(x2=0.01), hill)
    made = campaign(parameters, rows=rows, method={"search": "trust_region"})
    play(made, lambda runs: {"y": hill(runs)["y"] - 0.1}, 4, n=4)
    centre = np.array([0.6, 0.4, 0.01])
    region = searched_region(made.surrogates(), whole(made), centre, np.random.default_rng(0))
    assert ((region.low < centre) & (centre < region.high)).all()
    assert (region.high - region.low)[:2].prod() < 0.02


@pytest.mark.parametrize("rotated", [False, True])
def test_pca_finds_three_active_directions_in_ten(rotated):
    """Chance finds 30% of them."""
    found = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        active = np.linalg.qr(rng.normal(size=(10, 3)))[0] if rotated else np.eye(10)[:, [0, 1, 5]]
        rows = scattered(cube(10), 80, seed)
        off = (rows.to_numpy() - 0.5) @ active - rng.uniform(-0.2, 0.2, 3)
        surrogates = campaign(
            cube(10), rows=rows.assign(y=-(off**2).sum(axis=1) + rng.normal(0, 0.01, 80))
        ).surrogates()
        found.append(((principal_directions(surrogates)[0][:3] @ active) ** 2).sum() / 3)
        shares = explained_variance(surrogates)
        assert shares.sum() == pytest.approx(1)
        assert (np.diff(shares) <= 0).all()
    assert np.mean(found) > (0.7 if rotated else 0.95)


def test_pca_has_nothing_to_explain_before_there_are_results():
    assert len(explained_variance(campaign(cube(3)).surrogates())) == 0


def test_pca_leaves_the_span_of_its_first_runs():
    rows = measured(scattered(cube(1), 8).assign(x1=0.9, x2=0.5), hill)
    assert play(campaign(cube(3), rows=rows, method={"search": "pca"}), hill, 10).y.max() > -0.02


def test_the_embedding_is_sparse_and_signed_and_each_one_holds_the_last():
    region, centre = whole(campaign(cube(40) | {"base": {"values": ["a", "b"]}})), np.zeros(41)
    small, large, full = (random_embedding(region, centre, runs, 3).directions for runs in (5, 40, 1000))
    assert (len(small), len(large), len(full)) == (4, 16, 40)
    assert np.abs(small).sum(axis=0).tolist() == [1] * 40 + [0]
    assert set(small.ravel()) == {-1, 0, 1}
    assert np.linalg.matrix_rank(np.vstack([small, large])) == 16


@pytest.mark.parametrize("search", ["full", "trust_region", "pca", "random_embedding"])
def test_each_search_finds_two_parameters_in_twelve(search):
    made = campaign(cube(12) | {"time": UNIT | {"step": 0.25}}, method={"search": search})
    assert play(made, hill, 12, n=3).y.max() > -0.01
