"""What every kind of storage must do."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from nextrun import NextrunError
from nextrun.recording import Conflict
from nextrun.storage import Store, Transaction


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
    ours, theirs, write = connect(storage), connect(storage), Store.write
    ours.suggest(1)

    def overtaken(*arguments, **options):
        monkeypatch.undo()
        theirs.record([{"run": 1, "y": 1}])
        return write(*arguments, **options)

    monkeypatch.setattr(Store, "write", overtaken)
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


def test_a_copy_has_everything_and_needs_an_empty_place(storage, connect, row, loop, tmp_path):
    (tmp_path / "old.csv").write_text("x,kind,y\n5,β,1\n", encoding="utf-8")
    source = connect(":memory:")
    source.record(tmp_path / "old.csv")
    source.record([{"run": 1, "note": "fine"}])
    with pytest.raises(NextrunError):
        loop(source, 2, lambda settings: 1 / 0)
    assert source.copy_to(storage) == 2
    assert connect(storage).copy_to(tmp_path / "back.db") == 2

    back = connect(tmp_path / "back.db")
    pd.testing.assert_frame_equal(back.runs(), source.runs())
    pd.testing.assert_frame_equal(back.history(), source.history())
    assert len(loop(back, 2)) == 1 and back.runs()["status"].tolist() == ["done"] * 2  # the lease came too
    assert not back.record(tmp_path / "old.csv").changed
    assert connect(storage).record([row]).added == (3,)
    for campaign in (source, connect(storage)):
        with pytest.raises(NextrunError, match="already holds a campaign"):
            campaign.copy_to(storage)


def test_a_live_drivers_run_counts_toward_the_total_and_is_left_alone(storage, connect, row, loop):
    ours, theirs = connect(storage), connect(storage)
    ours.record([row])
    ours.suggest(1)  # a person's run takes no room, and is never offered
    tried = []

    def meanwhile(settings):
        with ThreadPoolExecutor(1) as thread:
            theirs.run(lambda other: tried.append(other) or {"y": 2}, 3, 1, thread, time_limit=2)
        return {"y": 1}

    assert len(loop(ours, 2, meanwhile)) == 1 >= len(tried)
    assert ours.runs()["status"].tolist() == ["done", "pending", "done"] + ["done"] * len(tried)
    assert ours.runs()["y"][2] == 1
