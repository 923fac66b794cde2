"""Editing the campaign file keeps every run, and never changes what a stored value means."""

import pandas as pd
import pytest

from nextrun import Campaign, NextrunError
from nextrun.loader import parse_spec
from nextrun.sheets import write_table

PARAMETERS = {"time": 'range = [0, 10], unit = "min"', "solvent": 'values = ["THF", "DMF"]'}
OUTCOMES = {"y": 'goal = "max"', "colour": ""}


class Lab:
    """A campaign whose file is edited while it is open."""

    def __init__(self, folder):
        self.path = folder / "lab.toml"
        self.edit()
        self.campaign = Campaign(self.path)

    def edit(self, parameters=None, outcomes=None, top=""):
        """The first file with these lines changed. None removes a line."""
        lines = [top]
        for section, first, edits in (
            ("parameters", PARAMETERS, parameters),
            ("outcomes", OUTCOMES, outcomes),
        ):
            columns = first | (edits or {})
            lines += [f"[{section}]", *(f"{k} = {{ {v} }}" for k, v in columns.items() if v is not None)]
        self.path.write_text("\n".join(lines), encoding="utf-8")

    def column(self, name):
        runs = self.campaign.runs()
        with Campaign(self.path) as reopened:
            pd.testing.assert_frame_equal(reopened.runs(), runs)
        return [None if pd.isna(value) else value for value in runs[name]]

    def record(self, **row):
        self.campaign.record([row])

    def refuses(self, message):
        before = self.campaign.database.read_bytes()
        for verb in (self.campaign.runs, self.campaign.suggest, lambda: self.campaign.cancel(1)):
            with pytest.raises(NextrunError, match=message):
                verb()
        assert self.campaign.database.read_bytes() == before


@pytest.fixture
def lab(tmp_path):
    lab = Lab(tmp_path)
    lab.campaign.record(
        [
            {"time": 0.7, "solvent": "THF", "y": 1, "colour": 3, "Purity": 98},
            {"time": 9, "solvent": "DMF", "y": 2, "Purity": "cloudy"},
        ]
    )
    return lab


def test_runs_outside_todays_space_are_kept_and_inform_the_model(lab):
    lab.edit(
        {"time": 'range = [2, 4], unit = "min"', "solvent": 'values = ["DMF", "MeOH"]'},
        {"y": 'goal = "min", max = 5', "new": "max = 1"},
        top='rules = ["time >= 3"]',
    )
    suggested = lab.campaign.suggest(2)
    assert suggested["time"].between(3, 4).all() and suggested["solvent"].isin(["DMF", "MeOH"]).all()
    assert lab.column("solvent")[:2] == ["THF", "DMF"]
    assert lab.campaign.surrogates().runs.done.sum() == 2
    assert not lab.campaign.record(lab.campaign.runs()).changed


def test_an_added_parameter_asks_what_earlier_runs_had(lab):
    lab.edit({"speed": "range = [100, 900]"})
    lab.refuses("speed is new: 2 stored runs have no value for it.*earlier =")
    lab.edit({"speed": "range = [100, 900], earlier = 30"})
    lab.record(time=1, solvent="THF", speed=500, y=3)
    assert lab.column("speed") == [30, 30, 500]
    lab.edit({"speed": "range = [100, 900], earlier = 300"})
    lab.campaign.cancel(3)
    lab.edit({"speed": "range = [100, 900]"})
    assert lab.column("speed") == [300, 300, 500]


def test_an_old_earlier_does_not_fill_a_later_gap(lab):
    lab.edit({"speed": "range = [100, 900], earlier = 300"})
    lab.campaign.cancel(1)
    lab.edit()
    lab.record(time=1, solvent="THF", y=3)
    lab.edit({"speed": "range = [100, 900]"})
    lab.refuses("no value for it")


def test_an_extra_column_becomes_the_outcome_of_its_name(lab):
    lab.edit(outcomes={"purity": "min = 95"})
    assert lab.column("purity") == [98, None]
    assert lab.column("Purity (earlier)") == [None, "cloudy"]
    assert not lab.campaign.record(lab.campaign.runs()).changed


def test_removed_columns_keep_their_data_and_can_come_back(lab):
    lab.edit({"solvent": None}, {"colour": None})
    lab.record(time=5, y=3)
    assert (lab.column("solvent"), lab.column("colour")) == (["THF", "DMF", None], [3, None, None])
    assert not lab.campaign.record(lab.campaign.runs()).changed
    lab.edit()
    lab.refuses("1 stored run has no value")
    lab.edit({"solvent": 'values = ["THF", "DMF"], earlier = "DMF"'})
    assert lab.column("solvent") == ["THF", "DMF", "DMF"]
    assert lab.campaign.surrogates().runs.readings["colour"].value[0] == 3


def test_was_keeps_the_data_and_may_be_taken_out_again(lab):
    renamed = {"time": None, "duration": 'range = [0, 10], unit = "min"'}
    lab.edit(
        {**renamed, "duration": renamed["duration"] + ', was = "time"'},
        {"y": None, "w": 'goal = "max", was = "y"'},
    )
    lab.record(duration=5, solvent="THF", w=3)
    lab.edit(renamed, {"y": None, "w": 'goal = "max"'})
    assert (lab.column("duration"), lab.column("w")) == ([0.7, 9, 5], [1, 2, 3])
    lab.edit()
    assert lab.column("y") == [1, 2, 3]


def test_a_bare_rename_is_caught(lab):
    lab.edit({"time": None, "duration": "range = [0, 10]"})
    lab.refuses('add was = "time"')
    for typed in ("", ', was = "typo"'):
        lab.edit(outcomes={"y": None, "w": 'goal = "max"' + typed})
        lab.refuses('add was = "y"')
    lab.edit(outcomes={"y": None, "w": 'goal = "max", was = []'})
    assert (lab.column("w"), lab.column("y")) == ([None, None], [1, 2])


def test_a_name_can_be_reused_or_swapped(lab):
    lab.edit(outcomes={"crude": 'was = "y"'})
    lab.record(time=5, solvent="THF", y=30, crude=3)
    lab.edit(outcomes={"crude": 'was = "y"'}, top="seed = 1")
    assert (lab.column("crude"), lab.column("y")) == ([1, 2, 3], [None, None, 30])
    for top in ("", "seed = 1"):
        lab.edit(outcomes={"crude": "", "y": 'goal = "max", was = "colour"', "colour": 'was = "y"'}, top=top)
        lab.campaign.suggest(1)
        assert (lab.column("y")[:3], lab.column("colour")[:3]) == ([3, None, None], [None, None, 30])


def test_a_late_was_joins_the_old_data_to_the_new(lab):
    lab.edit(outcomes={"y": None, "w": 'goal = "max", was = []'})
    lab.record(time=5, solvent="THF", w=3)
    lab.edit(outcomes={"y": None, "w": 'goal = "max", was = "y"'})
    assert lab.column("w") == [1, 2, 3]


def test_a_changed_unit_needs_a_conversion_and_a_wrong_one_can_be_mended(lab):
    seconds = 'range = [0, 600], unit = "s"'
    lab.edit({"time": seconds})
    lab.refuses("earlier runs are in min.*convert")
    lab.edit({"time": seconds + ", convert = { min = 6 }"})
    lab.record(time=36, solvent="THF", y=3)
    lab.edit({"time": seconds + ", convert = { min = 60 }"})
    lab.campaign.cancel(1)
    lab.edit({"time": seconds})
    assert lab.column("time") == [42, 540, 36]
    lab.edit({"time": 'range = [0, 1e6], unit = "ms", convert = { s = 1000 }'})
    assert lab.column("time") == [42_000, 540_000, 36_000]
    lab.edit()
    assert lab.column("time") == [0.7, 9, 0.6]


@pytest.mark.parametrize("first", [0.7, None], ids=["runs in min", "no runs in min"])
@pytest.mark.parametrize("stale", ["min = 60", "min = 60, s = 1000"])
def test_a_factor_left_in_from_the_last_change_of_unit_is_refused(lab, stale, first):
    name = "time" if first else "wait"
    lab.edit({name: 'range = [0, 600], unit = "s", earlier = 1, convert = { min = 60 }'})
    lab.record(**{"time": 1, "solvent": "THF", "y": 3, name: 120})
    lab.edit({name: f'range = [0, 1e6], unit = "ms", convert = {{ {stale} }}'})
    lab.refuses("1 min 60 ms, but the campaign has stored that 1 min is 60 s")
    for right in ("s = 1000", "min = 60000", "min = 60000, s = 1000"):
        lab.edit({name: f'range = [0, 1e6], unit = "ms", earlier = 1000, convert = {{ {right} }}'})
        assert lab.column(name)[::2] == [42_000 if first else 1000, 120_000]


def test_factors_that_agree_but_for_rounding_are_taken(lab):
    lab.edit({"time": 'range = [0, 600], unit = "s", convert = { min = 60 }'})
    lab.record(time=3600, solvent="THF", y=3)
    lab.edit({"time": 'range = [0, 9], unit = "h", convert = { min = 0.0167, s = 0.000278 }'})
    assert lab.column("time")[2] == pytest.approx(1, rel=0.01)


@pytest.fixture
def kept(tmp_path):
    """A campaign whose two runs have extra columns with units in their headers."""
    lab = Lab(tmp_path)
    (tmp_path / "old.csv").write_text(
        "time,solvent,y,Temp (°C),Impurity (%),Mass (g),Mass (lb),Purity (crude)\n"
        "1,THF,5,60,0.2,1,7,80\n2,DMF,6,80,4%,,8,90\n",
        encoding="utf-8",
    )
    lab.campaign.record(tmp_path / "old.csv")
    return lab


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ('unit = "°C"', [60, 80]),
        ('unit = "degC", earlier = 80', [60, 80]),
        ("step = 1", [60, 80]),
        ('unit = "K", convert = { "°C" = [1, 273] }', [333, 353]),
    ],
)
def test_a_column_with_a_unit_in_its_header_takes_its_stored_values(kept, tmp_path, keys, expected):
    kept.edit({"Temp": f"range = [0, 400], {keys}"}, {"Impurity": 'max = 1, unit = "%"'})
    assert kept.campaign.record(tmp_path / "old.csv").unchanged == 2
    kept.campaign.cancel(1)
    assert (kept.column("Temp"), kept.column("Impurity")) == (expected, [0.2, 4])
    assert not {"Temp (°C)", "Impurity (%)"} & set(kept.campaign.runs())


def test_a_stored_column_in_another_unit_or_of_another_thing_is_not_taken(kept):
    kept.edit({"Temp": 'range = [0, 400], unit = "K", earlier = 300'})
    kept.refuses("earlier runs are in °C.*convert.*extras")
    kept.edit({"Temp": 'range = [0, 400], unit = "K", earlier = 300'}, top='sheet.extras = ["Temp (°C)"]')
    assert kept.column("Temp") == [300, 300]
    kept.edit(outcomes={"Mass": "min = 1"})
    kept.refuses("Mass in g and lb")
    kept.edit(outcomes={"Mass": 'unit = "g"', "Purity": "min = 1"})
    assert (kept.column("Mass"), kept.column("Purity")) == ([1, None], [None, None])
    kept.campaign.cancel(1)
    kept.edit(outcomes={"Mass": 'unit = "g"', "Purity": 'min = 1, columns = ["Purity (crude)"]'})
    assert kept.column("Purity") == [80, 90]


def test_a_unit_may_be_stated_respelt_or_left_out_but_not_slipped_past(lab):
    for unit in (', unit = "degC"', ', unit = "°C"', ""):
        lab.edit(outcomes={"y": 'goal = "max"' + unit})
        lab.campaign.suggest(1)
        assert lab.column("y")[:2] == [1, 2]
    lab.edit(outcomes={"y": 'goal = "max", unit = "K"'})
    lab.refuses("earlier runs are in degC")
    lab.edit(outcomes={"y": 'goal = "max", unit = "K", convert = { "°C" = [1, 273.15] }'})
    assert lab.column("y")[:2] == [274.15, 275.15]


def test_values_with_no_unit_can_be_converted(lab):
    lab.edit(outcomes={"y": 'goal = "max", unit = "%", convert = { "" = 100 }'})
    lab.record(time=5, solvent="THF", y=50)
    assert lab.column("y") == [100, 200, 50]


def test_a_sheet_from_before_a_change_of_unit_is_not_mixed_in(lab, tmp_path):
    sheet = lab.campaign.suggest(1).assign(y=5)
    write_table(sheet, tmp_path / "runs.csv")
    lab.edit({"time": 'range = [0, 6000], unit = "s", convert = { min = 60 }'})
    for stale in (sheet, tmp_path / "runs.csv"):
        with pytest.raises(NextrunError, match="may be in min, not s"):
            lab.campaign.record(stale)
    write_table(sheet.rename(columns={"time": "time (min)"}), tmp_path / "runs.csv")
    lab.campaign.record(tmp_path / "runs.csv")
    assert lab.column("time")[2] == pytest.approx(60 * sheet["time"][0])


def test_a_sheet_is_known_again_after_edits(lab, tmp_path):
    (tmp_path / "old.csv").write_text("time (min),solvent,y\n1,THF,5\n2,DMF,6\n")
    lab.campaign.record(tmp_path / "old.csv")
    lab.edit(
        {
            "time": 'range = [0, 600], unit = "s", convert = { min = 60 }',
            "speed": "range = [0, 9], earlier = 1",
        },
        {"y": None, "w": 'goal = "max", was = "y"'},
    )
    assert lab.campaign.record(tmp_path / "old.csv").unchanged == 2


def test_levels_are_renamed_once_and_a_wrong_name_can_be_mended(lab):
    lab.edit({"solvent": 'values = ["MeTHF", "Me-THF", "dmf"], renamed = { THF = "MeTHF" }'})
    lab.record(time=5, solvent="MeTHF", y=3)
    assert lab.column("solvent") == ["MeTHF", "dmf", "MeTHF"]
    lab.edit({"solvent": 'values = ["MeTHF", "Me-THF", "dmf"], renamed = { THF = "Me-THF" }'})
    lab.campaign.cancel(3)
    lab.edit({"solvent": 'values = ["THF", "Me-THF", "dmf"]'})
    lab.record(time=5, solvent="THF", y=3)
    assert lab.column("solvent") == ["Me-THF", "dmf", "MeTHF", "THF"]


def test_a_category_can_become_a_number_and_a_number_a_category(lab):
    lab.edit({"solvent": "range = [0, 50]"})
    lab.refuses("earlier runs have 'THF'.*renamed")
    lab.edit(
        {
            "solvent": "range = [0, 50], renamed = { THF = 7.5, DMF = 37 }",
            "time": 'values = ["9", "short"], renamed = { "0.7" = "short" }',
        }
    )
    lab.record(time="short", solvent=20, y=3)
    assert (lab.column("solvent"), lab.column("time")) == ([7.5, 37, 20], ["short", "9", "short"])


def test_an_outcome_can_become_a_parameter_or_a_formula(lab):
    lab.edit(
        {"colour": "range = [0, 9], context = true, earlier = 1"},
        {"colour": None, "y": 'goal = "max", formula = "2 * time"'},
    )
    assert (lab.column("colour"), lab.column("y"), lab.column("y (earlier)")) == ([3, 1], [1.4, 18], [1, 2])


def test_check_tries_an_edit_without_making_it(lab, tmp_path):
    edited = parse_spec(lab.path.read_text().replace('"min"', '"h"'), tmp_path)
    with pytest.raises(NextrunError) as caught:
        lab.campaign.check(edited)
    assert caught.value.faults[0].field == "parameters.time.convert"
    assert lab.column("time") == [0.7, 9]
