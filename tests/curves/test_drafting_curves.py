"""Drafts from sheets that hold curves. Each draft must then read its own sheet."""

import tomllib

import numpy as np
import pandas as pd
import pytest

from nextrun import Campaign
from nextrun.drafting import Answers, Survey, draft

AT = [1, 2, 4, 8]
RNG = np.random.default_rng(0)
SETTINGS = pd.DataFrame({"Polymer (%)": RNG.integers(10, 40, 12), "Force (kN)": RNG.integers(5, 20, 12)})


def curves(at):
    rates = 30 / SETTINGS.prod(axis=1).to_numpy()[:, None]
    return (-100 * np.expm1(-rates * 8 * np.array(at) / max(at))).round(2)


def drafted(tmp_path, sheet, **answers):
    """The outcomes of the draft, and the runs once the sheet is recorded."""
    sheet.to_csv(path := tmp_path / "runs.csv", index=False)
    found = draft(Survey(path, Answers(**answers)))
    (tmp_path / "plan.toml").write_text(found.text, encoding="utf-8")
    with Campaign(tmp_path / "plan.toml") as campaign:
        campaign.record(path)
        return tomllib.loads(found.text)["outcomes"], campaign.runs()


@pytest.mark.parametrize(
    ("header", "name", "keys"),
    [
        ("Released {} h (%)", "Released", {"at_unit": "h", "unit": "%"}),
        ("Released at {}h", "Released", {"at_unit": "h"}),
        ("Strength ({} d)", "Strength", {"at_unit": "d"}),
        ("Q{}", "Q", {}),
        ("{} min", "curve", {"at_unit": "min"}),
    ],
)
def test_a_wide_sheet_gives_one_curve_and_a_goal_on_its_last_point(tmp_path, header, name, keys):
    outcomes, runs = drafted(
        tmp_path, SETTINGS.join(pd.DataFrame(curves(AT), columns=map(header.format, AT)))
    )
    curve, goal = outcomes.values()
    assert curve.items() >= ({"at": AT} | keys).items()
    assert (goal["formula"], goal["goal"]) == (f"{name}_8", "max")
    assert np.array_equal(runs[[f"{name}_{place}" for place in AT]], curves(AT))


def test_a_spectrum_is_one_line_and_a_named_point_gets_the_goal(tmp_path):
    at = list(range(400, 701))
    sheet = SETTINGS.join(pd.DataFrame(curves(at), columns=at))
    outcomes, runs = drafted(tmp_path, sheet, roles=[("450", "minimize")])
    assert outcomes == {
        "curve": {"at": {"from": 400, "to": 700, "step": 1}, "columns": "{}"},
        "lowest curve at 450": {"formula": "curve_450", "goal": "min"},
    }
    assert runs["lowest curve at 450"].tolist() == sheet[450].tolist()


@pytest.mark.parametrize("vessels", [1, 2])
def test_a_long_export_gives_a_curve_with_its_replicates(tmp_path, vessels):
    rows = [
        {"Sample": f"S{i}", **SETTINGS.iloc[i], "Test": "Dissolved", "Time": t, "Result": y + k, "Unit": "%"}
        for i, curve in enumerate(curves(AT))
        for t, y in zip(AT, curve, strict=True)
        for k in range(vessels)
    ]
    outcomes, runs = drafted(tmp_path, pd.DataFrame(rows))
    assert outcomes["Dissolved"]["at"] == AT
    assert runs["Dissolved_4"].tolist() == pytest.approx(curves(AT)[:, 2] + (vessels - 1) / 2)


@pytest.mark.parametrize("header", ["x{}", "Temperature at {} h", "Additive {}0"])
def test_numbered_settings_are_no_curve(tmp_path, header):
    sheet = pd.DataFrame(RNG.integers(20, 90, (12, 3)), columns=map(header.format, (1, 2, 3)))
    outcomes, _ = drafted(tmp_path, sheet.assign(Yield=curves(AT)[:, 0]))
    assert list(outcomes) == ["Yield"]
