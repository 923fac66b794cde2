"""Related campaigns and sheets are read into our terms, and never changed."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from nextrun import Campaign, NextrunError

OURS = """
[related]
old = "{source}"

[parameters]
temperature = {{ range = [50, 150], unit = "°C", was = "T", convert = {{ K = [1, -273.15] }} }}
minutes = {{ range = [5, 60], unit = "min", columns = ["time"], convert = {{ h = 60 }} }}
solvent = {{ values = ["MeOH", "THF"], renamed = {{ methanol = "MeOH" }} }}

[outcomes]
yield = {{ goal = "max" }}
impurity = {{ max = 2 }}
"""
THEIRS = """
[parameters]
T = { range = [300, 500], unit = "K" }
time = { range = [0.1, 3], unit = "h" }
solvent = { values = ["methanol", "thf", "water"] }

[outcomes]
yield = { goal = "max" }
"""
THEIR_RUNS = [
    {"T": 373.15, "time": 0.5, "solvent": "methanol", "yield": 40},
    {"T": 473.15, "time": 2, "solvent": "thf", "yield": 99},
    {"T": 323.15, "time": 1, "solvent": "water", "status": "failed"},
]
SHEET = "Run,T (K),time (h),solvent,yield,status\nA1,373.15,0.5,methanol,40,\nA2,473.15,2,thf,99,\n"
SHEET += "A3,323.15,1,water,,failed\nA4,400,1,thf,,\nA5,400,1,thf,12,cancelled\n"
OUR_RUN = {"temperature": 80, "minutes": 10, "solvent": "THF", "yield": 7, "impurity": 1}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")
    return name


def ours(source):
    return Campaign(write("ours.toml", OURS.format(source=source)))


def theirs(top=""):
    with Campaign(write("old/theirs.toml", top + THEIRS)) as campaign:
        campaign.record(THEIR_RUNS)
        campaign.suggest(1)
    return "old/theirs.toml"


def contents(folder):
    return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in Path(folder).iterdir()}


def assert_translated(campaign):
    runs = campaign.spec.related["old"]
    assert runs.settings["temperature"].tolist() == [100, 200, 50]
    assert runs.settings["minutes"].tolist() == [30, 120, 60]
    assert runs.settings["solvent"].tolist() == ["MeOH", "THF", "water"]
    np.testing.assert_array_equal(runs.readings["yield"].value, [40, 99, np.nan])
    assert np.isnan(runs.readings["impurity"].value).all()
    assert runs.failed.tolist() == [False, False, True]


def test_a_campaign_comes_in_our_names_and_units_and_is_left_as_it_was():
    source, before = theirs(), contents("old")
    campaign = ours(source)
    assert_translated(campaign)
    campaign.suggest(2)
    assert contents("old") == before


def test_a_sheet_gives_the_same_as_a_campaign():
    assert_translated(ours(write("old.csv", SHEET)))


def test_a_dataframe_is_taken_as_it_was_when_the_campaign_was_made():
    frame = pd.DataFrame({"x": [1.0, 2.0], "y": [3.0, 4.0]})
    document = {"parameters": {"x": {"range": [0, 1]}}, "outcomes": {"y": {"goal": "max"}}}
    campaign = Campaign(document | {"related": {"old": frame}}, ":memory:")
    frame.loc[0, "y"] = 50
    assert campaign.spec.related["old"].readings["y"].value.tolist() == [3, 4]


def test_their_runs_never_count_as_ours():
    campaign = ours(theirs())
    assert campaign.runs().empty and campaign.best().empty
    campaign.record([OUR_RUN])
    assert campaign.best()["yield"].tolist() == [7]
    assert campaign.status().counts["done"] == 1 and campaign.status().counts["failed"] == 0


def test_a_database_of_format_1_in_a_read_only_folder_is_read_and_not_upgraded():
    source = theirs()
    with closing(sqlite3.connect("old/theirs.db")) as database, database:
        database.execute("UPDATE nextrun_format SET version_num = '1'")
    before = contents("old")
    Path("old").chmod(0o555)
    try:
        assert_translated(ours(source))
    finally:
        Path("old").chmod(0o755)
    assert contents("old") == before


def test_a_campaign_with_no_runs_gets_no_database_and_is_used_once_it_has_some(caplog):
    campaign = ours(write("old/theirs.toml", THEIRS))
    assert len(campaign.suggest(1)) == 1 and os.listdir("old") == ["theirs.toml"]  # noqa: PTH208
    assert "theirs.toml has no runs yet" in caplog.text
    theirs()
    assert_translated(campaign)


def test_a_changed_sheet_is_read_again():
    campaign = ours(write("old.csv", SHEET))
    write("old.csv", SHEET + "A6,400,1,thf,55,\n")
    assert campaign.spec.related["old"].readings["yield"].value[-1] == 55


def test_a_source_that_renames_a_column_is_still_understood():
    campaign = ours(theirs())
    write("old/theirs.toml", THEIRS.replace("T = {", 'oven = { was = "T",'))
    assert_translated(campaign)


def test_a_source_is_followed_through_new_names_units_and_levels_after_their_keys_are_gone():
    campaign = ours(theirs())
    edited = THEIRS.replace(
        'T = { range = [300, 500], unit = "K"', 'oven = { range = [80, 440], unit = "°F"%s'
    )
    edited = edited.replace('[0.1, 3], unit = "h"', '[360, 10800], unit = "s"%s')
    edited = edited.replace('"thf", "water"]', '"oxolane", "water"]%s')
    keys = (
        ', was = "T", convert = { K = [1.8, -459.67] }',
        ", convert = { h = 3600 }",
        ', renamed = { thf = "oxolane" }',
    )
    write("old/theirs.toml", edited % keys)
    assert_translated(campaign)
    Campaign("old/theirs.toml").cancel(4)
    write("old/theirs.toml", edited % ("", "", ""))
    assert_translated(campaign)


def test_a_source_that_changed_its_unit_is_not_read_into_a_column_with_none():
    theirs()
    write(
        "old/theirs.toml",
        THEIRS.replace('[0.1, 3], unit = "h"', '[6, 180], unit = "min", convert = { h = 60 }'),
    )
    text = 'related.old = "old/theirs.toml"\nparameters.time.range = [0, 3]\noutcomes.yield.goal = "max"'
    with pytest.raises(NextrunError, match=r"has been in min and h. Give your time the unit"):
        Campaign(write("ours.toml", text)).suggest()


def test_a_source_must_be_in_the_unit_that_our_own_sheets_gave():
    write("old.csv", "time (h),y\n1,5\n")
    text = 'related.old = "old.csv"\nparameters.time.range = [1, 120]\noutcomes.y.goal = "max"'
    Campaign(write("ours.toml", text)).record([{"time (min)": 30, "y": 1}])
    with pytest.raises(NextrunError, match="the unit is h, but time is in min"):
        Campaign("ours.toml").suggest()


def test_a_missing_source_does_not_stop_the_first_results():
    assert ours("gone.csv").record([OUR_RUN]).added == (1,)


def test_campaigns_may_name_each_other():
    campaign = ours(theirs())
    campaign.record([OUR_RUN])
    back = '[related]\nback = "../ours.toml"\n[parameters]\nsolvent = { values = ["THF", "x"] }\n'
    write("old/theirs.toml", back + '[outcomes]\nyield = { goal = "max" }')
    assert Campaign("old/theirs.toml").spec.related["back"].readings["yield"].value.tolist() == [7]
    assert len(campaign.spec.related["old"]) == 3


def test_a_campaign_cannot_be_its_own_source():
    with pytest.raises(NextrunError, match=r"related\.old: Its runs are this campaign's own"):
        ours("ours.toml").suggest()


def test_one_source_cannot_count_twice():
    write("old.csv", SHEET)
    with pytest.raises(NextrunError, match=r"related\.again: It is the same file as 'old'"):
        ours('old.csv"\nagain = "./old.csv')


def test_our_storage_variable_does_not_redirect_a_source(monkeypatch):
    source = theirs()
    monkeypatch.setenv("NEXTRUN_STORAGE", "elsewhere.db")
    assert_translated(ours(source))


def test_a_lacking_parameter_is_empty_and_a_column_that_may_be_it_is_pointed_out(caplog):
    runs = ours(write("old.csv", "oven,solvent,yield\n80,THF,5\n")).spec.related["old"]
    assert np.isnan(runs.settings["temperature"]).all()
    assert "no column for 'temperature', 'minutes'. Its other columns are 'oven'" in caplog.text


def test_only_the_final_runs_of_a_source_are_taken_where_we_have_no_levels():
    scale = '[parameters]\nrig = { values = ["small", "big"], final = "big", run_cost = [1, 5] }'
    with Campaign(write("old/theirs.toml", THEIRS.replace("[parameters]", scale))) as campaign:
        campaign.record([THEIR_RUNS[0] | {"rig": "small"}, THEIR_RUNS[1] | {"rig": "big"}])
    assert ours("old/theirs.toml").spec.related["old"].readings["yield"].value.tolist() == [99]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("gone.csv", None, "There is no file"),
        ("gone.toml", None, "There is no campaign file"),
        ("old.db", "", "Name its campaign file"),
        ("old.csv", "a,yield\n1,2\n", "none of the parameters"),
        ("old.csv", "solvent,amount\nTHF,2\n", "no column for 'yield'"),
        ("old.csv", "time (s),yield\n1,2\n", r"convert = \{ \"s\" = FACTOR \}"),
        ("old.csv", "solvent,yield\nTHF,2\nTHF,lots\n", r"old\.csv, row 3.*'lots' is not a number"),
        ("old.csv", "temperatur,solvent,yield\n1,THF,2\n", "may be meant as 'temperature'"),
        ("old.toml", "[parameters]\nx = 1", r"old\.toml"),
    ],
)
def test_a_source_that_cannot_be_read_is_named_with_the_cause(name, text, message):
    if text is not None:
        write(name, text)
    with pytest.raises(NextrunError, match=f"(?s)related.old: .*{message}"):
        ours(name).suggest()


def test_a_source_that_has_gone_stops_suggestions_but_not_results(caplog):
    ours(write("old.csv", SHEET)).suggest(1)
    Path("old.csv").rename("away.csv")
    campaign = Campaign("ours.toml")
    campaign.record([{"run": 1, "yield": 3, "impurity": 1}])
    assert len(campaign.best()) == 1 and "related.old: It cannot be read" in caplog.text
    with pytest.raises(NextrunError, match=r"related\.old: There is no file"):
        campaign.suggest(1)
    Path("away.csv").rename("old.csv")
    assert len(campaign.suggest(1)) == 1


def test_a_source_is_never_overwritten_by_our_output(cli):
    ours(write("old.csv", SHEET))
    cli("suggest", "ours.toml", "--out", "old.csv", status=2)
    assert Path("old.csv").read_text(encoding="utf-8") == SHEET


def test_a_url_is_refused_without_its_password():
    with pytest.raises(NextrunError, match="not a URL") as refusal:
        ours("postgresql://lab:hunter2@db/runs")
    assert "hunter2" not in str(refusal.value)


def test_a_source_on_a_server_is_read_and_its_password_is_never_shown(postgres_url, caplog):
    from sqlalchemy import make_url

    url = make_url(postgres_url)
    url = url.set(password=url.password or "hunter2")
    assert_translated(ours(theirs(f'storage = "{url.render_as_string(hide_password=False)}"\n')))
    missing = url.set(database="no_such_database").render_as_string(hide_password=False)
    write("old/theirs.toml", f'storage = "{missing}"\n{THEIRS}')
    with pytest.raises(NextrunError, match="no_such_database") as refusal:
        Campaign("ours.toml").suggest()
    assert f":{url.password}@" not in str(refusal.value) + caplog.text


def test_bounds_grades_and_replicates_mean_what_they_would_in_our_own_runs():
    outcomes = """
    [outcomes]
    trace = { max = 1, unit = "%s" %s }
    stable = { values = %s, min = "pass" }
    hardness = { goal = "max", replicates = ["H1", "H2"] }
    """
    parameters = "[parameters]\nx = { range = [0, 1] }"
    with Campaign(write("old/theirs.toml", parameters + outcomes % ("g", "", ["fail", "pass"]))) as campaign:
        campaign.record([{"x": 0.5, "trace": "<0.002", "stable": "pass", "H1": 60, "H2": 64}])
    outcomes %= ("mg", ", convert = { g = 1000 }", ["gone", "fail", "pass"])
    text = f'related.old = "old/theirs.toml"\n{parameters}{outcomes}'
    runs = Campaign(write("ours.toml", text)).spec.related["old"]
    assert {name: each.value[0] for name, each in runs.readings.items()} == {
        "trace": 2,
        "stable": 2,
        "hardness": 62,
    }
    assert runs.readings["trace"].side.tolist() == [-1]


def test_a_setting_is_empty_where_it_did_not_apply():
    parameters = {
        "additive": {"values": ["none", "LiCl"]},
        "dose": {"range": [1, 5], "only_if": "additive != 'none'"},
    }
    old = [{"additive": "none", "y": 1}, {"additive": "LiCl", "dose": 2, "y": 3}]
    document = {"parameters": parameters, "outcomes": {"y": {"goal": "max"}}, "related": {"old": old}}
    campaign = Campaign(document, ":memory:")
    np.testing.assert_array_equal(campaign.spec.related["old"].settings["dose"], [np.nan, 2])
    assert len(campaign.suggest(2)) == 2
