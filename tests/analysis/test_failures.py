import numpy as np
import pytest
from scipy.stats import fisher_exact

from nextrun.analysis import Ranking
from nextrun.analysis.failures import failure_sentences
from tests.analysis.campaigns import MAX, cube, surrogates_of


def sentences(parameters, settings, failed):
    rows = settings | {"y": np.where(failed, np.nan, 1), "status": np.where(failed, "failed", "done")}
    return failure_sentences(Ranking(surrogates_of(parameters, {"y": MAX}, rows)))


def test_the_parameter_and_its_cut_are_named():
    x = np.arange(20) / 20
    assert sentences(cube(2), {"x0": x * 7 % 1, "x1": x}, x < 0.25) == [
        "Failures go with x1: 5 of the 5 runs at 0.2 or less failed, and 0 of the other 15."
    ]


@pytest.mark.parametrize("failures", range(2, 11))
def test_a_level_is_named_where_fishers_test_says_so(failures):
    level, failed = np.repeat(["THF", "DMF"], 10), np.isin(np.arange(20), [*range(failures), 19])
    chance = fisher_exact([[failures, 10 - failures], [1, 9]], alternative="greater").pvalue
    found = sentences({"solvent": {"values": ["THF", "DMF"]}}, {"solvent": level}, failed)
    assert ["with THF" in sentence for sentence in found] == [True] * int(chance < 0.05 / 2)


def test_failures_at_random_are_seldom_blamed_on_a_parameter():
    rng = np.random.default_rng(0)
    draws = ((dict(zip(cube(3), rng.random((3, 30)), strict=True)), rng.random(30) < 0.3) for _ in range(40))
    assert sum(len(sentences(cube(3), *draw)) for draw in draws) <= 2
