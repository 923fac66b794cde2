"""Curves in the campaign file, in sheets and from Python."""

import numpy as np
import pandas as pd
import pytest

from nextrun import Campaign, NextrunError

AT, WANTED = [1, 2, 4, 8], [18, 41, 73, 95]
POINTS = [f"released_{place}" for place in AT]


def campaign(tmp_path=None, sheet=None, more=None, **keys):
    outcomes = {"released": {"at": AT, "goal": WANTED, "unit": "%"} | keys, **(more or {})}
    plan = {"parameters": {"x": {"range": [0, 10]}}, "outcomes": outcomes, "sheet": sheet}
    return Campaign(plan, storage=tmp_path / "runs.db" if tmp_path else ":memory:")


def saved(tmp_path, text, name="runs.csv"):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return tmp_path / name


@pytest.mark.parametrize(
    "given",
    [
        [{"x": 1, **dict(zip(POINTS, [20, 43, 71, 93], strict=True))}],
        {"x": 1, "released": np.array([20, 43, 71, 93])},
        [{"x": 1, "released": {8: 93, 4: 71, 2: 43, 1.0: 20}}],
        [{"x": 1, "released": pd.Series([93, 71, 43, 20], AT[::-1])}],
        pd.DataFrame({"x": [1], "released": [[20, 43, 71, 93]]}),
        {"x": [1], "released": np.array([[20, 43, 71, 93]])},
        pd.DataFrame({"x": [1], "released": ["20; 43; 71; 93"]}),
    ],
)
def test_a_curve_from_python_gives_its_points_and_its_distance(given):
    (lab := campaign()).record(given)
    assert lab.runs().loc[0, ["released", *POINTS]].tolist() == [2, 20, 43, 71, 93]


@pytest.mark.parametrize(
    ("header", "keys"),
    [
        ("Released {} (%)", {}),
        ("released at {} h", {}),
        ("Released ({} h)", {"at_unit": "h"}),
        ("{}.0", {}),
        ("{}h", {"at_unit": "h"}),
        ("Dissolved_{}h [%]", {"columns": "Dissolved"}),
        ("Q{} mean", {"columns": "Q{} mean"}),
        ("v{}", {"columns": ["v1", "v2", "v4", "v8"]}),
    ],
)
def test_a_wide_sheet_is_read_in_the_labs_headers(tmp_path, header, keys):
    headers = ",".join(header.format(place) for place in AT)
    (lab := campaign(**keys)).record(saved(tmp_path, f"x,{headers}\n1,20,43,71,93\n2,1,2,3,4\n"))
    assert lab.runs().loc[0, POINTS].tolist() == [20, 43, 71, 93]


def test_places_in_another_unit_are_not_taken_for_ours(tmp_path):
    with pytest.raises(NextrunError, match="released 1 min"):
        campaign(at_unit="h").record(saved(tmp_path, "x,released 1 min,released 2 min\n1,20,43\n"))


def test_a_long_sheet_is_read_under_the_labs_name_for_the_curve(tmp_path):
    sheet = {"id": "Sample", "long": {"name": "Test", "value": "Result", "at": "Hours"}}
    rows = "".join(f"A,1,Dissolved,{place},{value}\n" for place, value in zip(AT, WANTED, strict=True))
    lab = campaign(sheet=sheet, columns="Dissolved")
    lab.record(saved(tmp_path, "Sample,x,Test,Hours,Result\n" + rows))
    assert lab.runs().loc[0, "released"] == 0


def test_a_run_with_only_its_first_point_is_not_best():
    lab = campaign(at=[1, 2, 3, 4, 5], goal=10)
    curves = [[10, None, None, None, None], [12, 12, None, 12, 12], [13] * 5]
    lab.record([{"x": x, "released": curve} for x, curve in enumerate(curves)])
    assert lab.runs()["released_bound"].tolist() == [">", "", ""]
    assert lab.best()[["run", "released"]].to_numpy().tolist() == [[2, 2]]


@pytest.mark.parametrize("count", [3, 40])
def test_a_band_is_met_only_where_every_point_is_known_to_be_inside(count):
    lab = campaign(at=range(count), goal=None, min=[np.nan, *[10] * (count - 1)], max=20)
    rest = [15] * (count - 2)
    curves = [[0, 15, *rest], [15, 9, *rest], [15, None, *rest], [21, 15, *rest]]
    lab.record([{"x": x, "released": curve} for x, curve in enumerate(curves)])
    assert lab.best()["run"].tolist() == [1]


def test_places_and_the_wanted_curve_come_from_steps_or_a_sheet(tmp_path):
    path = saved(tmp_path, "time (h);wanted (%)\n0;0\n0,3;3\n0,1;2,5\n", "wanted.csv")
    stepped = campaign(at={"from": 0, "to": 0.3, "step": 0.1}, goal=path).spec.curves["released"]
    assert stepped.points == ("released_0", "released_0.1", "released_0.2", "released_0.3")
    assert stepped.wanted == pytest.approx([0, 2.5, 2.75, 3])
    assert campaign(at=path, goal=path).spec.curves["released"].at.tolist() == [0, 0.1, 0.3]
    with pytest.raises(NextrunError, match=r"goes from 0 to 0\.3"):
        campaign(goal=path)
    with pytest.raises(NextrunError, match="it is in h, and the campaign has min"):
        campaign(at=path, goal=path, at_unit="min")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"at": [2, 1, 4, 8]}, r"released\.at: .* rising"),
        ({"at": {"from": 0, "to": 1e9, "step": 1}}, "more than the limit"),
        ({"goal": [1, 2]}, "2 numbers, and there are 4 places"),
        ({"goal": "max"}, "formula released_8"),
        ({"max": 90}, "At 8: The target, 95"),
        ({"values": [1, 2]}, "not grades"),
        ({"columns": [f"Q{place}" for place in AT[::-1]]}, "in the order of `at`"),
        ({"at_unit": "h", "columns": [*(f"Q {p} h" for p in AT[1:]), "Q 60 min"]}, "in the order of `at`"),
        ({"more": {"released_4": {}}}, "also a column of a curve"),
        ({"goal": None, "more": {"y": {"formula": "2 * released", "goal": "max"}}}, "Name its points"),
        ({"at": range(40), "goal": 1, "more": {"y": {"formula": "2 * released"}}}, "not all of it"),
    ],
)
def test_mistakes_name_their_cause(keys, message):
    with pytest.raises(NextrunError, match=message):
        campaign(**keys)


def test_a_list_of_another_length_is_refused():
    with pytest.raises(NextrunError, match="4 places, and 3 values"):
        campaign().record([{"x": 1, "released": [1, 2, 3]}])


def test_readings_outlive_edits_of_the_curve(tmp_path):
    campaign(tmp_path).record([{"x": 1, "released": [20, 43, 71, 93]}])
    (moved := campaign(tmp_path, at=[1, 2, 4, 12])).record([{"x": 2, "released": [1, 2, 3, 4]}])
    assert moved.runs().loc[0, ["released_4", "released_8"]].tolist() == [71, 93]
    with pytest.raises(NextrunError, match="The unit of released is now") as refusal:
        campaign(tmp_path, unit="mg").runs()
    assert [fault.field for fault in refusal.value.faults] == ["outcomes.released.convert"]
    with pytest.raises(NextrunError, match="as they were: goal"):
        campaign(tmp_path, unit="mg", convert={"%": 2}).runs()

    def renamed(**keys):
        outcomes = {"free": {"at": AT, "goal": WANTED, "unit": "%"} | keys}
        plan = {"parameters": {"x": {"range": [0, 10]}}, "outcomes": outcomes}
        return Campaign(plan, storage=tmp_path / "runs.db").runs()

    with pytest.raises(NextrunError, match='add was = "released" to'):
        renamed()
    assert renamed(was="released").loc[0, "free"] == 2


def test_a_sheet_with_a_row_for_each_place_is_read_once_its_keys_are_given(tmp_path):
    rows = "".join(f"M1,1,{place},{value}\n" for place, value in zip(AT, WANTED, strict=True))
    path = saved(tmp_path, "Mix,x,Time,Released (%)\n" + rows + "M2,2,1,30\n")
    with pytest.raises(NextrunError, match=r'id = "Mix"\n  long = \{ value = "Released \(%\)", at = "Time"'):
        campaign().record(path)
    lab = campaign(sheet={"id": "Mix", "long": {"value": "Released (%)", "at": "Time"}})
    lab.record(path)
    assert lab.runs()[["x", *POINTS]].fillna(0).to_numpy().tolist() == [[1, *WANTED], [2, 30, 0, 0, 0]]
    with pytest.raises(NextrunError, match="It needs name"):
        campaign(sheet={"id": "Mix", "long": {"value": "Released (%)"}})


def test_a_place_that_the_curve_lacks_is_kept_and_named(tmp_path):
    lab = campaign(sheet={"id": "Mix", "long": {"name": "Test", "value": "Result", "at": "h"}})
    receipt = lab.record(saved(tmp_path, "Mix,x,Test,h,Result\nM1,1,released,1,20\nM1,1,released,3,55\n"))
    assert "released_3" in " ".join(receipt.notes)
    assert lab.runs().loc[0, ["released_1", "released_3"]].tolist() == [20, 55]


def test_replicate_curves_are_averaged_and_a_curve_is_erased_by_its_name():
    lab = campaign(replicates=["A", "B"], more={"mass": {}})
    lab.record({"x": 1, "A": [10, 40, 70, 90], "B": [20, 42, 72, 92], "mass": 3})
    assert lab.runs().loc[0, POINTS].tolist() == [15, 41, 71, 91]
    lab.erase(1, "released")
    assert lab.runs().loc[0, POINTS].isna().all()


def test_the_terminal_takes_a_long_curve_as_one_word_and_shows_its_ends(cli, tmp_path):
    plan = "parameters.x.range = [0, 10]\noutcomes.y = { at = { from = 1, to = 20, step = 1 }, goal = 1 }"
    file = saved(tmp_path, plan, "plan.toml")
    assert "y=...;..." in cli("suggest", file).err
    cli("record", file, "--run", 1, "y=" + ";".join(["", *map(str, range(2, 21))]))
    assert "y_20" in (table := cli("runs", file).out)
    assert "y_19" not in table
    assert ",2,3,4," in cli("runs", file, "--format", "csv").out


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"released": "10,20,40,80"}, "Put semicolons between"),
        ({"released": 55}, "read as one value"),
        ({"x": [1, 2, 3, 4], "released": WANTED}, "read as one value"),
        ({"released": {"1 h": 10}}, "'1 h' is not a place"),
    ],
)
@pytest.mark.parametrize("goal", [WANTED, None])
def test_what_is_no_whole_curve_is_refused_and_not_lost(given, message, goal):
    with pytest.raises(NextrunError, match=message):
        campaign(goal=goal, more={"mass": {"goal": "max"}}).record({"x": 1, "mass": 3} | given)


def test_a_table_of_runs_is_taken_back_with_its_distances():
    (lab := campaign()).record({"x": 1, "released": [20, 43, 71, 93]})
    assert lab.record(lab.runs()).unchanged == 1


def test_places_that_were_calculated_have_plain_names():
    lab = campaign(at=(at := np.arange(4) * 0.1))
    lab.record({"x": 1, "released": pd.Series(WANTED, at)})
    assert lab.runs().loc[0, "released_0.3"] == 95


@pytest.mark.parametrize(
    ("heading", "message"),
    [
        ("Swelling (mm)", 'give released columns = \\["Swelling"'),
        ("Released (mg)", "give released the factor from mg"),
        ("Time (min)", "the place is in min"),
        ("Released (%)", None),
        ("Time (h)", None),
        ("Results", None),
    ],
)
def test_the_heading_above_bare_places_counts(tmp_path, heading, message):
    lab, path = campaign(at_unit="h"), saved(tmp_path, f",{heading},,,\nx,1,2,4,8\n1,20,43,71,93\n")
    if message:
        with pytest.raises(NextrunError, match=message):
            lab.record(path)
    else:
        lab.record(path)
        assert lab.runs().loc[0, "released"] == 2


@pytest.mark.parametrize("value", ["Released", "Result"])
def test_a_sheet_of_one_curve_may_head_its_values_in_any_way(tmp_path, value):
    lab = campaign(sheet={"id": "Mix", "long": {"value": value, "at": "Time"}})
    lab.record(saved(tmp_path, f"Mix,x,Time,{value}\nA,1,1,20\nA,1,2,43\n"))
    assert lab.runs().loc[0, POINTS[:2]].tolist() == [20, 43]


@pytest.mark.parametrize(
    ("header", "first", "second", "message"),
    [
        ("Test", "Released", "4,Swelling", 'add name = "Test"'),
        ("Units", "%", "4,mm", "the unit is mm"),
        ("Time unit", "h", "4,min", "the place is in min"),
        ("Analyst", "AB", ",AB", "with no place"),
    ],
)
def test_a_row_of_another_kind_is_no_point_of_the_curve(tmp_path, header, first, second, message):
    lab = campaign(sheet={"id": "Mix", "long": {"value": "Released", "at": "Time"}}, at_unit="h")
    with pytest.raises(NextrunError, match=message):
        lab.record(saved(tmp_path, f"Mix,x,Time,{header},Released\nA,1,1,{first},20\nA,1,{second},3\n"))


def test_the_remedy_for_a_header_is_one_that_the_campaign_file_takes(tmp_path):
    path = saved(tmp_path, "x,Relesed 1,Relesed 2\n1,20,43\n")
    with pytest.raises(NextrunError, match=r'give released columns = \["Relesed \{\}"\]'):
        campaign().record(path)
    assert campaign(columns=["Relesed {}"]).record(path).added == (1,)


def test_readings_keep_the_unit_of_their_places(tmp_path):
    campaign(tmp_path, at_unit="weeks").record({"x": 1, "released": WANTED})
    with pytest.raises(NextrunError, match="now in d, but its results were recorded at places in weeks"):
        campaign(tmp_path, at=[7, 14, 28, 56], at_unit="d").runs()
    campaign(tmp_path).suggest()
    assert campaign(tmp_path, at_unit="d").runs().loc[0, "released"] == 0


def test_a_related_curve_with_places_in_another_unit_is_not_followed(tmp_path):
    plan = 'parameters.x.range = [0, 10]\noutcomes.y = {{ at = [1, 2], at_unit = "{}", goal = 1 }}\n'
    with Campaign(saved(tmp_path, plan.format("d"), "days.toml")) as days:
        days.record([{"x": x, "y": [x, 2 * x]} for x in range(6)])
    text = plan.format("h") + 'related.days = "days.toml"'
    with pytest.raises(NextrunError, match="are in d, and yours are in h"):
        Campaign(saved(tmp_path, text, "hours.toml")).suggest()
