"""No column holds two units, and no number in the file is left in an old one."""

import sqlite3
from contextlib import closing

import pytest

from nextrun import Campaign, NextrunError
from tests.editing.test_editing import Lab

HOURS = 'unit = "h", convert = { min = "1/60" }'
BARE = {"time": "range = [1, 120]"}


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


def record(lab, **row):
    return lab.campaign.record([{"solvent": "THF", "y": 1} | row])


@pytest.mark.parametrize("factor", ['"1/60"', "0.0166666666667"])
def test_a_run_at_its_limit_stays_within_it(lab, factor):
    lab.edit(outcomes={"wait": 'max = 30, unit = "min"'})
    record(lab, time=1, wait=30, y=9)
    record(lab, time=2, wait=10)
    lab.edit(outcomes={"wait": f'max = 0.5, unit = "h", convert = {{ min = {factor} }}'})
    record(lab, time=3, **{"wait (min)": 10})
    assert lab.column("wait") == [0.5, 1 / 6, 1 / 6]
    assert lab.campaign.best()["y"].tolist() == [9]


@pytest.mark.parametrize("factor", ['"1/0"', '"0/1"', '"a/b"', '"60"', '["1/60", "x"]'])
def test_a_factor_that_is_no_fraction_is_refused(lab, factor):
    lab.edit({"time": f'range = [0, 1], unit = "h", convert = {{ min = {factor} }}'})
    with pytest.raises(NextrunError, match=r"time.convert: It must be a factor"):
        lab.campaign.runs()


@pytest.mark.parametrize(
    ("before", "after", "offered"),
    [
        ("range = [6, 120]", "range = [6, 120]", r"range = \[0.1, 2\]"),
        ("values = [30, 60]", "values = [30, 60]", r"values = \[0.5, 1\]"),
        ("range = [6, 120], earlier = 30", "range = [0, 2], earlier = 30", "earlier = 0.5"),
        ("range = [6, 120], max_change = 6", "range = [0, 2], max_change = 6", "max_change = 0.1"),
    ],
)
def test_a_number_left_in_the_old_unit_is_asked_about(lab, before, after, offered):
    lab.edit({"time": f'{before}, unit = "min"'})
    record(lab, time=30)
    lab.edit({"time": f"{after}, {HOURS}"})
    lab.refuses(f"Write them in h: {offered}. If they are right")
    lab.edit({"time": f'{after}, {HOURS}, numbers_in = "h"'})
    assert lab.column("time") == [0.5]


def test_steps_of_a_minute_are_whole_minutes_in_hours_too(lab):
    lab.edit({"time": f'range = [{1 / 60}, 2], step = {1 / 60}, unit = "h"'})
    assert set(lab.campaign.suggest(8)["time"]) <= {minutes / 60 for minutes in range(1, 121)}


def test_a_limit_is_asked_about_before_its_first_result(lab):
    lab.edit(outcomes={"wall": 'max = 150, unit = "°F"'})
    record(lab, time=1)
    lab.edit(outcomes={"wall": 'max = 150, unit = "°C"'})
    lab.refuses("max = 65.55")


def test_a_rule_is_asked_about_under_a_new_name_too(lab):
    lab.edit(top='rules = ["time <= 6"]')
    record(lab, time=3)
    renamed = {"time": None, "wait": f'range = [0, 1], was = "time", {HOURS}'}
    lab.edit(renamed, top='rules = ["wait <= 6"]')
    lab.refuses("as they were: “wait <= 6”")
    lab.edit(renamed, top='rules = ["wait <= 0.1"]')
    assert lab.column("wait") == [0.05]


def test_earlier_is_in_todays_unit(lab):
    record(lab, time=1)
    lab.edit({"dose": 'range = [0, 9], unit = "g", earlier = 2'})
    lab.campaign.cancel(1)
    for earlier in ("2000", '2, numbers_in = "mg"'):
        lab.edit({"dose": f'range = [0, 9000], unit = "mg", convert = {{ g = 1000 }}, earlier = {earlier}'})
        assert lab.column("dose") == [int(earlier.partition(",")[0])]


@pytest.mark.parametrize(
    ("values", "ends", "asks"),
    [
        ([30, 60], [0.1, 2], True),
        ([0.5, 1], [10, 120], True),
        ([300, 330], [20, 200], True),
        ([60, 80], [85, 120], False),
        ([1, 60], [0.1, 2], False),
    ],
)
def test_a_first_unit_that_puts_every_run_far_outside_asks(lab, values, ends, asks):
    lab.edit({"time": "range = [0, 500]"})
    for value in values:
        record(lab, time=value)
    lab.edit({"time": f'range = {ends}, unit = "h"'})
    if asks:
        lab.refuses('far outside.*convert = { "" = FACTOR }')
        lab.edit({"time": f'range = {ends}, unit = "h", convert = {{ "" = 1 }}'})
    assert lab.column("time") == values


def test_an_earlier_that_was_stored_in_an_older_unit_keeps_its_meaning(lab):
    record(lab, time=1)
    lab.edit({"dose": 'range = [0, 9], unit = "g", earlier = 2'})
    lab.campaign.cancel(1)
    in_mg = 'range = [0, 9000], unit = "mg", convert = { g = 1000 }, earlier = 2'
    lab.edit({"dose": f'{in_mg}, numbers_in = "mg"'})
    record(lab, time=1, dose=5)
    with closing(sqlite3.connect(lab.campaign.database)) as database, database:  # as 0.2.0 stored this edit
        database.execute(
            """UPDATE nextrun_versions SET ledger = replace(ledger, '["dose#2",2]', '["dose",2]')"""
        )
    lab.campaign = Campaign(lab.path)
    assert lab.column("dose") == [2000, 5]
    lab.edit({"dose": 'range = [0, 9e6], unit = "μg", convert = { mg = 1000 }, earlier = 2000'})
    lab.refuses("earlier = 2000000")


def test_a_unit_in_the_name_counts(lab):
    lab.edit({"time": None, '"time (min)"': "range = [1, 120]"})
    record(lab, **{"time (min)": 30})
    lab.edit({"time": None, '"time (h)"': 'range = [0, 2], was = "time (min)"'})
    lab.refuses("earlier runs are in min")
    lab.edit({"time": None, '"time (h)"': 'range = [0, 2], was = "time (min)", convert = { min = "1/60" }'})
    assert lab.column("time (h)") == [0.5]


def test_the_first_sheet_with_a_unit_sets_it(lab):
    lab.edit(BARE)
    record(lab, **{"time (min)": 30})
    record(lab, **{"time [minutes]": 60})
    with (
        Campaign(lab.path) as reopened,
        pytest.raises(NextrunError, match=r'unit = "min" and convert = { "h" = 60 }'),
    ):
        reopened.record([{"time (h)": 1.5, "solvent": "THF", "y": 90}], dry_run=True)
    lab.edit({"time": 'range = [0, 2], unit = "h"'})
    lab.refuses("earlier runs are in min")
    lab.edit({"time": 'range = [1, 120], unit = "min", convert = { h = 60 }'})
    record(lab, **{"time (h)": 1.5})
    assert lab.column("time") == [30, 60, 90]


def test_a_unit_that_left_the_file_still_holds(lab):
    record(lab, time=3)
    lab.edit(BARE)
    with pytest.raises(NextrunError, match="time is in h, but the other values of time are in min"):
        record(lab, **{"time (h)": 1})


def test_replicates_share_one_unit(lab):
    lab.edit(outcomes={"mass": 'replicates = ["A", "B"]'})
    with pytest.raises(NextrunError, match="B is in mg, but the other values of mass are in g"):
        record(lab, time=1, **{"A (g)": 1, "B (mg)": 1000})
    assert lab.campaign.runs().empty


def test_a_unit_that_nextrun_does_not_know_is_remembered_too(lab):
    lab.edit(outcomes={"hardness": "min = 1"})
    record(lab, time=1, **{"hardness (kp)": 8})
    with pytest.raises(NextrunError, match="hardness is in N, but the other values of hardness are in kp"):
        record(lab, time=2, **{"hardness (N)": 80})


def test_a_curves_points_share_one_unit(lab):
    lab.edit(outcomes={"released": "at = [1, 2]"})
    with pytest.raises(NextrunError, match="released_2 is in mg, but the other values of released are in %"):
        record(lab, time=1, **{"released_1 (%)": 8, "released_2 (mg)": 80})


def test_a_prediction_is_asked_for_in_the_unit_of_the_runs(lab):
    lab.edit(BARE)
    for time in (10, 30, 50, 70, 90):
        record(lab, y=time, **{"time (min)": time})
    assert lab.campaign.predict([{"time (minutes)": 60, "solvent": "THF"}])["time"].tolist() == [60]
    with pytest.raises(NextrunError, match="the unit is h, but time is in min"):
        lab.campaign.predict([{"time (h)": 1, "solvent": "THF"}])


def test_the_closed_loop_stops_at_a_second_unit_and_keeps_the_result(lab):
    lab.edit(outcomes={"mass": "min = 1"})
    record(lab, time=1, **{"mass (g)": 2})
    with pytest.raises(NextrunError, match="mass is in mg, but the other values of mass are in g"):
        lab.campaign.run(lambda _: {"y": 1, "mass (mg)": 2000}, runs=2)
    assert lab.campaign.runs()["mass"].dropna().tolist() == [2]
    assert "2000" in next(lab.path.parent.glob("*-unsaved-*.csv")).read_text()
