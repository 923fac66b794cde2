"""What each kind of failure means."""

import asyncio
import math
import os
import sys
import threading
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from nextrun import Campaign, NextrunError, RunFailed
from nextrun.runner import Command


def raising(error):
    def function(settings):
        raise error

    return function


def python(text):
    return Command([sys.executable, "-S", "-c", text])


@pytest.mark.parametrize(
    ("function", "note"),
    [
        (raising(RunFailed("It clogged. \udc80")), "It clogged."),
        (lambda settings: {"loss": math.nan}, "NaN"),
        (lambda settings: {"loss": None, "note": "no peak"}, "no peak"),
        (lambda settings: {"loss": np.ma.masked}, "NaN"),
        (lambda settings: {"loss": math.inf}, "Not finite: loss"),
        (lambda settings: {"status": "failed", "note": "leak"}, "leak"),
    ],
)
def test_a_failed_run_is_recorded_with_its_text(campaign, thread, function, note):
    end = campaign.run(function, 2, executor=thread)
    runs = campaign.runs()
    assert (end.failed, runs["status"].tolist()) == (2, ["failed"] * 2)
    assert all(note in text for text in runs["note"])


@pytest.mark.parametrize(
    ("function", "shown"),
    [
        (lambda settings: 1 / 0, "ZeroDivisionError"),
        (raising(SystemExit(3)), "SystemExit"),
        (raising(asyncio.CancelledError()), "CancelledError"),
        (raising(ConnectionError("no rig")), "no rig"),
        (lambda settings: None, "must return a dict"),
        (lambda settings: {}, "outcomes are loss"),
        (lambda settings: {"los": 1.0}, "meant as 'loss'"),
        (lambda settings: {"loss": "high"}, "high"),
        (lambda settings: {"loss": [1, 2]}, "loss"),
        (lambda settings: {"loss": 1.0, "status": "cancelled"}, "done or failed"),
    ],
)
def test_a_fault_stops_the_loop_and_its_run_is_done_on_resume(campaign, thread, function, shown):
    with pytest.raises(NextrunError, match=shown):
        campaign.run(function, 3, executor=thread)
    assert campaign.runs()["status"].tolist() == ["pending"]
    campaign.run(lambda settings: {"loss": np.array([1.0]), "x_max": 7}, 1, executor=thread)
    assert campaign.runs()[["status", "loss", "x_max"]].to_numpy().tolist() == [["done", 1.0, 7]]


def test_a_goal_under_another_name_is_a_fault_but_one_left_out_at_times_is_not(thread):
    outcomes = {"yield": {"goal": "max"}, "energy": {"max": 5}}
    campaign = Campaign({"parameters": {"x": {"range": [0, 1]}}, "outcomes": outcomes}, storage=":memory:")
    with pytest.raises(NextrunError, match="has no yield, and the campaign has no conversion"):
        campaign.run(lambda settings: {"conversion": 80, "energy": 1}, 3, executor=thread)
    campaign.run(lambda settings: {"energy": 1}, 1, executor=thread)
    campaign.run(lambda settings: {"yield": None, "energy": 1, "steps": 7}, 2, executor=thread)
    campaign.run(lambda settings: {"yield": 80, "energy": 1}, 3, executor=thread)
    campaign.run(lambda settings: {"energy": 1, "steps": 7}, 4, executor=thread)
    assert campaign.runs()["status"].tolist() == ["done"] * 4


def test_runs_in_flight_at_a_fault_are_kept(campaign, caplog, until):
    all_begun = threading.Barrier(3)

    def function(settings):
        if all_begun.wait(60) == 0:
            raise ValueError("typo")
        until(lambda: "typo" in caplog.text)
        return {"loss": 1.0}

    with ThreadPoolExecutor(3) as threads, pytest.raises(NextrunError, match="typo"):
        campaign.run(function, 9, executor=threads)
    assert sorted(campaign.runs()["status"]) == ["done", "done", "pending"]


@pytest.mark.parametrize(
    ("command", "text"),
    [
        (python("print('{\"loss\": 1}'); print('bye')"), "last line was: bye"),
        (python("print(1.5)"), "JSON object"),
        (python("pass"), "printed nothing"),
        (Command(["python simulate.py"]), "cannot start"),
        (Command([sys.executable, "-S", "simulte.py"]), "there is no simulte.py"),
    ],
)
def test_a_command_that_cannot_start_or_be_read_stops_the_loop_at_once(campaign, command, text):
    with pytest.raises(NextrunError, match=text):
        campaign.run(command, 9)
    assert campaign.runs()["status"].tolist() == ["pending"]


def test_a_command_gets_text_as_text_and_may_print_a_log():
    echo = (
        "import sys; sys.stdout.buffer.write(b'\\xff log\\n' * 10**6 + sys.stdin.buffer.read() + b'\\r\\n')"
    )
    settings = {"solvent": "$(touch x); é 'a'\n", "x": 0.1}
    assert python(echo)(settings) == settings


STUBBORN_FAMILY = """
import os, signal, subprocess, sys, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
def start(code, **options):
    return subprocess.Popen([sys.executable, "-S", "-c", code], **options)
nap = "import os, time; open(f'{os.getpid()}.pid', 'w').close(); time.sleep(600)"
start(nap, start_new_session=True)
start(f"import subprocess, sys; subprocess.Popen([sys.executable, '-S', '-c', {nap!r}])")
exec(nap)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows keeps no trace of an orphan's family")
def test_a_time_out_ends_children_that_are_orphaned_detached_or_deaf(campaign, folder, until, is_running):
    campaign.run(python(STUBBORN_FAMILY), 1, timeout=2)
    assert campaign.runs()["note"].tolist() == ["The run took longer than the time-out of 2 s."]
    pids = [int(path.stem) for path in folder.glob("*.pid")]
    assert len(pids) == 3
    until(lambda: not any(map(is_running, pids)), 5)


@pytest.mark.parametrize("borrowed", [False, True])
def test_a_function_that_times_out_cleans_up_and_the_loop_goes_on(campaign, thread, borrowed):
    def function(settings):
        import time

        try:
            time.sleep(0 if Path("valve closed").exists() else 600)
        finally:
            Path("valve closed").touch()
        return {"loss": 1.0}

    campaign.run(function, 2, timeout=1, executor=thread if borrowed else None)
    assert campaign.runs()["status"].tolist() == ["failed", "done"]


def test_a_run_that_keeps_crashing_fails_alone(campaign):
    def function(settings):
        with Path("calls").open("a") as calls:
            print(settings["x"], file=calls)
        if str(settings["x"]) == Path("calls").read_text().split()[0]:
            os._exit(7)
        return {"loss": 1.0}

    campaign.run(function, 5, workers=2)
    calls, runs = Path("calls").read_text().split(), campaign.runs()
    [failed] = runs[runs["status"] == "failed"].to_dict("records")
    assert (len(runs), len(calls), calls.count(str(failed["x"]))) == (5, 7, 3)
    assert failed["note"] == "Tried 3 times. The worker process died with exit code 7."


class Flaky(ThreadPoolExecutor):
    def __init__(self, losses):
        super().__init__(1)
        self.losses = losses

    def submit(self, *args):
        self.losses -= 1
        if self.losses < 0:
            return super().submit(*args)
        lost = Future()
        lost.set_exception(BrokenExecutor("node gone"))
        return lost


def test_a_run_is_never_marked_failed_for_workers_that_vanish(campaign):
    with Flaky(99) as executor, pytest.raises(NextrunError, match="lost its worker 3 times"):
        campaign.run(lambda settings: {"loss": 1.0}, 2, executor=executor)
    assert campaign.runs()["status"].tolist() == ["pending"]
    with Flaky(0) as executor:
        campaign.run(lambda settings: {"loss": 1.0}, 1, executor=executor)
    with Flaky(2) as executor:
        campaign.run(lambda settings: {"loss": 1.0}, 2, executor=executor)
    assert campaign.runs()["status"].tolist() == ["done"] * 2


def test_an_executor_that_is_broken_for_good_blames_no_run(campaign):
    def function(settings):
        try:
            Path("first").mkdir()
        except FileExistsError:
            os._exit(1)
        threading.Event().wait()  # until the broken pool ends this worker

    with ProcessPoolExecutor(2) as pool, pytest.raises(NextrunError, match="no more"):
        # A pool that spawns its workers watches the newest one only once some task has ended.
        list(pool.map(abs, [1, 2]))
        campaign.run(function, 4, executor=pool)
    assert set(campaign.runs()["status"]) == {"pending"}


def test_a_function_that_cannot_travel_is_told_where_it_can_run(campaign, thread):
    port = threading.Lock()

    def function(settings):
        with port:
            return {"loss": 1.0}

    with pytest.raises(NextrunError, match="ThreadPoolExecutor"):
        campaign.run(function, 1)
    assert campaign.run(function, 1, executor=thread).finished == 1


def test_a_module_that_the_worker_lacks_is_a_fault(campaign):
    class Model:
        def __call__(self, settings):
            return {"loss": 1.0}

        def __reduce__(self):
            return __import__, ("only_on_the_laptop",)

    with pytest.raises(NextrunError, match="only_on_the_laptop"):
        campaign.run(Model(), 2)
    assert campaign.runs()["status"].tolist() == ["pending"]
