"""What every kind of storage must do."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from nextrun import NextrunError
from nextrun.recording import Conflict
from nextrun.sheets import read_results
from nextrun.storage import Transaction


def test_values_come_back_exactly(storage, connect):
    note = "'); DROP TABLE nextrun_runs; -- %s 100% \\ 🧪"
    rows = [{"x": 0.1 + 0.2, "kind": "β", "y": y, "note": note} for y in (1e-300, -1 / 3, 1e300)]
    connect(storage).record(rows)
    assert connect(storage).runs()[list(rows[0])].to_dict("records") == rows


def test_each_sees_the_others_writes_at_once(storage, connect, row):
    ours, theirs = connect(storage), connect(storage)
    assert ours.runs().empty
    theirs.suggest(2)
    ours.record([{"run": 1, "y": 1}, row])
    theirs.record([{"run": 1, "y": 2}], correct=True)
    ours.cancel(2)
    for campaign in (ours, theirs):
        pd.testing.assert_frame_equal(campaign.runs(), connect(storage).runs())
        pd.testing.assert_frame_equal(campaign.history(), connect(storage).history())
    assert ours.runs()["status"].tolist() == ["done", "cancelled", "done"]


@pytest.mark.parametrize("first", [True, False])
def test_an_interrupted_write_leaves_nothing(storage, connect, row, monkeypatch, first):
    campaign, save = connect(storage), Transaction.save
    campaign.record([] if first else [row])

    def interrupted(*arguments):
        save(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Transaction, "save", interrupted)
        campaign.record([row] * 3)
    campaign.record([row])
    assert len(campaign.runs()) == len(connect(storage).runs()) == (1 if first else 2)


def test_planning_holds_no_lock_and_never_repeats_what_another_took(storage, connect, row):
    ours, theirs, taken = connect(storage), connect(storage), []

    def meanwhile(done, total):
        if not taken:
            taken.append(theirs.suggest(2))
            theirs.record([row])

    both = pd.concat([ours.suggest(2, progress=meanwhile), *taken])
    assert sorted(both["run"]) == [1, 2, 4, 5]
    assert not both.duplicated(["x", "kind"]).any()
    assert ours.runs()["batch"].tolist() == [1, 1, 0, 2, 2]


def test_a_result_that_another_recorded_meanwhile_is_not_overwritten(storage, connect, monkeypatch):
    ours, theirs = connect(storage), connect(storage)
    ours.suggest(1)

    def slow_reading(*arguments, **options):
        monkeypatch.undo()
        theirs.record([{"run": 1, "y": 1}])
        return read_results(*arguments, **options)

    monkeypatch.setattr("nextrun.campaign.read_results", slow_reading)
    with pytest.raises(Conflict):
        ours.record([{"run": 1, "y": 2}])
    assert ours.runs()["y"].tolist() == [1]


def test_writers_that_start_together_lose_nothing(storage, connect, row):
    together = threading.Barrier(4)

    def write(campaign):
        together.wait()
        return [campaign.record([row]).added[0] for _ in range(3)]

    with ThreadPoolExecutor(4) as pool:
        numbers = [n for some in pool.map(write, [connect(storage) for _ in range(4)]) for n in some]
    assert sorted(numbers) == connect(storage).runs()["run"].tolist() == list(range(1, 13))


def test_a_copy_has_everything_and_needs_an_empty_place(storage, connect, row, tmp_path):
    (tmp_path / "old.csv").write_text("x,kind,y\n5,β,1\n", encoding="utf-8")
    source = connect(":memory:")
    source.record(tmp_path / "old.csv")
    source.record([{"run": 1, "note": "fine"}])
    source.leases("driver", 60).suggest(1, total=9)
    assert source.copy_to(storage) == 2
    assert connect(storage).copy_to(tmp_path / "back.db") == 2

    back = connect(tmp_path / "back.db")
    pd.testing.assert_frame_equal(back.runs(), source.runs())
    pd.testing.assert_frame_equal(back.history(), source.history())
    assert back.leases("other", 60).survey()[1][0].owner == "driver"
    assert not back.record(tmp_path / "old.csv").changed
    assert connect(storage).record([row]).added == (3,)
    for campaign in (source, connect(storage)):
        with pytest.raises(NextrunError, match="already holds a campaign"):
            campaign.copy_to(storage)


def test_leases_leave_room_for_exactly_the_total(storage, connect, row):
    campaign = connect(storage)
    campaign.record([row])
    campaign.suggest(1)  # a person's run takes no room, and is never offered
    a, b = campaign.leases("a", 60), connect(storage).leases("b", 60)
    held, _ = a.suggest(2, total=4)
    assert [run.number for run in b.suggest(2, total=4)[0]] == [5]
    assert b.suggest(1, total=4)[0] == []
    assert b.survey() == (1, [*held, *a.survey()[1][2:]])
    assert a.renew() == {3, 4}


def test_only_an_expired_lease_is_taken_over_and_a_run_finishes_once(storage, connect):
    campaign = connect(storage)
    a, b = campaign.leases("a", 60), connect(storage).leases("b", 60)
    a.suggest(2, total=2)
    a.count_attempt(1)
    assert b.take_over([1, 2], total=2) == []
    b.release("a")
    assert [(run.number, run.owner, run.attempts) for run in b.take_over([1, 2], total=1)] == [(1, "b", 1)]
    assert b.renew() == {1}
    assert a.finish(read_results([{"run": 1, "y": 1}], campaign.spec))
    assert not b.finish(read_results([{"run": 1, "y": 2}], campaign.spec))
    assert b.renew() == set()
    assert campaign.runs()["y"][0] == 1
