"""The loop's ordinary work, and the ways in which it ends."""

import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest

from nextrun import Campaign, NextrunError


def bowl(settings):
    return {"loss": (settings["x"] - 0.3) ** 2 + (settings["y"] - 0.6) ** 2}


def made(parameters, outcomes=None, **top):
    outcomes = outcomes or {"loss": {"goal": "min"}}
    return Campaign({"seed": 1, "parameters": parameters, "outcomes": outcomes, **top}, storage=":memory:")


def in_threads(campaign, function, runs, workers=1, **options):
    with ThreadPoolExecutor(workers) as threads:
        return campaign.run(function, runs, executor=threads, **options)


UNIT = {"range": [0, 1]}


def test_one_worker_makes_the_runs_of_a_loop_written_by_hand(campaign):
    in_threads(campaign, bowl, 10)
    by_hand = made({"x": UNIT, "y": UNIT})
    for _ in range(10):
        [row] = by_hand.suggest().to_dict("records")
        by_hand.record([row | bowl(row)])
    columns = ["x", "y", "loss"]
    assert campaign.runs()[columns].equals(by_hand.runs()[columns])


def test_runs_is_a_total_that_counts_earlier_data_but_not_a_persons_pending_runs(campaign):
    campaign.record([{"x": 0.1, "y": 0.1, "loss": 1.0}, {"x": 0.9, "y": 0.1, "status": "failed"}])
    theirs = campaign.suggest(2)["run"].tolist()
    calls = []
    for total in (5, 5, 8, 3):
        end = in_threads(campaign, lambda settings: calls.append(settings) or bowl(settings), total, 3)
    assert (len(calls), end.finished, end.failed) == (6, 8, 1)
    assert campaign.pending()["run"].tolist() == theirs


@pytest.mark.parametrize("value", [np.float32(0.3), np.array([[0.3]], dtype=np.float32)])
def test_a_float32_is_the_number_that_it_prints_as(campaign, value):
    in_threads(campaign, lambda settings: {"loss": value, "steps": np.array([7])}, 1)
    assert campaign.runs()[["loss", "steps"]].to_numpy().tolist() == [[0.3, 7]]


def test_a_slow_run_holds_up_no_other(campaign):
    count, others_done = iter(range(99)), threading.Event()

    def function(settings):
        index = next(count)
        if index == 0:
            assert others_done.wait(60)
        elif index == 6:
            others_done.set()
        return bowl(settings)

    assert in_threads(campaign, function, 7, 2).finished == 7
    assert not campaign.runs().duplicated(["x", "y"]).any()


def test_progress_names_the_best_so_far(campaign, capsys):
    end = in_threads(campaign, bowl, 4)
    best = campaign.best().iloc[0]
    assert end.best == f"loss {best['loss']:.6g} kg (run {best['run']:.0f})"
    assert capsys.readouterr().err.splitlines()[-1] == str(end)
    assert "4 of 4 runs finished" in str(end)


def test_a_closure_works_on_the_standard_process_pool(campaign):
    offset = 5
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        campaign.run(lambda settings: {"loss": settings["x"] + offset}, 2, executor=pool)
    assert campaign.runs()["loss"].tolist() == (campaign.runs()["x"] + 5).tolist()


def test_the_time_limit_lets_runs_in_flight_finish(campaign):
    started = []

    def function(settings):
        started.append(settings)
        time.sleep(0.2)
        return bowl(settings)

    end = in_threads(campaign, function, 1000, 3, time_limit=1)
    assert "time limit" in end.ending
    assert end.finished == len(started) < 20
    assert campaign.pending().empty


def test_a_run_that_is_queued_at_the_time_limit_does_not_start(campaign):
    with ThreadPoolExecutor(1) as thread:
        ended = threading.Event()
        thread.submit(ended.wait, 60)
        end = campaign.run(bowl, 4, 2, thread, time_limit=0.5)
        ended.set()
    assert end.finished == 0
    assert "time limit" in end.ending


def test_stops_on_the_advice():
    campaign = made({"x": UNIT})
    end = in_threads(campaign, lambda settings: {"loss": (settings["x"] - 0.3) ** 2}, 60, stop_on_advice=True)
    assert end.ending.startswith("You can stop")
    assert end.finished < 60
    assert campaign.best()["x"].iloc[0] == pytest.approx(0.3, abs=0.03)


def test_a_finite_space_that_runs_out_ends_the_loop():
    campaign = made({"x": {"values": [1, 2, 3]}, "y": {"values": [0, 1]}})
    for _ in range(2):
        end = in_threads(campaign, bowl, 20, 4)
        assert (end.finished, len(campaign.runs())) == (6, 6)
        assert end.ending == " ".join(campaign.suggest(4).attrs["notes"])


def test_safe_mode_that_cannot_begin_is_an_error_and_one_that_cannot_go_on_is_an_ending():
    outcomes = {"loss": {"goal": "min"}, "wall": {"max": 10, "safety": True}}
    campaign = made({"x": {"range": [0, 1], "step": 0.02}}, outcomes)

    def function(settings):
        return {"loss": -settings["x"], "wall": 5 + 10 * settings["x"]}

    with pytest.raises(NextrunError, match=r"(?i)safe"):
        in_threads(campaign, function, 30, 2)
    assert campaign.runs().empty
    campaign.record([{"x": x} | function({"x": x}) for x in (0, 0.04, 0.1, 0.14)])
    end = in_threads(campaign, function, 30, 2)
    assert 4 < end.finished < 30
    assert campaign.runs()["wall"].max() <= 10
    assert campaign.pending().empty


def test_runs_at_one_time_share_a_per_batch_setting():
    campaign = made({"x": UNIT | {"per_batch": True}, "y": UNIT})
    in_oven, mixed = [], []

    def function(settings):
        in_oven.append(settings["x"])
        time.sleep(0.1 * settings["y"])
        mixed.append(len(set(in_oven)) > 1)
        in_oven.remove(settings["x"])
        return bowl(settings)

    in_threads(campaign, function, 10, 4)
    assert campaign.runs().groupby("batch").size().tolist() == [4, 4, 2]
    assert not any(mixed)


def test_max_change_holds_from_call_to_call():
    campaign, seen = made({"x": UNIT | {"max_change": 0.05}, "y": UNIT}), []
    for total in (4, 9):
        in_threads(campaign, lambda settings: seen.append(settings["x"]) or bowl(settings), total)
    assert 0 < np.abs(np.diff(seen)).max() <= 0.05 + 1e-12


def test_a_context_must_be_given_and_its_reading_replaces_it():
    campaign = made({"x": UNIT, "y": UNIT | {"context": True}})
    with pytest.raises(NextrunError, match="context"):
        in_threads(campaign, bowl, 3)
    in_threads(campaign, lambda settings: bowl(settings) | {"y": settings["y"] + 0.25}, 3, fixed={"y": 0.5})
    assert campaign.runs()["y"].tolist() == [0.75] * 3


@pytest.mark.parametrize(
    "options",
    [
        {"runs": 0},
        {"runs": 2.5},
        {"runs": 10**6},
        {"workers": 0},
        {"timeout": 0},
        {"time_limit": "1h"},
        {"executor": "dask"},
        {"fixed": {"z": 1}},
    ],
)
def test_a_bad_argument_is_refused_before_any_run(campaign, options):
    with pytest.raises(NextrunError, match=next(iter(options)).replace("fixed", "'z'")):
        campaign.run(bowl, **{"runs": 3} | options)
    assert campaign.runs().empty


def run_with_others_planned_ahead(campaign, then):
    """Call `then` with the runs that are planned but not begun, while both workers are busy."""
    begun, once, go = [], threading.Lock(), threading.Event()

    def function(settings):
        begun.append(settings)
        if len(begun) <= 2:
            time.sleep(0.3)  # of the order of a plan, so that planning ahead pays
        else:
            assert go.wait(60)
        return bowl(settings)

    def watch(progress):
        started, pending = [settings["x"] for settings in begun], campaign.pending()  # `begun` may grow
        waiting = pending[~pending["x"].isin(started)]
        if len(started) == 4 and len(waiting) and once.acquire(blocking=False):
            then(waiting.iloc[0])
            go.set()

    in_threads(campaign, function, 6, 2, progress=watch)
    return [settings["x"] for settings in begun]


@pytest.mark.parametrize("forbidden", [True, False])
def test_a_run_planned_ahead_is_checked_against_an_edit(campaign, caplog, forbidden):
    ahead = {}

    def edit(run):
        ahead.update(run)
        rule = f"abs(x - {run['x']}) > 0.001" if forbidden else "x + y <= 2"
        campaign.path.write_text(f'rules = ["{rule}"]\n' + campaign.path.read_text())

    begun = run_with_others_planned_ahead(campaign, edit)
    status = campaign.runs().set_index("run")["status"]
    assert (len(begun), begun.count(ahead["x"])) == (6, 0 if forbidden else 1)
    assert status[ahead["run"]] == ("cancelled" if forbidden else "done")
    assert ("is cancelled" in caplog.text) == forbidden
