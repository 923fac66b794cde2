import re

import numpy as np
import pytest
from scipy.stats import norm

UNIT = {"range": [0, 1]}


def two_peaks(x):
    return {"y": np.exp(-0.5 * ((x.a - 0.2) / 0.04) ** 2) + 0.75 * np.exp(-0.5 * ((x.a - 0.7) / 0.15) ** 2)}


@pytest.mark.parametrize(("tolerance", "peak"), [(0, 0.2), (0.01, 0.2), (0.08, 0.7)])
def test_of_two_peaks_it_takes_the_one_with_the_better_mean(lab, tolerance, peak):
    """Under scatter s, a peak of width w keeps w / √(w² + s²) of its height: 0.45 and 0.66 at 0.08."""
    document = {"parameters": {"a": UNIT | {"tolerance": tolerance}}, "outcomes": {"y": {"goal": "max"}}}
    played = lab(document, two_peaks).survey(14).play(4, 3)
    assert played.campaign.best(model=True).a.item() == pytest.approx(peak, abs=0.03)


def test_the_set_point_leaves_room_for_the_scatter_and_names_the_dearest(lab):
    def process(x):
        return {"y": x.a + 2 * x.b - x.b**2, "z": x.a + x.b}

    parameters = {"a": UNIT | {"tolerance": 0.01}, "b": UNIT | {"tolerance": 0.04}}
    played = lab(
        {"parameters": parameters, "outcomes": {"y": {"goal": "max"}, "z": {"max": 1}}}, process
    ).play(6)
    best = played.campaign.best(model=True)
    outside = norm.sf((1 - best.a.item() - best.b.item()) / np.hypot(0.01, 0.04))
    assert 0.001 < outside < 0.02
    text = " ".join(best.attrs["notes"])
    assert float(re.search(r"specification is about ([\d.]+)%", text)[1]) / 100 == pytest.approx(
        outside, abs=0.005
    )
    assert int(
        re.search(r"scatter of b costs most: it makes (\d+)% of the variation in z", text)[1]
    ) == pytest.approx(94, abs=2)
    assert (
        dict(played.campaign.status().rows())["Set-point"] == f"a = {best.a.item()} and b = {best.b.item()}"
    )
    assert (
        played.campaign.confirm(2)[["a", "b"]].to_numpy().tolist() == 2 * best[["a", "b"]].to_numpy().tolist()
    )


def test_a_target_is_met_where_the_slope_is_gentlest(lab):
    def process(x):
        return {"y": (x.a - 0.5) * (0.3 + 3 * x.b)}

    document = {"parameters": {"a": UNIT | {"tolerance": 0.05}, "b": UNIT}, "outcomes": {"y": {"goal": 0}}}
    best = lab(document, process).survey(24).campaign.best(model=True)
    assert best.b.item() < 0.1
    assert best.a.item() == pytest.approx(0.5, abs=0.04)


def test_scatter_too_wide_for_the_limits_is_said_to_be(lab):
    document = {"parameters": {"a": UNIT | {"tolerance": 0.1}}, "outcomes": {"y": {"min": 0.4, "max": 0.6}}}
    best = lab(document, lambda x: {"y": x.a}).survey(12).campaign.best(model=True)
    assert best.a.item() == pytest.approx(0.5, abs=0.01)
    assert re.search(r"about 3[123]%\. No set-point is known to do better", " ".join(best.attrs["notes"]))


def test_the_other_parts_of_a_mixture_take_up_the_scatter_of_one(lab):
    parameters = {"a": UNIT | {"tolerance": 0.05}, "b": UNIT}
    document = {
        "rules": ["a + b == 1"],
        "parameters": parameters,
        "outcomes": {"y": {"goal": "min"}, "z": {"formula": "b", "max": 0.5}},
    }
    best = lab(document, lambda x: {"y": x.a}).play(3).campaign.best(model=True)
    assert best.b.item() == pytest.approx(0.5 - 2.4 * 0.05, abs=0.015)


def weighted(lab, weight, unit=1):
    def process(x):
        return {"y": x.a - (x.b - 0.5) ** 2, "z": unit * (x.a + (x.b - 0.5) ** 2)}

    outcomes = {"y": {"goal": "max", "weight": weight}, "z": {"goal": "min"}}
    return lab({"parameters": {"a": UNIT, "b": UNIT}, "outcomes": outcomes}, process).play(7)


@pytest.mark.parametrize(("weight", "unit"), [(3, 1), (1, 1), (0.25, 1000)])
def test_the_compromise_comes_first_and_the_runs_gather_near_it(lab, weight, unit):
    """On a straight front the weighted shortfalls are equal at a = weight / (weight + 1)."""
    campaign, expected = weighted(lab, weight, unit).campaign, weight / (weight + 1)
    best = campaign.best(model=True)
    assert best.a[0] == pytest.approx(expected, abs=0.05)
    assert np.ptp(best.a) > 0.8
    assert np.ptp(campaign.best().a) > 0.6
    assert ((campaign.runs().a[12:] - expected).abs() < 0.1).mean() > 0.5
    assert campaign.confirm(1).a.item() == best.a[0]
