"""Outcomes that are only kept may hold words, and labels may look like numbers."""

import pandas as pd
import pytest

from nextrun import Campaign, NextrunError
from nextrun.sheets import write_table

HEADER = "t,y,Farbe"


def spec(**colour):
    outcomes = {"y": {"goal": "max"}, "colour": {"columns": ["Farbe"], **colour}}
    return {"seed": 1, "parameters": {"t": {"range": [0, 100]}}, "outcomes": outcomes}


@pytest.fixture
def campaign(sheet, tmp_path):
    with Campaign(spec(), tmp_path / "runs.db") as campaign:
        campaign.record(sheet("a.csv", "10,1,pale red", "20,2,3", "30,3,n/a", "40,,failed", header=HEADER))
        yield campaign


def test_words_stand_beside_numbers(campaign):
    runs = campaign.runs()
    assert runs["colour"].fillna("none").tolist() == ["pale red", 3, "none", "none"]
    assert runs["status"].tolist() == ["done", "done", "done", "failed"]
    assert campaign.best()["run"].tolist() == [3]
    assert len(campaign.suggest()) == 1


def test_the_best_run_shows_its_words(campaign):
    campaign.record([{"t": 50, "y": 9, "colour": "deep blue"}])
    assert campaign.best()["colour"].tolist() == ["deep blue"]


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "json"])
def test_words_are_recorded_once(campaign, tmp_path, suffix):
    write_table(campaign.runs(), export := tmp_path / f"export.{suffix}")
    assert not campaign.record(export).changed
    assert not campaign.record(tmp_path / "a.csv").changed


@pytest.mark.parametrize(("run", "value"), [(1, "blue"), (1, 2), (2, "blue")])
def test_replacing_a_word_is_a_correction(campaign, run, value):
    with pytest.raises(NextrunError, match="differ"):
        campaign.record([{"run": run, "colour": value}])
    campaign.record([{"run": run, "colour": value}], correct=True)
    assert campaign.runs()["colour"][run - 1] == value


@pytest.mark.parametrize("key", [{"max": 5}, {"goal": "min"}, {"unit": "APHA"}])
def test_once_it_must_be_a_number_old_words_stay_and_new_ones_are_refused(campaign, key):
    with Campaign(spec(**key), campaign.database) as edited:
        assert edited.runs()["colour"][0] == "pale red"
        assert len(edited.suggest()) == 1
        with pytest.raises(NextrunError, match="not a number"):
            edited.record([{"t": 5, "y": 1, "colour": "red"}])


def test_a_bound_is_no_word(campaign):
    with pytest.raises(NextrunError, match="<LOD"):
        campaign.record([{"t": 5, "y": 1, "colour": "<LOD"}])


def test_lot_1_10_is_not_lot_1_1(campaign, sheet):
    campaign.record(sheet("b.csv", "1,5,1.10,2.50", "2,6,1.1,3", header="t,y,Lot no.,mass"))
    assert campaign.runs()[["Lot no.", "mass"]].tail(2).to_numpy().tolist() == [["1.10", 2.5], ["1.1", 3]]


@pytest.mark.parametrize("shape", [dict, pd.Series, lambda row: iter([row]), lambda row: row | {"y": [7]}])
def test_one_row_needs_no_list(campaign, shape):
    assert campaign.record(shape({"t": 1, "y": 7})).added == (5,)
    assert campaign.runs().iloc[4][["t", "y"]].tolist() == [1, 7]


def test_a_name_that_starts_with_a_tilde_is_a_file(campaign, sheet, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert campaign.record(sheet("~day.csv", "1,5", header="t,y").name).changed
