"""Cells such as <0.05, and what is possible."""

import pytest

from nextrun import NextrunError

PPM = 'y = { goal = "min", unit = "ppm", detection_limit = 0.02 }'


def bounds(campaign, name="y"):
    runs = campaign.runs()
    return list(zip(runs[f"{name}_bound"], runs[name], strict=True))


def test_each_spelling_is_a_bound_and_the_table_goes_in_again(lab, sheet, cli):
    campaign = lab(PPM)
    campaign.record(sheet("x;y\n1;<0,05\n2;≥ 9 ppm\n3;n.d.\n4;ND\n5;< LOD\n6;1,234\n7;<=1,234\n"))
    undetected = [("<", 0.02)] * 3
    assert bounds(campaign) == [("<", 0.05), (">", 9), *undetected, ("", 1.234), ("<", 1.234)]
    assert campaign.surrogates().runs.readings["y"].side.tolist() == [-1, 1, -1, -1, -1, 0, -1]
    assert campaign.record(campaign.runs()).unchanged == 7
    for name in ("all.csv", "all.xlsx"):
        cli("runs", "lab.toml", "--out", name)
        assert campaign.record(name).unchanged == 7
    assert "<0.05" in cli("runs", "lab.toml").out
    assert "<0.02" in cli("best", "lab.toml").out


def test_a_bound_is_corrected_and_erased_like_any_value(lab):
    campaign = lab(PPM)
    campaign.record([{"x": 1, "y": "<0.05"}])
    with pytest.raises(NextrunError, match=r"run 1 has <0\.05"):
        campaign.record([{"run": 1, "y": 0.05}])
    campaign.record([{"run": 1, "y": "<0.04"}], seen=campaign.runs())
    campaign.erase(1, "y")
    changes = campaign.history().query("column == 'y'")
    assert changes[["old", "new"]].to_numpy().tolist() == [["<0.05", "<0.04"], ["<0.04", None]]
    assert "y_bound" not in campaign.runs()


def test_a_change_of_unit_converts_a_bound_and_a_negative_factor_turns_it(lab):
    lab('y = { goal = "min", unit = "g" }').record([{"x": 1, "y": "<2"}])
    campaign = lab('y = { goal = "min", unit = "mg", convert = { g = -1000 } }')
    campaign.record([{"x": 2, "y": ">3 g"}])
    assert bounds(campaign) == [(">", -2000), ("<", -3000)]


def test_a_cells_line_wins_and_a_missing_detection_limit_is_asked_for(lab):
    campaign = lab('y = { goal = "max" }\n[sheet]\ncells = { "≥90" = 95, "<LOQ" = "<3" }')
    campaign.record([{"x": 1, "y": "≥90"}, {"x": 2, "y": "<LOQ"}])
    assert bounds(campaign) == [("", 95), ("<", 3)]
    with pytest.raises(NextrunError, match="detection_limit"):
        campaign.record([{"x": 1, "y": "n.d."}])
    with pytest.raises(NextrunError, match="not a number"):
        campaign.record([{"x": "<1", "y": 1}])


def test_bounds_that_were_only_kept_count_once_the_outcome_is_listed(lab, sheet):
    old = sheet("x,y,z\n1,1,<0.5\n2,2,n.d.\n")
    lab('y = { goal = "max" }').record(old)
    campaign = lab('y = { goal = "max" }\nz = { max = 1, detection_limit = 0.1 }')
    assert bounds(campaign, "z") == [("<", 0.5), ("<", 0.1)]
    assert campaign.record(old).unchanged == 2


def test_a_column_that_is_named_like_a_bound_stays_the_labs(lab):
    campaign = lab('y = { goal = "max" }\ny_bound = {}')
    campaign.record([{"x": 1, "y": "<2", "y_bound": 7}])
    assert campaign.runs()[["y", "y_bound"]].to_numpy().tolist() == [["<2", 7]]
    assert campaign.record(campaign.runs()).unchanged == 1


def test_a_reading_beyond_the_possible_is_kept_and_named(lab):
    campaign = lab('y = { goal = "max", possible = [0, 100] }\nz = { possible = [0, inf] }')
    said = str(campaign.record([{"x": x, "y": y} for x, y in enumerate([40, 60, 80, 101])]))
    assert "y is beyond what is possible, 0 to 100, in run 4" in said
    assert campaign.runs().y.max() == 101
    assert campaign.predict([{"x": 10}]).y_predicted[0] <= 100
    with pytest.raises(NextrunError, match="can only be 0 to 100"):
        campaign.record([{"x": 1, "y": 850}])


def test_a_csv_sheet_that_was_out_when_a_unit_changed_is_not_misread(lab, cli, tmp_path):
    lab('y = { goal = "max", unit = "g" }')
    cli("suggest", "lab.toml", "--out", "old.csv")
    campaign = lab('y = { goal = "max", unit = "mg", convert = { g = 1000 } }')
    cli("pending", "lab.toml", "--out", "new.csv")
    for path in (tmp_path / "old.csv", tmp_path / "new.csv"):
        path.write_text(path.read_text().replace(",,,,", ",2.5,,,"))
    assert campaign.record("new.csv", dry_run=True).rows[0]["y"] == 2.5
    with pytest.raises(NextrunError, match="may be in g, not mg"):
        campaign.record("old.csv")
    path = tmp_path / "old.csv"
    path.write_text(path.read_text().replace(",y,", ",y (g),"))
    campaign.record(path)
    assert campaign.runs().y[0] == 2500


def test_the_labs_own_prediction_is_kept(lab, sheet):
    campaign = lab('y = { goal = "max" }')
    campaign.record(sheet("x,y,y_predicted\n1,2,3\n"))
    assert campaign.runs().filter(like="y_predicted").to_numpy().tolist() == [[3]]
