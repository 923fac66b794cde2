"""What the planner makes of its runs, ordinary and awkward."""

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from nextrun import NextrunError
from nextrun.handover.model_best import ModelBest
from nextrun.planner import acquisition_values
from tests.planner.labs import MAX, MIN, UNIT, campaign, cube, hill, measured, play, rows_of, scattered

EARLIER = measured(scattered(cube(2), 12), hill)


def places(runs):
    return runs[["x0", "x1"]].to_numpy()


def nearest_pair(runs):
    apart = np.linalg.norm(places(runs)[:, None] - places(runs), axis=2)
    return apart[np.triu_indices(len(runs), 1)].min()


def test_the_same_seed_and_runs_give_the_same_suggestions():
    first, again, other = (
        places(campaign(cube(2), rows=EARLIER, seed=seed).suggest(4)) for seed in (7, 7, 8)
    )
    assert (first == again).all()
    assert (first != other).any()


@pytest.mark.parametrize(("factor", "offset"), [(-1, 0), (1e-30, 0), (1e30, 0), (1.8, 32), (1, 1e6)])
def test_an_outcomes_units_and_sign_do_not_matter(factor, offset):
    other = campaign(
        cube(2), {"y": MAX if factor > 0 else MIN}, EARLIER.assign(y=factor * EARLIER.y + offset)
    )
    assert places(other.suggest(2)) == pytest.approx(
        places(campaign(cube(2), rows=EARLIER).suggest(2)), abs=0.01
    )


@pytest.mark.parametrize("factor", [1e-12, 60, 1e12])
def test_a_parameters_units_do_not_matter(factor):
    other = campaign({"x0": {"range": [0, factor]}, "x1": UNIT}, rows=EARLIER.assign(x0=factor * EARLIER.x0))
    usual = places(campaign(cube(2), rows=EARLIER).suggest())
    assert places(other.suggest()) / [factor, 1] == pytest.approx(usual, abs=0.02)


@pytest.mark.parametrize(
    "rows",
    [
        EARLIER[:1],
        EARLIER.assign(y=0.0),
        EARLIER.assign(y=7.5),
        EARLIER.assign(x0=0.5, x1=0.5),
        EARLIER.assign(x0=0.5 + 1e-10 * EARLIER.x0, x1=0.5),
        EARLIER.assign(y=np.nan, status="failed"),
        EARLIER.assign(y=np.where(EARLIER.index == 3, -1e12, EARLIER.y)),
    ],
    ids=["one run", "zeros", "constant", "replicates", "all but replicates", "all failed", "wild worst"],
)
def test_awkward_results_give_a_batch_of_different_settings(rows):
    runs = campaign(cube(2), rows=rows).suggest(4)
    repeats = " ".join(runs.attrs["notes"]).count("repeats run")
    assert len(set(rows_of(runs, cube(2))) - set(rows_of(rows, cube(2)))) == 4 - repeats >= 3
    assert ((places(runs) >= 0) & (places(runs) <= 1)).all()


def test_one_wild_bad_result_does_not_hide_the_optimum():
    made = campaign(cube(2), rows=EARLIER)
    made.record([{"x0": 0.1, "x1": 0.9, "y": -1e6}])
    assert play(made, hill, 8).y.max() > -0.003


def test_when_every_run_has_failed_it_looks_elsewhere():
    rows = scattered({"x0": {"range": [0, 0.5]}, "x1": UNIT}, 8).assign(status="failed")
    runs = campaign(cube(2), rows=rows).suggest(3)
    assert runs.x0.min() > 0.5
    assert nearest_pair(runs) > 0.1


def test_earlier_data_spares_the_starting_design():
    assert places(campaign(cube(2), rows=EARLIER).suggest())[0] == pytest.approx([0.7, 0.3], abs=0.1)


def test_runs_outside_todays_space_inform_it():
    rows = scattered({"x0": {"range": [0, 0.5]}, "x1": UNIT}, 15)
    runs = play(campaign({"x0": {"range": [0.55, 1]}, "x1": UNIT}, rows=measured(rows, hill)), hill, 1)
    assert runs.x0[0] >= 0.55
    assert runs.x1[0] == pytest.approx(0.3, abs=0.15)


def test_rows_are_used_for_the_outcomes_that_they_have():
    rows = pd.concat([EARLIER, measured(scattered(cube(2), 12, seed=1), lambda runs: {"z": runs.x0})])
    runs = play(campaign(cube(2), {"y": MAX, "z": {"max": 0.4}}, rows), lambda r: hill(r) | {"z": r.x0}, 3)
    assert np.abs(places(runs) - [0.4, 0.3]).max(axis=1).min() < 0.08


def test_a_target_is_met():
    runs = play(campaign(cube(2), {"ph": {"goal": 7.0}}), lambda r: {"ph": 3 + 9 * r.x0**2 + r.x1}, 10)
    assert (runs.ph - 7).abs().min() < 0.05


def test_a_formula_is_traded_against_a_measured_objective():
    made = campaign(cube(2), {"y": MAX, "cost": {"goal": "min", "formula": "10 * x0"}}, EARLIER)
    runs = play(made, hill, 3, n=3)
    assert np.ptp(runs.x0) > 0.4
    assert (runs.x1 - 0.3).abs().median() < 0.06


def test_a_formula_alone_is_minimized_within_a_measured_limit():
    made = campaign(cube(2), {"cost": {"goal": "min", "formula": "x0 + 2 * x1"}, "z": {"min": 0.5}})
    play(made, lambda runs: {"z": runs.x0 + runs.x1}, 14)
    assert made.best().cost[0] < 0.56


def test_with_limits_alone_it_finds_settings_that_meet_them_and_differ():
    made = campaign(cube(2), {"y": {"min": -0.03}}, EARLIER)
    runs = play(made, hill, 2, n=4)
    assert (runs.y >= -0.03).mean() >= 0.6
    assert nearest_pair(runs) > 0.01


def test_while_nothing_is_feasible_a_batch_is_spread():
    runs = campaign(cube(2), {"z": MAX, "y": {"min": -0.0001}}, EARLIER.assign(z=EARLIER.x0)).suggest(4)
    assert nearest_pair(runs) > 0.005


def test_the_best_setting_follows_the_context():
    parameters = {"x0": UNIT, "x1": UNIT | {"context": True}}
    made = campaign(
        parameters, rows=measured(scattered(cube(2), 25), lambda r: {"y": r.x1 - (r.x0 - r.x1) ** 2})
    )
    for context in (0.2, 0.8):
        assert places(made.suggest(fixed={"x1": context}))[0] == pytest.approx([context, context], abs=0.12)
    with pytest.raises(NextrunError, match="x1"):
        made.suggest()


def test_a_campaign_on_another_substrate_speeds_up_this_one():
    def process(runs):
        new = runs.substrate == "new"
        off = runs[list(cube(4))].sub(0.04 * new, axis=0) - [0.75, 0.2, 0.7, 0.25]
        return {"y": (80 - 15 * new) * np.exp(-1.5 * (off**2).sum(axis=1))}

    parameters = cube(4) | {"substrate": {"values": ["old", "new"], "context": True}}
    earlier = measured(scattered(cube(4), 40).assign(substrate="old"), process)
    helped, alone = (
        play(campaign(parameters, rows=rows), process, 5, fixed={"substrate": "new"})
        for rows in (earlier, None)
    )
    assert set(helped.substrate) == {"new"}
    assert 65 - helped.y.max() < 0.4 * (65 - alone.y.max())


def test_blas_threads_are_left_as_they_were():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    def stop(*_):
        during.update(threads())
        raise KeyboardInterrupt

    made, during = campaign(cube(2), rows=EARLIER), set()
    with threadpool_limits(2, user_api="blas"):
        before = threads()
        made.suggest()
        with pytest.raises(KeyboardInterrupt):
            made.suggest(progress=stop)
        assert threads() == before
    assert during <= {1}


def test_the_models_best_and_the_acquisition_agree_with_the_truth():
    outcomes = {"y": MAX | {"noise": 0.02}, "z": {"max": 0.5}}  # exact results leave ieci nothing to learn
    surrogates = campaign(cube(2), outcomes, EARLIER.assign(z=EARLIER.x0)).surrogates()
    assert ModelBest(surrogates, np.full(2, np.nan)).best[0] == pytest.approx([0.48, 0.3], abs=0.07)
    for name in ("ei", "ieci"):
        good, bad = acquisition_values(surrogates, np.array([[0.47, 0.3], [0.05, 0.9]]), acquisition=name)
        assert good > bad >= 0


def test_a_screen_tries_new_levels_while_it_has_few_runs():
    parameters = {"ligand": {"values": [f"L{i}" for i in range(12)]}, "base": {"values": list("ABCD")}}
    rows = pd.DataFrame({"ligand": [f"L{i}" for i in range(5)], "base": list("ABCDA"), "y": [40, 2, 9, 0, 5]})
    ligands = campaign(parameters, rows=rows).suggest(5).ligand
    assert len(set(ligands) - set(rows.ligand)) >= 2


@pytest.mark.parametrize("outcome", [MAX, {"goal": 19.0}, {"goal": "max", "max": 19.2}])
def test_a_screen_still_takes_the_last_small_step(outcome):
    table = pd.merge(pd.DataFrame({"ligand": list("ABCD")}), pd.DataFrame({"t": range(10)}), how="cross")
    table["y"] = table.ligand.map({"A": 0, "B": 3, "C": 6, "D": 10}) + table.t
    parameters = {"ligand": {"values": list("ABCD")}, "t": {"values": list(range(10))}}
    made = campaign(parameters, {"y": outcome}, table[table.t % 2 == 0])
    assert made.suggest()[["ligand", "t"]].to_numpy().tolist() == [["D", 9]]


def test_descriptors_tell_of_levels_that_were_never_run():
    table = pd.DataFrame({"ligand": [f"L{i}" for i in range(30)], "angle": np.arange(30.0), "kind": "P"})
    truth = table.assign(y=-((table.angle - 20) ** 2))
    ligand = {"values": table.ligand.tolist(), "descriptors": table}
    made = campaign({"ligand": ligand}, rows=truth[["ligand", "y"]][::3])
    assert np.corrcoef(made.predict(table[["ligand"]]).y_predicted, truth.y)[0, 1] > 0.95
    assert made.suggest().ligand[0] in {"L19", "L20", "L22"}


def test_the_order_of_the_objectives_changes_no_prediction():
    rows = EARLIER.assign(z=np.sin(4 * EARLIER.x0), w=EARLIER.x1**3)
    goals, settings = {"y": MAX, "z": MIN, "w": MAX}, scattered(cube(2), 5, seed=1)
    forward, backward = (
        campaign(cube(2), dict(order), rows).predict(settings)
        for order in (goals.items(), reversed(goals.items()))
    )
    pd.testing.assert_frame_equal(forward, backward[forward.columns])


@pytest.mark.parametrize("outcomes", [{"y": MAX}, {"y": MAX, "z": MAX}])
def test_exact_results_that_rise_to_a_corner_do_not_make_a_batch_of_near_copies(outcomes):
    def slope(runs):
        return dict.fromkeys(outcomes, runs.x0 + runs.x1)

    made = campaign(cube(2), outcomes)
    play(made, slope, 3, n=8)
    assert nearest_pair(made.suggest(8)) > 0.05


def test_a_wavy_outcome_is_not_taken_for_noise():
    errors, new = [], scattered(cube(2), 100, seed=99)
    for seed in range(6):
        rows = scattered(cube(2), 30, seed)
        rows["y"] = (
            np.sin(20 * rows.x0 + seed) + rows.x1 / 2 + np.random.default_rng(seed).normal(0, 0.05, 30)
        )
        predicted = campaign(cube(2), rows=rows).predict(new).y_predicted
        errors.append((predicted - np.sin(20 * new.x0 + seed) - new.x1 / 2).std())
    assert np.mean(errors) < 0.2
