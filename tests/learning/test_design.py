"""Runs that are planned with `aim = "learn"`."""

import numpy as np
import pytest

from nextrun import Campaign, NextrunError
from nextrun.acquisition.optimal_design import PlannedReadings
from nextrun.models import Gaussian, Layout, Observations, SettingsKernel, ZeroMean, exact_posterior


def started(size, per_batch=0, **keys):
    parameters = {f"x{j}": {"range": [-1, 1], "per_batch": j < per_batch} for j in range(size)}
    return Campaign(
        {"aim": "learn", "seed": 0, "parameters": parameters, "outcomes": {"y": {}}} | keys, ":memory:"
    )


def efficiency(runs):
    """For main effects, over that of a definitive screening design of 25 runs on 10 factors."""
    z = np.column_stack([np.ones(len(runs)), runs.filter(like="x")])
    return (np.linalg.det(z.T @ z / len(z)) / (22 / 25) ** 10) ** (1 / 11)


def test_gains_are_those_of_conditioning():
    rng = np.random.default_rng(0)
    made, planned, references, new = (rng.random((count, 2)) - 0.5 for count in (5, 3, 7, 1))
    kernel = SettingsKernel(Layout(np.arange(2), np.full(2, 1 / 12), np.zeros(2)), np.full(2, 0.5))
    model = exact_posterior(Observations.plain(made, rng.normal(size=5)), kernel, ZeroMean(), Gaussian(0.1))
    before = model.fantasize(planned[1:])
    fall = before.predict(references)[1] ** 2 - before.fantasize(new).predict(references)[1] ** 2
    information = np.log1p(before.predict(new)[1][0] ** 2 / model.noise)
    for points, wanted in ((references, fall.mean()), (references[:0], information)):
        readings = PlannedReadings.none(model, points, 0).adding(planned, np.zeros(3, int)).without(0)
        assert readings.gain(new, 0, "I" if len(points) else "D")[0] == pytest.approx(wanted, rel=1e-4)


def test_a_whole_design_is_efficient_and_has_repeats():
    runs = started(10).suggest(25)
    assert efficiency(runs) > 0.95
    assert runs.filter(like="x").duplicated().sum() == 2


def test_plates_make_a_split_plot_and_are_analysed_as_one():
    campaign, rng = started(10, per_batch=2), np.random.default_rng(0)
    plates = [campaign.suggest(6) for _ in range(5)]
    assert all((plate[["x0", "x1"]].nunique() == 1).all() for plate in plates)
    for plate, offset in zip(plates, [2, -1.5, 0.5, -2.5, 1.5], strict=True):
        campaign.record(plate.assign(y=2 * plate.x2 + offset + rng.normal(0, 0.3, 6)))
    assert efficiency(campaign.runs()) > 0.95
    table = campaign.effects().set_index("term")
    width = table.high - table.low
    assert set(table.index[table.matters == "yes"]) == {"x2"}
    assert width["x0"] > 2 * width["x2"]


def test_a_screen_finds_the_real_terms_and_a_new_aim_carries_on(tmp_path):
    lines = [f"x{j} = {{ range = [-1, 1] }}" for j in range(8)]
    text = "\n".join(["seed = 0", "[parameters]", *lines, "[outcomes]", 'y = { goal = "max" }'])
    (path := tmp_path / "screen.toml").write_text('aim = "learn"\n' + text)
    with Campaign(path) as campaign:
        for size in (12, 8):
            runs = campaign.suggest(size)
            noise = np.random.default_rng(size).normal(0, 0.3, size)
            campaign.record(runs.assign(y=3 * runs.x1 - 2 * runs.x4 - 2 * runs.x1 * runs.x4 + noise))
        table = campaign.effects()
        assert set(table.term[table.matters == "yes"]) == {"x1", "x4", "x1:x4"}
        path.write_text(text)
        (run,) = campaign.suggest().itertuples()
    assert run.run == 21 and run.x1 > 0.5 and run.x4 < -0.5


def test_a_design_keeps_to_rules_and_balances_levels():
    parameters = {"a": {"range": [0, 10], "step": 1}, "b": {"range": [0, 10]}, "k": {"values": list("pqr")}}
    runs = started(0, parameters=parameters, rules=["a + b <= 12"]).suggest(15)
    assert (runs.a + runs.b <= 12).all() and (runs.a % 1 == 0).all()
    assert runs.k.value_counts().between(4, 6).tolist() == [True] * 3


@pytest.mark.parametrize("method", [{"acquisition": "ei"}, {"search": "trust_region"}])
def test_another_way_to_choose_runs_is_refused(method):
    with pytest.raises(NextrunError, match='aim = "learn"'):
        started(2, method=method)


@pytest.mark.parametrize(("factors", "size"), [(8, 23), (4, 8)])
def test_a_design_that_goes_on_to_map_still_screens(factors, size):
    z = np.column_stack([np.ones(size), started(factors).suggest(size).filter(like="x")])
    assert np.linalg.det(z.T @ z / size) ** (1 / (factors + 1)) > 0.8
