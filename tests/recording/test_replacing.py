"""A write says what it replaces, and what is taken back stays in the history."""

import pytest

from nextrun import Campaign, NextrunError
from nextrun.recording import Conflict

ROW = {"t": 10, "p": 1.5, "solvent": "A"}


def refusal(call, *arguments, **options):
    with pytest.raises(Conflict) as caught:
        call(*arguments, **options)
    return caught.value


def last_changes(campaign, count):
    return campaign.history().tail(count)[["action", "column", "old", "new"]].to_numpy().tolist()


@pytest.mark.parametrize("correct", [False, True])
def test_a_value_is_replaced_only_while_it_is_the_one_that_was_seen(campaign, correct):
    campaign.record({**ROW, "y": 1})
    seen = campaign.runs()
    campaign.record({"run": 1, "y": 2}, seen=seen)
    conflict = refusal(campaign.record, {"run": 1, "y": 3}, seen=seen, correct=correct)
    assert "y is 3 here, but run 1 has 2" in str(conflict) and "You saw 1" in str(conflict)
    campaign.record({"run": 1, "z": 4}, seen=seen)
    assert campaign.runs().loc[0, ["y", "z"]].tolist() == [2, 4]


def test_a_run_that_was_seen_pending_is_not_cancelled_once_it_is_done(campaign):
    campaign.suggest(2)
    seen = campaign.runs()
    campaign.record({"run": 2, "y": 1})
    assert "run 2 has done" in str(refusal(campaign.cancel, 1, 2, seen=seen))
    assert campaign.runs()["status"].tolist() == ["pending", "done"]


def test_a_confirmation_covers_only_what_it_listed(campaign):
    campaign.record([{**ROW, "y": 1}] * 2)
    rows = [{"run": 1, "y": 5}, {"run": 2, "z": 5}]
    code = refusal(campaign.record, rows).confirm
    refusal(campaign.record, [*rows[:1], {"run": 2, "y": 6}], confirm=code)
    campaign.record({"run": 2, "z": 7})
    again = refusal(campaign.record, rows, confirm=code, correct=True)
    assert "run 2 has 7" in str(again)
    assert campaign.record(rows, confirm=again.confirm).updated == (1, 2)


def test_one_question_lists_every_difference(campaign):
    campaign.record([{**ROW, "y": 1}] * 30)
    rows = [{"run": 1, "t": 90}, *({"run": number, "y": 2} for number in range(2, 31))]
    rows[0]["y"] = 1
    assert "run 30 has 1" in str(refusal(campaign.record, rows))


def test_a_request_is_applied_once_even_after_a_restart(campaign, tmp_path):
    answers = []
    for _ in range(2):
        with Campaign(campaign.spec.document, tmp_path / "runs.db") as stored:
            added = stored.record({**ROW, "y": 1}, request_id="a").added
            answers.append((added, stored.suggest(2, request_id="a").to_dict(), len(stored.runs())))
    assert answers[0] == answers[1]


def test_an_id_that_is_used_again_for_other_rows_loses_nothing(campaign):
    assert [campaign.record({**ROW, "y": y}, request_id="a").added for y in (1, 2)] == [(1,), (2,)]


def test_a_late_repeat_does_not_undo_what_came_after(campaign):
    campaign.record({**ROW, "y": 1})
    for y, key in ((2, "a"), (3, "b"), (2, "a")):
        campaign.record({"run": 1, "y": y}, correct=True, request_id=key)
    assert campaign.runs()["y"][0] == 3


@pytest.mark.parametrize("beside", [[], [{"run": 2, "y": 1}]])
def test_a_setting_and_a_note_on_a_pending_run_are_kept_and_shown(campaign, beside):
    t = campaign.suggest(2)["t"][0]
    assert campaign.record([{"run": 1, "t": t + 1, "note": "in the oven"}, *beside]).updated == (1,)
    assert campaign.pending().loc[0, ["t", "note"]].tolist() == [t + 1, "in the oven"]
    assert campaign.as_sheet(campaign.pending(), blank=True)["note"][0] == "in the oven"
    conflict = refusal(campaign.record, {"run": 1, "t": t, "y": 5, "note": "cloudy"})
    assert [fault.field for fault in conflict.faults] == ["t", "note"]


def test_a_row_with_a_remark_and_no_result_is_kept_once_and_asked_about(campaign, sheet):
    path = sheet("old.csv", "10,1,A,5,", "20,2,B,,tar", "30,3,A,,", header="t,p,solvent,y,Comments")
    assert "run 2. Did such a run fail?" in str(campaign.record(path))
    assert not campaign.record(path).changed
    campaign.record({"run": 2, "status": "failed"})
    assert not campaign.record(path).changed
    assert campaign.runs()["status"].tolist() == ["done", "failed"]


def test_a_row_that_is_said_to_be_done_is_never_made_pending(campaign, sheet):
    assert not campaign.record(
        sheet("a.csv", "20,2,B,,done,film", header="t,p,solvent,y,status,note")
    ).changed


def test_a_wrong_value_is_removed_and_its_sheet_does_not_bring_it_back(campaign, sheet):
    path = sheet("old.csv", "10,1,A,5,70", header="t,p,solvent,y,z")
    campaign.record(path)
    assert "z removed (it was 70)" in str(campaign.erase(1, "z"))
    assert campaign.runs()["z"].isna().all() and campaign.runs()["status"][0] == "done"
    assert last_changes(campaign, 1) == [["removed", "z", 70, None]]
    assert "z is 70 here, but run 1 has nothing" in str(refusal(campaign.record, path))
    campaign.erase(1, "y")
    assert campaign.pending()["run"].tolist() == [1]


@pytest.mark.parametrize(("name", "said"), [("t", "needs its settings"), ("yy", "Did you mean 'y'")])
def test_only_outcomes_and_extras_can_be_removed(campaign, name, said):
    campaign.record({**ROW, "y": 1})
    with pytest.raises(NextrunError, match=said):
        campaign.erase(1, name)


def test_a_value_in_an_earlier_unit_is_removed_too(tmp_path):
    def opened(**z):
        outcomes = {"y": {"goal": "max"}, "z": {"max": 9, **z}}
        return Campaign({"parameters": {"x": {"range": [0, 1]}}, "outcomes": outcomes}, tmp_path / "a.db")

    with opened(unit="g") as campaign:
        campaign.record({"x": 0, "y": 1, "z": 2})
    with opened(unit="mg", max=9000, convert={"g": 1000}) as campaign:
        campaign.erase(1, "z")
        assert campaign.runs()["z"].isna().all()
        assert last_changes(campaign, 1) == [["removed", "z", 2000, None]]


def test_a_run_goes_back_to_pending_and_is_done_again(campaign, sheet):
    campaign.suggest(1)
    campaign.record(path := sheet("runs.csv", "1,5", header="run,y"))
    refusal(campaign.record, {"run": 1, "status": "pending"})
    assert campaign.reopen(1).updated == (1,)
    assert last_changes(campaign, 2) == [["reopened", "status", "done", "pending"], ["removed", "y", 5, None]]
    refusal(campaign.record, path)
    assert campaign.record({"run": 1, "y": 6}).completed == (1,)


def test_an_old_table_of_runs_reopens_nothing(campaign):
    campaign.suggest(1)
    old = campaign.runs()
    campaign.record({"run": 1, "y": 1})
    assert not campaign.record(old, correct=True).changed


def test_a_dry_run_shows_the_values_as_read(campaign, sheet):
    receipt = campaign.record(sheet("a.csv", "10;1,5;a;2,25", header="t;p;solvent;y"), dry_run=True)
    assert receipt.rows == ({"run": 1, "status": "done", **ROW, "y": 2.25},)
    assert "p = 1.5, solvent = A, y = 2.25" in str(receipt)


def test_done_alone_is_no_result(campaign):
    campaign.suggest(1)
    done = [{"run": 1, "status": "done"}]
    receipt = campaign.record(done)
    assert (receipt.unchanged, receipt.empty) == (0, 1)
    with pytest.raises(NextrunError, match="run 1 has no result") as caught:
        campaign.record(done, seen=campaign.runs())
    assert caught.value.faults[0].advice == "Give one, or choose failed."


@pytest.fixture
def single_value():
    """A campaign whose one run has a value under the name of an outcome with replicates."""
    outcomes = {"y": {"goal": "max", "replicates": ["a", "b"]}}
    campaign = Campaign({"parameters": {"t": {"range": [0, 9]}}, "outcomes": outcomes}, ":memory:")
    campaign.record([{"t": 1, "y": 80}])
    return campaign


@pytest.mark.parametrize("seen", [None, [{"run": 1, "y": 80, "a": None}]])
def test_a_first_replicate_asks_before_it_replaces_the_runs_value(single_value, seen):
    rows = [{"run": 1, "a": 70}]
    conflict = refusal(single_value.record, rows, seen=seen)
    assert "a would replace y = 80" in conflict.message
    single_value.record(rows, seen=seen, confirm=conflict.confirm)
    assert single_value.runs()["y"].tolist() == [70]
    assert ["removed", "y", 80, None] in last_changes(single_value, 2)


@pytest.mark.parametrize(
    ("readings", "erase", "mean"),
    [({"a": 78, "b": 82}, None, 80), ({"a": 80, "b": 70}, None, 75), ({"a": 70}, {1: ["y"]}, 70)],
)
def test_replicates_that_lose_nothing_unasked_need_no_question(single_value, readings, erase, mean):
    single_value.record([{"run": 1, **readings}], erase=erase, seen=single_value.runs())
    assert single_value.runs()["y"].tolist() == [mean]
