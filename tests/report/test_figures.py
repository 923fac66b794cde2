import json

import numpy as np
import pytest

from nextrun import NextrunError
from nextrun.planner import safe_set
from nextrun.report import Figures
from nextrun.report.cuts import cut_through
from nextrun.report.figure_catalogue import KINDS
from tests.analysis.campaigns import LIMITED, MAX, MIN, SHAPES, cube, simulated, surrogates_of


def drawn(figures, name, **options):
    """The traces by name or else by type, and the layout."""
    chart = json.loads(figures.json(name, **options))
    return {trace.get("name", trace["type"]): trace for trace in reversed(chart["data"])}, chart["layout"]


def test_every_figure_has_a_method_whose_result_plotly_accepts():
    seen = set()
    x, batch = np.random.default_rng(0).random(40), 1 + np.arange(40) // 4
    shifted = {"x0": x, "y": np.sin(3 * x) + 0.5 * (batch > 5) + 0.01 * np.cos(99 * x), "batch": batch}
    shapes = ("three objectives", "log, list and category", "rule", "safety", "pca")
    guessed = {"x0": {"range": [0, 1], "guess": 0.5}}
    others = (surrogates_of(parameters, {"y": MAX}, shifted) for parameters in (cube(1), guessed))
    curved = surrogates_of(cube(1), {"y": {"at": [1, 2], "goal": 1}}, {"x0": x, "y_1": x, "y_2": x**2})
    for surrogates in (*(SHAPES[shape]() for shape in shapes), *others, curved):
        figures = Figures(surrogates)
        for name in {entry.name for entry in figures.catalogue()} - seen:
            assert getattr(figures, name)().data
            seen.add(name)
    assert seen == set(KINDS)


def test_the_front_is_drawn_among_all_runs_with_names_and_units():
    outcomes = {"yield": {"goal": "max", "unit": "%"}, "energy": {"goal": "min", "max": 8}}
    rows = {"x0": [0.1, 0.2, 0.3, 0.4], "yield": [50, 60, 40, 90], "energy": [1, 2, 3, 9]}
    traces, layout = drawn(Figures(surrogates_of(cube(1), outcomes, rows)), "front")
    assert (traces["on the front"]["x"], traces["on the front"]["y"]) == ([60, 50], [2, 1])
    assert traces["infeasible"]["x"] == [90]
    assert 40 in traces["other runs"]["x"]
    assert layout["xaxis"]["title"]["text"].startswith("yield (%)")
    assert layout["shapes"][0]["y0"] == 8


def test_a_run_far_behind_does_not_flatten_the_front():
    rows = {"x0": np.linspace(0, 1, 7), "y": [1, 2, 3, 4, 5, 2, 1], "z": [1, 2, 3, 4, 5, 6, 900]}
    _, layout = drawn(Figures(surrogates_of(cube(1), {"y": MAX, "z": MIN}, rows)), "front")
    assert layout["yaxis"]["range"] == pytest.approx([1, 6], abs=0.5) and "range" not in layout["xaxis"]
    assert layout["title"]["text"] == "Off the chart: 1 run"


def test_beyond_three_objectives_the_front_has_an_axis_for_each():
    _, layout = drawn(Figures(SHAPES["ten objectives"]()), "front")
    assert layout["xaxis"]["ticktext"] == [f"y{i}" for i in range(10)]


def test_progress_follows_the_best_feasible_run_beside_a_comparison():
    rows = {"x0": [0.1, 0.2, 0.3, 0.4, 0.5], "y": [1, 9, 3, 2, 1], "z": [1, 0, 1, 1, 1]}
    other = surrogates_of(cube(1), LIMITED, {"x0": [0.1, 0.2], "y": [2, 1], "z": 1})
    traces, _ = drawn(
        Figures(surrogates_of(cube(1), LIMITED, rows), comparisons={"random": other.runs}), "progress"
    )
    assert (traces["this campaign"]["x"], traces["this campaign"]["y"]) == ([1, 3, 5], [1, 3, 3])
    assert traces["random"]["y"] == [2, 2]


def test_a_failed_run_with_no_result_is_still_drawn():
    rows = [{"x0": 0.1, "y": 1}, {"x0": 0.7, "status": "failed"}]
    traces, layout = drawn(Figures(surrogates_of(cube(1), {"y": MAX}, rows)), "runs")
    assert traces["failed, no result"]["x"] == [0.7]
    assert layout["yaxis3"]["overlaying"] == "y"


def test_a_map_shows_the_prediction_the_right_way_round_and_shades_the_rule():
    x = np.random.default_rng(0).random((25, 2))
    rows = {"x0": x[:, 0], "x1": x[:, 1], "y": 10 * x[:, 0] + x[:, 1]}
    figures = Figures(surrogates_of(cube(2), {"y": MAX}, rows, rules=["x1 <= 0.8"]))
    traces, _ = drawn(figures, "prediction", x="x1")
    across, up = np.meshgrid(traces["contour"]["x"], traces["contour"]["y"])
    assert np.array(traces["contour"]["z"]) == pytest.approx(10 * up + across, abs=0.3)
    assert (np.array(traces["heatmap"]["z"]) == 1).tolist() == (across > 0.8).tolist()


def test_the_feasibility_map_has_its_three_contours():
    chart = json.loads(Figures(SHAPES["rule"]()).json("feasibility"))
    assert [
        trace["contours"]["start"] for trace in chart["data"] if "start" in trace.get("contours", {})
    ] == [
        0.5,
        0.9,
        0.99,
    ]


def test_the_map_of_worth_marks_a_peak_that_safe_mode_allows():
    surrogates = SHAPES["safety"]()
    traces, _ = drawn(Figures(surrogates), "acquisition")
    assert safe_set(surrogates, np.array([traces["highest"]["x"] + traces["highest"]["y"]])).all()
    assert "ruled out" in traces


def test_a_slice_shows_the_runs_that_failed_on_it():
    rows = [{"x0": 0.1, "y": 1}, {"x0": 0.2, "y": 2}, {"x0": 0.7, "status": "failed"}]
    traces, _ = drawn(Figures(surrogates_of(cube(1), {"y": MAX}, rows)), "slice")
    assert (traces["runs"]["x"], traces["failed, no result"]["x"]) == ([0.1, 0.2], [0.7])


def test_a_cut_through_a_mixture_keeps_its_total():
    cut = cut_through(Figures(SHAPES["mixture"]()).scene, ["a", "b"], 21)
    assert cut.points[cut.allowed].sum(axis=1) == pytest.approx(100)
    assert cut.allowed.tolist() == (cut.points[:, :2].sum(axis=1) <= 100).tolist()


def test_a_slice_has_a_band_and_both_scores_and_a_log_axis():
    traces, layout = drawn(
        Figures(simulated({"dose": {"range": [0.01, 10], "log": True}}, LIMITED, 8)), "slice"
    )
    assert {"90% interval", "predicted", "EI", "IECI", "chance of feasible"} <= set(traces)
    assert max(traces["EI"]["y"]) == max(traces["IECI"]["y"]) == 1
    assert layout["xaxis"]["type"] == "log"


def test_the_spread_of_a_batch_is_the_distance_between_its_runs():
    rows = {"x0": [0, 0.1, 0.6, 0.5], "y": 1, "batch": [1, 1, 1, 2]}
    traces, _ = drawn(Figures(surrogates_of(cube(1), {"y": MIN}, rows)), "batch_spread")
    assert traces["closest pair"]["y"] == pytest.approx([0.1])
    assert traces["average pair"]["y"] == pytest.approx([0.4])


def test_a_long_campaign_is_thinned_but_keeps_its_best_run():
    y = np.exp(-(((np.arange(100_000) - 4321) / 10_000) ** 2))
    traces, layout = drawn(
        Figures(surrogates_of(cube(1), {"y": MAX}, {"x0": np.linspace(0, 1, len(y)), "y": y})), "progress"
    )
    assert 4322 in traces["done"]["x"]
    assert layout["title"]["text"] == "Showing 1,501 of 100,000 runs"


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("progres", {}, "Did you mean 'progress'"),
        ("front", {}, "needs two or more objectives"),
        ("slice", {"parameter": "x3"}, "Its choices are x0 and x1"),
        ("slice", {"name": "x0"}, "no option 'name'"),
        ("prediction", {"x": "x0", "y": "x0"}, "two different axes"),
    ],
)
def test_a_figure_that_cannot_be_drawn_says_why(name, options, message):
    with pytest.raises(NextrunError, match=message):
        Figures(SHAPES["rule"]()).json(name, **options)
