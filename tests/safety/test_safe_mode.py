import re

import numpy as np
import pandas as pd
import pytest

from nextrun.errors import NothingToSuggest
from nextrun.handover.model_best import ModelBest
from nextrun.planner import safe_set
from nextrun.safety import safety_warnings
from nextrun.surrogates.safety_prior import SAFETY_PRIOR
from tests.planner.labs import MAX, MIN, UNIT, campaign, cube, measured, notes, play

WALL = {"y": MAX, "wall": {"max": 100, "safety": True}}
START = pd.DataFrame({"x0": [0.2, 0.26, 0.15, 0.22, 0.17], "x1": [0.2, 0.17, 0.25, 0.27, 0.14]})
GRID = np.stack(np.meshgrid(*[np.linspace(0, 1, 61)] * 2), axis=-1).reshape(-1, 2)


def reactor(runs):
    """The best safe setting is near (0.7, 1), where y is 2.4."""
    return {"y": 2 * runs.x0 + runs.x1, "wall": 40 + 60 * np.exp((runs.x0 - 0.7) / 0.15) + 0 * runs.x1}


def started(outcomes=WALL, process=reactor, start=START, parameters=None, **more):
    return campaign(parameters or cube(2), outcomes, measured(start, process), **more)


def allowed(made):
    return safe_set(made.surrogates(), GRID)


def distance_to(runs, others):
    apart = runs[["x0", "x1"]].to_numpy()[:, None] - others[["x0", "x1"]].to_numpy()
    return np.linalg.norm(apart, axis=2).min(axis=1)


@pytest.mark.parametrize("starts", [1, 2, 5])
def test_it_climbs_to_a_steep_limit_without_crossing(starts):
    runs = play(started(start=START[:starts]), reactor, 26)
    assert runs.wall.max() < 100
    assert runs.y.max() > 2.2


def test_it_travels_along_a_limit():
    def slanted(runs):
        return {"y": 1.5 * runs.x0 + runs.x1 - runs.x0**2, "wall": 100 * (runs.x0 + 0.1 * runs.x1) / 0.45}

    runs = play(started(process=slanted), slanted, 26)
    assert runs.wall.max() < 100
    assert runs.y.max() > 1.3  # of 1.40


def test_a_band_and_a_minimum_hold_in_batches_with_two_objectives_and_a_rule():
    def process(runs):
        return {
            "y": runs.x0,
            "z": -runs.x1,
            "ph": 7 + 3 * (runs.x0 - runs.x1),
            "flow": 1.5 - runs.x0 - runs.x1,
        }

    limits = {"ph": {"min": 6, "max": 8, "safety": True}, "flow": {"min": 0.2, "safety": True}}
    made = started({"y": MAX, "z": MIN, **limits}, process, rules=["x1 <= 0.7"])
    runs = play(made, process, 7, n=3)
    assert runs.ph.between(6, 8).all()
    assert runs.flow.min() > 0.2
    assert runs.x1.max() <= 0.7
    assert (runs.x0 + runs.x1).max() > 0.9


def test_noisy_readings_keep_the_limit_too():
    rng = np.random.default_rng(0)

    def noisy(runs):
        return reactor(runs) | {"wall": reactor(runs)["wall"] + rng.normal(0, 3, len(runs))}

    runs = play(started(process=noisy), noisy, 20)
    assert max(runs.wall.max(), reactor(runs)["wall"].max()) < 100
    assert runs.y.max() > 1.8


def test_constant_readings_do_not_make_everywhere_safe():
    made = started(process=lambda runs: reactor(runs) | {"wall": 20.0})
    assert 0 < allowed(made).mean() < 0.2
    assert 0.04 < distance_to(made.suggest(), START)[0] <= 0.15


def test_the_first_step_from_one_run_is_short():
    assert 0 < distance_to(started(start=START[:1]).suggest(), START[:1])[0] < 0.04


def test_pending_runs_and_the_rest_of_the_batch_certify_nothing():
    made = started()
    before = allowed(made)
    runs = pd.concat([made.suggest(6), made.suggest(3)])
    assert distance_to(runs, START).max() <= 0.15
    assert (allowed(made) == before).all()


def test_a_result_with_no_safety_reading_certifies_nothing():
    made = started()
    before = allowed(made)
    made.record([{"x0": 0.8, "x1": 0.8, "y": 9}])
    assert (allowed(made) == before).all()
    assert distance_to(made.suggest(), START)[0] <= 0.15


def test_each_suggestion_shows_its_margin():
    runs = started().suggest(3)
    assert runs.wall_margin.to_numpy() == pytest.approx(100 - reactor(runs)["wall"].to_numpy(), abs=5)


def test_more_sigmas_are_more_careful():
    usual, careful = allowed(started()), allowed(started(method={"safety_sigmas": 8}))
    assert not (careful & ~usual).any()
    assert 0 < careful.sum() < usual.sum()


def test_the_safe_set_does_not_depend_on_units_or_on_the_side_of_the_limit():
    def flipped(runs):
        return reactor(runs) | {"wall": 5e-9 - 1e-9 * reactor(runs)["wall"]}

    other = started({"y": MAX, "wall": {"min": -95e-9, "safety": True}}, flipped)
    assert (allowed(other) != allowed(started())).sum() <= 2


@pytest.mark.parametrize(
    "rows",
    [None, [{"x0": 0.2, "x1": 0.2, "y": 1}], [{"x0": 0.2, "x1": 0.2, "y": 1, "wall": 120}]],
    ids=["no runs", "no reading", "only unsafe"],
)
def test_with_no_safe_run_it_refuses(rows):
    made = campaign(cube(2), WALL, rows)
    with pytest.raises(NothingToSuggest, match=r"know to be safe.*wall"):
        made.suggest()
    assert made.pending().empty
    assert not allowed(made).any()
    assert made.best(model=True).empty


def test_it_refuses_rather_than_offer_the_least_unsafe_setting():
    outcomes = {"y": MAX, "wall": {"max": 100, "safety": True, "noise": 2}}
    with pytest.raises(NothingToSuggest, match=r"largest margin of wall is 1, .* noise of 2"):
        started(outcomes, lambda runs: reactor(runs) | {"wall": 99.0}).suggest()


def test_a_broken_limit_is_said_and_shrinks_the_safe_set_elsewhere_too():
    made, calm = started(), started()
    made.record([{"x0": 0.9, "x1": 0.9, "y": 3, "wall": 104.5}])
    calm.record([{"x0": 0.9, "x1": 0.9, "y": 3, "wall": 99.9}])
    assert "broken in run 6: wall reached 104.5, and its max is 100" in notes(made.suggest())
    assert safety_warnings(calm.surrogates()) == []
    near = GRID.max(axis=1) < 0.6
    assert 0 < allowed(made)[near].sum() < 0.8 * allowed(calm)[near].sum()


def test_a_failure_with_no_reading_counts_as_unsafe():
    made = started()
    failed = made.suggest()
    made.record(failed.assign(status="failed"))
    after = play(made, reactor, 6)
    assert "run 6 failed with no safety reading" in safety_warnings(made.surrogates())[0]
    assert distance_to(after, failed).min() >= 0.9 * distance_to(failed, START)[0]


def test_a_failure_with_a_safe_reading_is_not_unsafe():
    made = started()
    made.record([{"x0": 0.5, "x1": 0.8, "wall": 50, "status": "failed"}])
    assert safety_warnings(made.surrogates()) == []
    assert safe_set(made.surrogates(), np.array([[0.5, 0.81]]))[0]


@pytest.mark.parametrize("repeated", [1, 5])
@pytest.mark.parametrize("process", [reactor, lambda runs: reactor(runs) | {"wall": 42 + 0 * runs.x0}])
def test_a_repeat_that_reads_worse_is_said_and_shrinks_the_safe_set(process, repeated):
    made = started(process=process)
    before = allowed(made).sum()
    again = measured(START[:repeated], process)
    made.record(again.assign(wall=again.wall + 35))
    runs = made.suggest()
    assert re.search(r"drifting toward a safety limit: .* wall reads about 3\d higher", notes(runs))
    assert runs.wall_margin[0] < 100 - process(runs)["wall"][0] - 30
    assert made.predict(runs).wall_margin[0] == pytest.approx(runs.wall_margin[0])
    assert 0 < allowed(made).sum() < 0.8 * before


def test_pending_runs_that_an_alarm_puts_in_doubt_are_named():
    made = started()
    made.suggest()
    made.record([{"x0": 0.2, "x1": 0.2, "y": 0.6, "wall": 80}])
    assert "no longer finds pending run 6 safe" in safety_warnings(made.surrogates())[-1]
    made.cancel(6)
    assert "pending" not in notes(made.suggest())
    assert "pending" not in safety_warnings(made.surrogates())[-1]


def test_drift_that_uses_up_the_margin_stops_the_campaign():
    made = started()
    made.record([{"x0": 0.2, "x1": 0.2, "y": 0.6, "wall": 110}])
    with pytest.raises(NothingToSuggest, match=r"(?s)broken in run 6.*drifting"):
        made.suggest()


@pytest.mark.parametrize(("change", "noise"), [(-15, {}), (0.5, {}), (8, {"noise": 3})])
def test_a_repeat_that_reads_better_or_within_the_noise_is_no_drift(change, noise):
    made = started({"y": MAX, "wall": WALL["wall"] | noise})
    again = measured(START[:1], reactor)
    made.record(again.assign(wall=again.wall + change))
    assert safety_warnings(made.surrogates()) == []


def test_many_noisy_repeats_are_no_drift():
    rows = measured(pd.concat([START] * 30), reactor)
    made = campaign(cube(2), WALL, rows.assign(wall=rows.wall + np.random.default_rng(0).normal(0, 4, 150)))
    assert safety_warnings(made.surrogates()) == []


def test_an_untried_level_is_left_out_until_a_safe_run_has_it():
    def process(runs):
        return reactor(runs) | {"y": reactor(runs)["y"] + 5 * (runs.solvent == "THF")}

    alike = [{"solvent": s, "polarity": p} for s, p in [("MeOH", 1.0), ("THF", 1.01), ("DMF", 9.0)]]
    parameters = cube(2) | {"solvent": {"values": ["MeOH", "THF", "DMF"], "descriptors": alike}}
    made = started(process=process, start=START.assign(solvent="MeOH"), parameters=parameters)
    assert set(play(made, process, 2, n=3).solvent) == {"MeOH"}
    with pytest.raises(NothingToSuggest, match="No safe run is close to solvent = THF"):
        made.suggest(fixed={"solvent": "THF"})
    made.record(measured(START[:1].assign(solvent="THF"), process))
    runs = made.suggest(2)
    assert "THF" in set(runs.solvent)
    assert "no safe run has had: solvent DMF. To bring one in" in notes(runs)


@pytest.mark.parametrize("starts", [[(0, 0)], [(0, 0), (0.25, 0), (0, 0.25)]])
def test_coarse_levels_move_one_at_a_time(starts):
    def process(runs):
        return {"y": runs.x0 + runs.x1, "wall": 20 + 110 * runs.x0**2 + 10 * runs.x1}

    parameters = {"x0": {"values": [0, 0.25, 0.5, 0.75, 1]}, "x1": UNIT | {"step": 0.25}}
    made = started(process=process, start=pd.DataFrame(starts, columns=["x0", "x1"]), parameters=parameters)
    for _ in range(9):
        earlier = made.runs()
        assert distance_to(play(made, process, 1), earlier)[0] == 0.25
    assert made.runs().wall.max() < 100
    assert made.runs().y.max() >= 1.25


def test_a_coarse_mixture_moves_two_parts_at_once():
    def process(runs):
        return {"y": runs.a, "wall": 30 + 0.5 * runs.a}

    parts = {name: {"range": [0, 100], "step": 10} for name in "abc"}
    start = pd.DataFrame([{"a": 10, "b": 40, "c": 50}])
    runs = play(
        started(process=process, start=start, parameters=parts, rules=["a + b + c == 100"]), process, 6
    )
    assert (runs.a + runs.b + runs.c == 100).all()
    assert runs.a.max() >= 30


def test_candidates_on_a_coarse_grid_can_be_reached():
    rows = [{"x0": a / 5, "x1": b / 5} for a in range(6) for b in range(6)]
    runs = play(started(start=pd.DataFrame(rows[:2]), candidates=rows), reactor, 8)
    assert runs.wall.max() < 100
    assert runs.y.max() >= 1.4


def test_a_context_that_no_safe_run_is_close_to_is_refused():
    made = started(parameters={"x0": UNIT, "x1": UNIT | {"context": True}})
    assert (made.suggest(2, fixed={"x1": 0.3}).x1 == 0.3).all()
    with pytest.raises(NothingToSuggest, match=r"No safe run is close to x1 = 0\.9"):
        made.suggest(fixed={"x1": 0.9})


def test_a_short_batch_says_to_record_first():
    made = started(
        start=START[:1].assign(x0=0.25, x1=0.25), parameters=dict.fromkeys(cube(2), UNIT | {"step": 0.25})
    )
    runs = made.suggest(10)
    assert len(runs) == 4
    assert "only 4 new runs of the 10 asked for. Record the pending runs" in notes(runs)
    with pytest.raises(NothingToSuggest, match="Record the pending runs"):
        made.suggest()


def test_the_models_best_is_in_the_safe_set():
    surrogates = started().surrogates()
    best = ModelBest(surrogates, np.full(len(surrogates.spec.parameters), np.nan)).best
    assert safe_set(surrogates, best).tolist() == [True]


@pytest.mark.parametrize("relation", ["=", "=="])
def test_a_mixture_climbs_to_its_limit(relation):
    def process(runs):
        return {"y": runs.a - 0.2 * runs.c, "wall": 30 + runs.a + 0.2 * runs.b}

    start = pd.DataFrame([(20, 40, 40), (24, 38, 38), (18, 44, 38), (20, 36, 44)], columns=list("abc"))
    parts = {name: {"range": [0, 100]} for name in "abc"}
    made = started(process=process, start=start, parameters=parts, rules=[f"a + b + c {relation} 100"])
    runs = play(made, process, 12)
    assert (runs.a + runs.b + runs.c).to_numpy() == pytest.approx(100)
    assert runs.wall.max() < 100
    assert runs.a.max() > 50


def test_a_steep_rise_under_noise_is_not_run_into():
    rng = np.random.default_rng(0)

    def rise(runs):
        return 40 + 130 / (1 + np.exp((0.6 - runs.x0) / 0.035))

    def noisy(runs):
        return {"y": runs.x0, "wall": rise(runs) + rng.normal(0, 1.8, len(runs))}

    runs = play(started(process=noisy), noisy, 16)
    assert 60 < rise(runs).max() < 100


@pytest.mark.parametrize(("walls", "onward"), [([10, 20, 30, 40], True), ([30, 30, 30, 40], False)])
def test_a_new_level_is_tried_after_a_straight_rise_and_not_after_a_steepening_one(walls, onward):
    rows = pd.DataFrame({"x0": [0, 0.2, 0.4, 0.6], "y": [0, 1, 2, 3], "wall": walls})
    outcomes = {"y": MAX, "wall": WALL["wall"] | {"noise": 0.2}}
    made = campaign({"x0": UNIT | {"step": 0.2}}, outcomes, rows)
    assert safe_set(made.surrogates(), np.array([[0.8]]))[0] == onward


def test_a_new_level_leaves_less_of_the_margin_to_the_fine_parameters():
    rows = pd.DataFrame([{"x0": level, "x1": x1} for level in (0, 0.2, 0.4, 0.6) for x1 in (0.2, 0.25, 0.3)])
    outcomes = {"y": MAX, "wall": WALL["wall"] | {"noise": 0.2}}
    rows = rows.assign(y=rows.x0 + rows.x1, wall=75 * rows.x0 + 50 * rows.x1)
    made = campaign({"x0": UNIT | {"step": 0.2}, "x1": UNIT}, outcomes, rows)
    fine = np.arange(0.2, 0.5, 0.002)
    same, onward = (
        fine[safe_set(made.surrogates(), np.column_stack([level + 0 * fine, fine]))] for level in (0.6, 0.8)
    )
    assert 0.25 < onward.max() < same.max() - 0.02


def test_safety_outcomes_are_modelled_alike_whatever_the_fitted_prior():
    surrogates = campaign(cube(2), WALL, measured(START, reactor)).surrogates()
    assert surrogates.fit_request("wall").prior is SAFETY_PRIOR
    assert surrogates.fit_request("y").prior is not SAFETY_PRIOR


def test_a_bound_counts_at_its_worst():
    rows = measured(START, reactor)
    below, above = (campaign(cube(2), WALL, rows.assign(wall=text)) for text in ("<50", ">50"))
    assert not (allowed(below) & ~allowed(campaign(cube(2), WALL, rows.assign(wall=50)))).any()
    assert allowed(below).any()
    with pytest.raises(NothingToSuggest, match="there is none"):
        above.suggest()


def test_a_derived_outcome_is_kept_within_its_limit():
    def process(runs):
        return {"y": reactor(runs)["y"], "inlet": 20 + 0 * runs.x0, "outlet": 20 + reactor(runs)["wall"]}

    rise = {"formula": "outlet - inlet", "max": 100, "safety": True}
    runs = play(started({"y": MAX, "inlet": {}, "outlet": {}, "rise": rise}, process), process, 14)
    assert 60 < reactor(runs)["wall"].max() < 100


def test_a_context_that_never_repeats_is_followed_safely():
    def humid(runs):
        return {"y": runs.x0, "wall": 40 + 60 * np.exp((runs.x0 + 0.5 * runs.x1 - 0.85) / 0.2)}

    made = started(process=humid, parameters={"x0": UNIT, "x1": UNIT | {"context": True}})
    for context in np.random.default_rng(0).uniform(0.15, 0.38, 25):
        made.record(measured(made.suggest(fixed={"x1": context}), humid))
    assert made.runs().wall.max() < 100
    assert made.runs().y.max() > 0.6


def test_neither_predict_nor_status_clears_a_setting_that_safe_mode_refuses():
    made = started()
    assert "No run shows" in notes(made.predict({"x0": 0.9, "x1": 0.2}))
    assert "No run shows" not in notes(made.predict(START[:1]))
    assert made.status().feasible_share[0.5] == pytest.approx(allowed(made).mean(), abs=0.03)
