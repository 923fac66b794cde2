from collections import Counter

import numpy as np
import pytest

from benchmarks.training.campaigns import campaign, load, run
from benchmarks.training.comparison import compare
from benchmarks.training.generator import FAMILIES, KINDS, ROUND, generate, indices


def random_planner(spec, runs, count):
    rng = np.random.default_rng([spec.seed, len(runs)])
    return {p.name: rng.uniform(*p.bounds, count) for p in spec.parameters}


def corner_planner(spec, runs, count):
    return {p.name: [p.bounds[0]] * count for p in spec.parameters}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_is_finite_and_varies(family):
    for seed in range(4):
        rng = np.random.default_rng(seed)
        process = FAMILIES[family](rng)
        points = process.sample(200, rng) if process.rows is None else process.rows
        values = process.respond(points)
        assert values.shape == (len(points), len(process.goals))
        assert np.isfinite(values).all()
        assert np.ptp(values[:, 0]) > 0
        assert process.respond(points[:1]) == pytest.approx(values[:1])


def test_problems_are_of_their_kind():
    for problem in map(generate, range(len(ROUND))):
        spec = problem.spec(0)
        assert 30 <= problem.budget <= 100
        assert problem.budget % problem.batch == 0
        assert bool(spec.limits) == ("limits" in problem.kind)
        assert np.isnan(problem.sample).any() == (problem.kind == "failures")
        assert (spec.candidates is not None) == (problem.kind == "table")
        assert problem.kind == "table" or (len(spec.objectives) > 1) == ("multi" in problem.kind)


def test_lists_are_repeatable_disjoint_and_balanced():
    assert generate(1).fingerprint == generate(1).fingerprint != generate(1, holdout=True).fingerprint
    assert Counter(ROUND[i % len(ROUND)] for i in indices(28)) == Counter(ROUND * 2)
    assert [generate(i).kind for i in indices(3, ["table"])] == ["table"] * 3
    assert {family for families in KINDS.values() for family in families.split()} == set(FAMILIES)


def test_the_planner_sees_noise_and_failures_but_is_scored_on_the_truth():
    problem = generate(ROUND.index("failures"))
    curve, runs = campaign(problem, 0, random_planner)
    true = problem.truth(np.column_stack(list(runs.settings.values())))
    (seen,) = (readings.value for readings in runs.readings.values())
    assert runs.failed.any()
    assert (runs.failed == np.isnan(true[:, 0])).all()
    assert np.nanstd(seen - true[:, 0]) == pytest.approx(problem.noise_sd[0], rel=0.5)
    gained = problem.scale["reference"][0] - np.nanmin(problem.costs(true))
    assert curve[-1] == pytest.approx(1 - gained / problem.scale["gain"])


def test_a_comparison_is_paired_and_names_the_better_label():
    run("random", problems=4, kinds=["multi"], planner=random_planner)
    run("random", problems=4, seeds=2, kinds=["multi"], resume=True, planner=random_planner)
    run("corner", problems=3, kinds=["multi"], planner=corner_planner)
    assert len(load("random")) == 8
    assert compare("random", "random")["all"].ratio == 1
    difference = compare("random", "corner")["multi"]
    assert difference.problems == 3
    assert difference.ratio_interval[0] > 1
    assert difference.lead_interval[0] > 0


def test_the_planner_can_be_driven_through_a_table():
    curve, runs = campaign(generate(ROUND.index("table")), 0)
    assert (
        len(set(zip(*runs.settings.values(), strict=True))) >= len(curve) - 2
    )  # a repeat may test a reading
