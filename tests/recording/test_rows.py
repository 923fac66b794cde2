"""What one row does to the campaign."""

import numpy as np
import pandas as pd
import pytest

from nextrun import Campaign, NextrunError
from nextrun.recording import Conflict, check_room

ROW = {"t": 10, "p": 1.5, "solvent": "A"}


def run(campaign, number):
    return campaign.runs().set_index("run").loc[number]


def test_a_numbered_row_completes_its_run_with_the_labs_real_settings(campaign):
    t = campaign.suggest(2)["t"][0]
    receipt = campaign.record([{"run": 1, "t": t + 1.25, "y": 5}])
    assert receipt.completed == (1,)
    assert run(campaign, 1)[["status", "t", "y"]].tolist() == ["done", t + 1.25, 5]
    assert campaign.pending()["run"].tolist() == [2]
    assert campaign.history(1).iloc[-1][["action", "column", "old"]].tolist() == ["adjusted", "t", t]


def test_a_row_with_no_number_completes_its_pending_twin_once(campaign):
    settings = campaign.suggest(2).drop(columns="run").assign(y=1.0)
    receipt = campaign.record(settings.iloc[[1, 1]])
    assert (receipt.completed, receipt.added) == ((2,), (3,))


def test_a_named_run_is_not_also_completed_by_its_twin(campaign):
    row = campaign.suggest(1).assign(y=1.0).to_dict("records")[0]
    receipt = campaign.record([{**row, "run": None, "y": 2}, row])
    assert (receipt.completed, receipt.added) == ((1,), (2,))
    assert campaign.runs()["y"].tolist() == [1, 2]


def test_identical_rows_from_python_are_replicates(campaign):
    for _ in range(2):
        campaign.record([{**ROW, "y": 1}] * 2)
    assert len(campaign.runs()) == 4


@pytest.mark.parametrize("status", [None, "pending", "done"])
def test_a_row_with_no_result_changes_nothing(campaign, status):
    suggested = campaign.suggest(1)
    receipt = campaign.record([{"run": 1, **ROW, "y": None, "status": status}, {**ROW, "status": status}])
    assert (receipt.changed, receipt.empty) == (False, 2)
    pd.testing.assert_frame_equal(campaign.pending(), suggested)


def test_a_result_beside_the_word_pending_is_a_result(campaign):
    campaign.suggest(1)
    campaign.record(campaign.runs().assign(y=3))
    assert run(campaign, 1)["status"] == "done"


def test_an_empty_outcome_erases_nothing_and_a_late_one_needs_no_correction(campaign):
    campaign.record([{**ROW, "y": 1}])
    assert campaign.record([{"run": 1, "y": np.nan, "z": 2}]).updated == (1,)
    assert run(campaign, 1)[["y", "z"]].tolist() == [1, 2]


def test_a_prediction_never_becomes_a_measurement(campaign):
    campaign.record([{**ROW, "y": 1, "z": 1}])
    assert not campaign.record(campaign.predict(campaign.suggest(1))).changed


def test_a_different_value_is_shown_and_needs_the_users_word(campaign):
    campaign.record([{**ROW, "y": 81.5}])
    with pytest.raises(Conflict, match=r"y is 18\.5 here, but run 1 has 81\.5 \(from \S+@") as caught:
        campaign.record([{**ROW, "y": 3}, {"run": 1, "y": 18.5}])
    assert caught.value.options == ("correct",)
    assert [(fault.row, fault.field) for fault in caught.value.faults] == [(2, "y")]
    assert campaign.runs()["y"].tolist() == [81.5]

    campaign.record([{"run": 1, "y": 18.5}], correct=True)
    last = campaign.history().iloc[-1]
    assert last[["run", "action", "column", "old", "new"]].tolist() == [1, "corrected", "y", 81.5, 18.5]
    assert "@" in last["who"]
    assert abs(pd.Timestamp(last["date"]) - pd.Timestamp.now()) < pd.Timedelta(hours=1)


def test_a_mistyped_setting_can_be_corrected(campaign):
    receipt = campaign.record([{**ROW, "t": 800, "y": 1}])
    assert "t is outside its range, 0 to 100, in run 1" in str(receipt)
    with pytest.raises(Conflict):
        campaign.record([{"run": 1, "t": 80}])
    campaign.record([{"run": 1, "t": 80}], correct=True)
    assert run(campaign, 1)["t"] == 80


def test_a_note_alone_leaves_a_run_pending(campaign):
    campaign.suggest(1)
    campaign.record([{"run": 1, "note": "cloudy"}])
    assert run(campaign, 1)[["status", "note"]].tolist() == ["pending", "cloudy"]


def test_a_failed_run_keeps_what_was_measured_on_it(campaign):
    campaign.record([{**ROW, "status": "failed"}])
    assert "Still failed: run 1" in str(campaign.record([{"run": 1, "z": 70}]))
    with pytest.raises(Conflict, match="give its status as failed"):
        campaign.record([{"run": 1, "y": 5}])
    campaign.record([{"run": 1, "y": 5, "status": "failed"}])
    assert run(campaign, 1)[["status", "y", "z"]].tolist() == ["failed", 5, 70]


def test_cancel_sets_aside_pending_and_finished_runs_or_none(campaign):
    campaign.record([{**ROW, "y": 1}])
    campaign.suggest(2)
    with pytest.raises(NextrunError, match="no run 9"):
        campaign.cancel(1, 9)
    assert campaign.cancel(1, np.int64(2)).cancelled == (1, 2)
    assert campaign.runs()["status"].tolist() == ["cancelled", "cancelled", "pending"]
    assert run(campaign, 1)["y"] == 1
    assert not campaign.cancel(1).changed


def test_a_run_is_just_cancelled_until_the_next_batch(campaign):
    campaign.suggest(2)
    campaign.cancel(2)
    assert campaign.surrogates().runs.just_cancelled.tolist() == [False, True]
    campaign.suggest(1)
    assert not campaign.surrogates().runs.just_cancelled.any()


def test_a_result_for_a_cancelled_run_needs_the_users_word(campaign):
    campaign.suggest(1)
    campaign.cancel(1)
    with pytest.raises(Conflict, match="run 1 done, but it is cancelled"):
        campaign.record([{"run": 1, "y": 2}])
    campaign.record([{"run": 1, "y": 2}], correct=True)
    assert run(campaign, 1)["status"] == "done"


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"run": 7, "y": 1}, "row 2: there is no run 7"),
        ({"run": 0, "y": 1}, "row 2: there is no run 0"),
        ({"run": 1, "y": 2}, "row 2: run 1 is also in row 1"),
        ({"t": 5, "solvent": "A", "y": 1}, "row 2: there is no value for p"),
    ],
)
def test_one_bad_row_keeps_all_out(campaign, bad, message):
    campaign.suggest(1)
    with pytest.raises(NextrunError, match=message):
        campaign.record([{"run": 1, "y": 1}, bad], correct=True)
    assert campaign.runs()["status"].tolist() == ["pending"]


def test_a_dry_run_says_what_would_happen(campaign):
    receipt = campaign.record([{**ROW, "y": 1}] * 3, dry_run=True)
    assert receipt.messages[0] == "Would add 3 runs (1-3) as new."
    assert campaign.runs().empty


def test_a_broken_safety_limit_is_said_plainly():
    spec = {
        "parameters": {"x": {"range": [0, 1]}},
        "outcomes": {"w": {"goal": "max", "max": 5, "safety": True}},
    }
    receipt = Campaign(spec, ":memory:").record([{"x": 0, "w": 5}, {"x": 1, "w": 6}])
    assert "The safety limit on w was broken by run 2." in receipt.messages


def test_the_limit_on_runs_holds_for_record_and_suggest(campaign, monkeypatch):
    monkeypatch.setitem(check_room.__globals__, "MAX_RUNS", 3)
    campaign.record([{**ROW, "y": 1}] * 2)
    too_many = "4 runs in one campaign is more than the limit of 3"
    with pytest.raises(NextrunError, match=too_many):
        campaign.record([{**ROW, "y": 1}] * 2)
    last_batch = campaign.suggest(2)
    with pytest.raises(NextrunError, match=too_many):
        campaign.suggest(1)
    assert campaign.record(last_batch.assign(y=1)).completed == (3, 4)


def test_text_that_is_not_unicode_is_refused(campaign):
    with pytest.raises(NextrunError, match="not valid Unicode"):
        campaign.record([{**ROW, "y": 1, "note": "\ud800"}])
    assert campaign.runs().empty


def test_settings_with_only_a_note_become_a_pending_run_from_python_too(campaign):
    receipt = campaign.record([{"t": 5, "p": 1, "solvent": "A", "note": "tube blocked"}])
    assert receipt.added == (1,) and "Did such a run fail?" in str(receipt)
    assert campaign.pending()["note"].tolist() == ["tube blocked"]
