import numpy as np
import pytest

from benchmarks.efficiency import ratio_interval
from benchmarks.scoring import regret, runs_ratio
from benchmarks.suite.curves import campaign, named_problems, read, scale

RUNS = np.arange(1, 41)


def test_regret_ignores_infeasible_runs_and_those_worse_than_typical():
    costs = np.array([[12], [np.nan], [6], [8], [2]])
    assert regret(costs, {"reference": [10], "gain": 8}) == pytest.approx([1, 1, 0.5, 0.5, 0])


def test_regret_of_two_objectives_is_missing_area():
    costs = np.array([[1, 3], [np.nan, np.nan], [3, 1], [0, 5]])
    assert regret(costs, {"reference": [4, 4], "gain": 10}) == pytest.approx([0.7, 0.7, 0.5, 0.5])


def test_a_peer_at_half_the_pace_needs_twice_the_runs():
    ours, peer = 1 / RUNS, 1 / (RUNS / 2)
    assert runs_ratio(ours, peer) == pytest.approx(2)
    assert runs_ratio(peer, ours) == pytest.approx(0.5)
    assert runs_ratio(ours, ours) == 1


def test_once_both_have_solved_it_the_first_wins():
    assert runs_ratio(np.where(RUNS < 5, 1, 0.004), np.where(RUNS < 15, 1, 0)) == pytest.approx(3)


def test_the_interval_holds_the_true_ratio():
    luck = np.random.default_rng(0).lognormal(0, 0.3, (2, 30, 1))
    low, high = ratio_interval(luck[0] / RUNS, 2 * luck[1] / RUNS)
    assert 1.3 < low < 2 < high < 3


@pytest.mark.parametrize("name", ["pressure_vessel", "branin_currin_disk", "branin_failures"])
def test_recorded_curves_can_be_reproduced(name):
    problem = named_problems(None)[name]
    assert campaign(problem, "random", 3, scale(problem))["regret"] == pytest.approx(
        read("random")[name][3], abs=2e-5
    )


@pytest.mark.parametrize("name", ["gramacy", "yield_energy"])
def test_the_search_agrees_with_scales_that_pymoo_found(name):
    problem = named_problems(None)[name]
    found, recorded = problem.find_scale(), scale(problem)
    assert found["reference"] == pytest.approx(recorded["reference"], rel=0.01)
    assert found["gain"] == pytest.approx(recorded["gain"], rel=0.01)
