import numpy as np
import pytest

from nextrun import hypervolume
from nextrun.analysis import cell_text, summarize
from nextrun.analysis.best_so_far import reference_point, volume, volume_so_far
from nextrun.analysis.importance import importance
from nextrun.analysis.ranking import Ranking
from nextrun.wording import estimate_text
from tests.analysis.campaigns import MAX, MIN, UNIT, cube, simulated, surrogates_of

SAFE = {"y": MAX, "z": {"max": 1, "safety": True}}
ROWS = {
    "x0": [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7],
    "y": [1, 9, 3, 2, None, None, 8],
    "z": [0, 2, 0, 0, None, None, 5],
    "status": ["done", "done", "done", "done", "failed", "pending", "cancelled"],
    "batch": [1, 1, 2, 2, 3, 3, 3],
}


def test_runs_are_counted_by_what_became_of_them():
    summary = summarize(surrogates_of(cube(1), SAFE, ROWS))
    assert summary.counts == {
        "done": 4,
        "feasible": 3,
        "failed": 1,
        "unsafe": 2,
        "pending": 1,
        "cancelled": 1,
    }
    assert summary.headline == "The best so far is run 3, with y = 3."
    assert dict(summary.rows())["Unsafe runs"] == "2 of 5"
    assert "run 2" in summary.advice[0].lower()
    assert summary.headline in str(summary)


def test_the_best_of_a_batch_is_feasible():
    batches = summarize(surrogates_of(cube(1), SAFE, ROWS)).batches
    np.testing.assert_array_equal(batches, [[1, 2, 1, 1], [2, 2, 2, 3], [3, 1, 0, np.nan]])


def test_no_batch_seems_better_than_the_best_because_of_a_lucky_replicate():
    summary = summarize(surrogates_of(cube(1), {"y": MAX}, {"x0": [0.1, 0.1, 0.2], "y": [9, 5, 6]}))
    assert summary.headline == "The best so far is run 1, with y = 7 (the mean of 2 runs)."
    assert summary.batches["best y"].tolist() == [7]


def test_a_comparison_is_judged_by_this_campaigns_limits():
    other = surrogates_of(
        cube(1), {"y": MAX, "z": {"max": 1}}, {"x0": [0, 0.5, 1], "y": [4, 5, 6], "z": [0, 2, 3]}
    )
    summary = summarize(surrogates_of(cube(1), SAFE, ROWS), comparisons={"ordinary mode": other.runs})
    assert dict(summary.rows())["Ordinary mode"] == "y = 4 in 3 runs, 2 of them unsafe"


def test_a_front_has_ends_and_a_hypervolume():
    rows = {"x0": [0.1, 0.2, 0.3, 0.4], "a": [1, 2, 3, 11], "b": [-3, -2, -1, -11]}
    summary = summarize(surrogates_of(cube(1), {"a": MIN, "b": MAX}, rows))
    assert summary.ends["run"].tolist() == [1, 3]
    assert summary.hypervolume == pytest.approx(1 * 9 + 1 * 10 + 9 * 11)
    assert "from a = 12 and b = -12" in dict(summary.rows())["Hypervolume"]


def test_the_feasible_share_is_that_of_the_true_process():
    x = np.linspace(0, 1, 20)
    summary = summarize(surrogates_of({"x": UNIT}, {"y": MAX, "z": {"max": 0.3}}, {"x": x, "y": x, "z": x}))
    assert list(summary.feasible_share) == [0.5, 0.9, 0.99]
    assert list(summary.feasible_share.values()) == pytest.approx([0.3] * 3, abs=0.04)


def test_the_hypervolume_of_many_objectives_is_close_in_any_units():
    costs = np.random.default_rng(0).dirichlet(np.ones(6), 25) * 10.0 ** np.arange(-2, 4)
    reference = 1.1 * costs.max(axis=0)
    assert volume(costs, reference) == pytest.approx(hypervolume(costs, reference), rel=0.05)


def test_progress_is_the_hypervolume_of_the_runs_so_far():
    ranking = Ranking(simulated(cube(2), {"a": MIN, "b": MAX}, 150))
    reference = reference_point([ranking])
    rows, volumes = volume_so_far(ranking, reference)
    assert rows[-1] == 149
    assert volumes == pytest.approx([hypervolume(ranking.costs[: row + 1], reference) for row in rows])


def test_importance_matches_the_sobol_indices_of_a_sum():
    x = np.random.default_rng(0).random((40, 3))
    surrogates = surrogates_of(
        cube(3), {"y": MAX}, {**dict(zip(cube(3), x.T, strict=True)), "y": x @ [2, 1, 0]}
    )
    assert importance(surrogates, "y", Ranking(surrogates).sample) == pytest.approx([0.8, 0.2, 0], abs=0.07)


@pytest.mark.parametrize(
    ("column", "value", "text"),
    [
        ("x0", 0.123456789, "0.123456789"),
        ("y", 81.25, "81.25"),
        ("y", 1234567.0, "1234567"),
        ("y", float("nan"), ""),
        ("y_predicted", 81.23456, "81.23"),
        ("y_sd", 0.012345, "0.012"),
        ("p_feasible", 0.9996, "over 99%"),
        ("run", 12, "12"),
    ],
)
def test_settings_are_printed_exactly_and_estimates_rounded(column, value, text):
    assert cell_text(column, value, surrogates_of(cube(1), {"y": MAX}).spec) == text


@pytest.mark.parametrize(
    ("mean", "sd", "text"),
    [(81.234, 1.26, "81.2 ± 1.3"), (11561.4, 231, "11561 ± 231"), (2.5, 0, "2.5"), (np.nan, np.nan, "")],
)
def test_an_estimate_is_printed_to_the_digits_of_its_uncertainty(mean, sd, text):
    assert estimate_text(mean, sd) == text
