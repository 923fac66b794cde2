"""Signals, killed drivers and workers, several drivers, and a store that goes away."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from benchmarks.postgres import PostgresServer
from nextrun import Campaign, NextrunError, RunFailed
from nextrun.runner import writer
from nextrun.storage import StorageUnavailable, Store

# No main guard. Once three runs have begun, each further one waits for the file `go`.
DRIVER = """
import json, os, sys, time
from pathlib import Path
from nextrun import Campaign
from nextrun.runner import dask_client

here = Path.cwd()

def simulate(settings):
    with open(here / "calls", "a") as calls:
        print(json.dumps([os.getpid(), settings["x"], settings["y"]]), file=calls)
    if len((here / "calls").read_text().splitlines()) > 3:
        (here / f"waiting-{os.getpid()}").touch()
        while not (here / "go").exists():
            time.sleep(0.02)
    return {"loss": settings["x"] + 2 * settings["y"]}

cluster = dask_client(sys.argv[2]) if sys.argv[2:] else None
Campaign("loop.toml").run(simulate, runs=int(sys.argv[1]), workers=2, executor=cluster)
"""


def simulate(settings):
    return {"loss": settings["x"] + 2 * settings["y"]}


def resume(campaign, runs, function=simulate, workers=2, **options):
    with ThreadPoolExecutor(workers) as threads:
        return campaign.run(function, runs, executor=threads, **options)


def waiting(folder):
    return [int(path.name.split("-")[1]) for path in folder.glob("waiting-*")]


def calls(folder):
    return Counter(tuple(json.loads(line)[1:]) for line in (folder / "calls").read_text().splitlines())


def done(campaign):
    return (campaign.runs()["status"] == "done").sum()


def assert_exactly(campaign, total):
    runs = campaign.runs()
    assert runs["status"].tolist() == ["done"] * total
    assert not runs.duplicated(["x", "y"]).any()
    assert runs["loss"].tolist() == (runs["x"] + 2 * runs["y"]).tolist()


@pytest.mark.skipif(sys.platform == "win32", reason="signals go to process groups")
@pytest.mark.parametrize(("name", "code"), [("SIGINT", -2), ("SIGKILL", -9)])
def test_a_signal_keeps_finished_results_and_the_rest_resume_at_once(
    campaign, folder, script, until, is_running, name, code
):
    driver = script(DRIVER, 7)
    until(lambda: len(waiting(folder)) == 2 and done(campaign) >= 2)
    finished = len(calls(folder)) - 2
    if name == "SIGKILL":
        until(lambda: done(campaign) == finished)
    os.killpg(driver.pid, getattr(signal, name))
    assert driver.wait(60) == code
    until(lambda: not any(map(is_running, waiting(folder))), 10)
    assert done(campaign) == finished
    resume(campaign, 7, time_limit=30)  # half a lease
    assert_exactly(campaign, 7)


@pytest.mark.parametrize(
    ("number", "raised"), [(signal.SIGINT, KeyboardInterrupt), (signal.SIGTERM, SystemExit)]
)
def test_a_failure_that_a_signal_may_have_caused_is_not_recorded(campaign, number, raised):
    before, signalled = signal.getsignal(number), threading.Event()

    def function(settings):
        if done(campaign) < 2:
            return simulate(settings)
        signalled.wait(60)
        raise RunFailed("The solver was interrupted.")

    def interrupt_the_third_run(progress):
        if (progress.finished, progress.running) == (2, 1):
            signal.raise_signal(number)
            signalled.set()

    with pytest.raises(raised):
        resume(campaign, 5, function, 1, progress=interrupt_the_third_run)
    assert campaign.runs()["status"].tolist() == ["done", "done", "pending"]
    assert signal.getsignal(number) is before


def sql(campaign, statement):
    with closing(sqlite3.connect(campaign.database, timeout=30)) as connection, connection:
        return connection.execute(statement).fetchall()


def test_runs_of_a_driver_elsewhere_wait_for_its_lease(campaign):
    leave_unfinished(campaign, 2)
    sql(campaign, "UPDATE nextrun_leases SET owner = 'another-machine 1 a', until = 1e12")
    seen = []

    def expire_when_the_rest_are_done(progress):
        if progress.finished == 3 and not seen:
            seen.extend(campaign.pending()["run"])
            sql(campaign, "UPDATE nextrun_leases SET until = 0")

    resume(campaign, 5, progress=expire_when_the_rest_are_done)
    assert seen == [1, 2]
    assert_exactly(campaign, 5)


def test_a_long_run_keeps_its_lease(campaign, monkeypatch, until):
    monkeypatch.setattr(writer, "RENEW_SECONDS", 0.05)

    def function(settings):
        first = sql(campaign, "SELECT until FROM nextrun_leases")
        until(lambda: sql(campaign, "SELECT until FROM nextrun_leases") > first)
        return simulate(settings)

    resume(campaign, 1, function)
    assert_exactly(campaign, 1)


def test_several_drivers_reach_exactly_the_total(campaign, folder, until):
    ran, busy = [], set()

    def drive(driver):
        def function(settings):
            # Every worker waits, or two quick drivers could finish the total before the third has a run.
            busy.add(driver)
            until(lambda: len(busy) == 3)
            ran.append(settings)
            return simulate(settings)

        with Campaign(folder / "loop.toml") as own:
            return resume(own, 20, function).finished

    with ThreadPoolExecutor(3) as drivers:
        assert list(drivers.map(drive, range(3))) == [20] * 3
    assert len(ran) == 20
    assert_exactly(campaign, 20)


def leave_unfinished(campaign, count, **options):
    with pytest.raises(NextrunError, match="ZeroDivisionError"):
        resume(campaign, count, lambda settings: 1 / 0, count, **options)


def test_a_run_that_the_edited_file_forbids_is_not_resumed(campaign, folder):
    leave_unfinished(campaign, 4)
    cut = campaign.pending()["x"].median()
    path = folder / "loop.toml"
    path.write_text(f'rules = ["x < {cut}"]\n' + path.read_text())
    resume(campaign, 4)
    runs = campaign.runs()
    assert runs["status"].tolist() == ["done" if x < cut else "cancelled" for x in runs["x"]]
    assert (done(campaign), len(runs)) == (4, 6)


@pytest.mark.parametrize(
    ("before", "after", "allowed"),
    [
        ("range = [0, 1]", "range = [0, 0.5]", lambda z: z <= 0.5),
        ("values = [1, 2, 3]", "values = [1, 2]", lambda z: z != 3),
        ('values = ["a", "b", "c"]', 'values = ["a", "b"]', lambda z: z != "c"),
    ],
)
def test_a_run_outside_the_edited_range_is_cancelled_with_a_word(campaign, caplog, before, after, allowed):
    text = campaign.path.read_text().replace("[parameters]", "[parameters]\nz = { Z }")
    campaign.path.write_text(text.replace("Z", before))
    leave_unfinished(campaign, 6)
    campaign.path.write_text(text.replace("Z", after))
    ran = []
    resume(campaign, 6, lambda settings: ran.append(settings["z"]) or simulate(settings))
    cancelled = campaign.runs().query("status == 'cancelled'")["run"].tolist()
    assert len(ran) == 6 and all(map(allowed, ran))
    assert cancelled and all(f"Run {number} is cancelled" in caplog.text for number in cancelled)


def test_a_run_at_other_fixed_settings_is_left_for_its_own_driver(campaign):
    leave_unfinished(campaign, 1, fixed={"y": 0.2})
    resume(campaign, 1, fixed={"y": 0.8})
    assert campaign.runs()[["y", "status"]].to_numpy().tolist() == [[0.2, "pending"], [0.8, "done"]]


def test_what_a_person_records_meanwhile_stands(campaign, caplog):
    def function(settings):
        campaign.record([{"run": 1, "loss": 99.0}])
        return {"loss": 12.5}

    resume(campaign, 1, function)
    assert campaign.runs()["loss"].tolist() == [99.0]
    assert "12.5" in caplog.text


def test_a_run_that_is_put_back_to_pending_meanwhile_is_done_again(campaign):
    ran = []

    def function(settings):
        ran.append(settings)
        if len(ran) == 2:
            campaign.reopen(1)
        return simulate(settings)

    resume(campaign, 3, function, 1, time_limit=60)
    assert ran[2] == ran[0]
    assert_exactly(campaign, 3)


def test_a_half_edited_file_loses_no_result(campaign, folder):
    path = folder / "loop.toml"
    text = path.read_text()
    with pytest.raises(NextrunError, match=r"loop\.toml"):
        resume(campaign, 3, lambda settings: path.write_text("[parame") and simulate(settings), 1)
    path.write_text(text)
    assert_exactly(campaign, 1)


def test_a_result_in_the_old_unit_is_not_taken_for_the_new(campaign, folder):
    path = folder / "loop.toml"
    edited = path.read_text().replace('unit = "kg"', 'unit = "g", convert = { kg = 1000 }')
    with pytest.raises(NextrunError, match=r"no longer has loss \(kg\)"):
        resume(campaign, 3, lambda settings: path.write_text(edited) and {"loss": 2.0}, 1)
    campaign.record(next(folder.glob("loop-unsaved-*.csv")))
    assert campaign.runs()["loss"].tolist() == [2000.0]


def test_an_answer_lost_after_the_commit_does_no_harm(campaign, monkeypatch):
    write, count, ran = Store.write, iter(range(999)), []

    def losing_every_third_answer(*args, **options):
        answer = write(*args, **options)
        if next(count) % 3 == 0:
            raise StorageUnavailable("The connection dropped.")
        return answer

    monkeypatch.setattr(Store, "write", losing_every_third_answer)
    resume(campaign, 4, lambda settings: ran.append(settings) or simulate(settings))
    assert len(ran) == 4
    assert_exactly(campaign, 4)


def test_results_go_to_a_sheet_when_the_store_stays_away(campaign, folder, monkeypatch):
    def refuse(*_, **__):
        raise StorageUnavailable("The store is away.")

    with monkeypatch.context() as patch, pytest.raises(NextrunError, match="loop-unsaved"):
        patch.setattr(writer, "PATIENCE_SECONDS", 0.1)
        resume(campaign, 2, lambda settings: patch.setattr(Store, "write", refuse) or simulate(settings))
    campaign.record(next(folder.glob("loop-unsaved-*.csv")))
    assert_exactly(campaign, 2)


def test_workers_import_nothing_heavy():
    code = "import sys, nextrun.runner; assert not {'numpy', 'pandas', 'sqlalchemy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.fixture(scope="module")
def started_cluster(distributed):
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    options["scheduler_kwargs"] = {"allowed_failures": 0}  # so that each loss reaches the driver
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as started:
        yield started


@pytest.fixture
def cluster(started_cluster):
    started_cluster.wait_for_workers(2)  # an earlier test may have killed one
    return started_cluster


@pytest.fixture
def server(need, monkeypatch):
    need(PostgresServer.available(), "PostgreSQL's server programs and the extra 'postgres'")
    with PostgresServer() as started:
        monkeypatch.setenv("NEXTRUN_STORAGE", started.url)
        yield started


def test_a_dask_worker_is_killed(campaign, folder, script, until, is_running, cluster):
    driver = script(DRIVER, 8, cluster.scheduler_address)
    victim, _ = until(lambda: len(waiting(folder)) == 2 and waiting(folder))
    os.kill(victim, signal.SIGTERM if sys.platform == "win32" else signal.SIGKILL)
    until(lambda: not is_running(victim))
    (folder / "go").touch()
    assert driver.wait(90) == 0
    assert_exactly(campaign, 8)
    assert sorted(calls(folder).values()) == [1] * 7 + [2]


def test_the_driver_of_a_dask_cluster_is_killed(server, campaign, folder, script, until, cluster):
    driver = script(DRIVER, 8, cluster.scheduler_address)
    until(lambda: len(waiting(folder)) == 2 and done(campaign) == len(calls(folder)) - 2)
    driver.kill()
    driver.wait()
    (folder / "go").touch()
    with cluster.get_client() as client:
        campaign.run(lambda settings: {"loss": settings["x"] + 2 * settings["y"]}, 8, executor=client)
    assert_exactly(campaign, 8)


def test_postgresql_restarts_while_runs_finish(server, campaign, folder, script, until, cluster, capfd):
    impatient = "import nextrun.storage.backends as backends; backends.PATIENCE = 2"
    driver = script(impatient + DRIVER, 8, cluster.scheduler_address)
    until(lambda: len(waiting(folder)) == 2)
    server.stop()
    (folder / "go").touch()
    until(lambda: "kept until it is back" in capfd.readouterr().err)
    server.start()
    assert driver.wait(90) == 0
    assert_exactly(campaign, 8)
    assert list(calls(folder).values()) == [1] * 8


def test_a_run_that_kills_dask_workers_fails_by_itself(campaign, cluster):
    def function(settings):
        os._exit(1)

    with cluster.get_client() as client:
        campaign.run(function, 1, executor=client)
    assert campaign.runs()["note"].tolist() == ["Tried 3 times. The worker process died with exit code 1."]


def test_dask_repeats_a_setting_and_times_out_a_function(cluster):
    spec = {"repeats": True, "parameters": {"x": {"values": [1, 2]}}, "outcomes": {"loss": {"goal": "min"}}}
    campaign = Campaign(spec, storage=":memory:")
    with cluster.get_client() as client:
        campaign.run(lambda settings: {"loss": int.from_bytes(os.urandom(6))}, 4, 4, client.get_executor())
        assert campaign.runs()["loss"].nunique() == 4
        end = campaign.run(lambda settings: threading.Event().wait(), 6, executor=client, timeout=0.2)
    assert end.failed == 2
    assert campaign.runs()["batch"].iloc[-2:].nunique() == 1  # it saw that the cluster has two workers


def test_a_cluster_with_no_workers_does_not_hold_the_loop_past_its_time_limit(campaign, distributed, caplog):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=0, **options) as empty, empty.get_client() as client:
        end = campaign.run(simulate, 2, executor=client, time_limit=1)
    assert "time limit" in end.ending
    assert caplog.text.count("The cluster has no workers") == 1
    assert (resume(campaign, 2).failed, done(campaign)) == (0, 2)
