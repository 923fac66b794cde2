"""A closed loop with cheap and costly runs keeps within its budget."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import tomlkit

from nextrun import Campaign, NextrunError

COSTS = {"bench": 1, "kilo": 3, "pilot": 5}
DOCUMENT = {
    "seed": 0,
    "parameters": {
        "x": {"range": [0, 1]},
        "scale": {"values": list(COSTS), "final": "pilot", "run_cost": list(COSTS.values())},
    },
    "outcomes": {"y": {"goal": "max"}},
}


def simulate(settings):
    return {"y": -((settings["x"] - 0.3) ** 2) + 0.01 * COSTS[settings["scale"]]}


def run(campaign, workers=1, **options):
    with ThreadPoolExecutor(workers) as pool:
        return campaign.run(simulate, executor=pool, progress=lambda _: None, **options)


@pytest.fixture
def campaign(tmp_path):
    with Campaign(DOCUMENT, tmp_path / "runs.db") as opened:
        yield opened


@pytest.mark.parametrize("workers", [1, 3])
def test_the_budget_is_used_and_not_passed_and_the_last_run_is_final(campaign, workers):
    end = run(campaign, workers, budget=23)
    runs = campaign.runs()
    assert (runs["status"] == "done").all()
    assert 23 - COSTS["pilot"] < runs["scale"].map(COSTS).sum() == end.spent <= 23
    assert runs["scale"].iloc[-1] == "pilot" and "budget" in end.ending
    assert run(campaign, budget=23).finished == len(runs)


def test_earlier_and_failed_runs_count_and_a_level_can_be_fixed(campaign):
    campaign.record([{"x": 0.1, "scale": "pilot", "status": "failed"}])
    assert run(campaign, budget=8.5, fixed={"scale": "bench"}).spent == 8
    assert campaign.runs()["scale"].tolist() == ["pilot", "bench", "bench", "bench"]


def test_a_number_of_runs_may_end_the_loop_first(campaign):
    assert run(campaign, budget=100, runs=2).finished == 2


def test_a_cheap_run_that_a_fault_left_pending_is_taken_up(campaign):
    with ThreadPoolExecutor(1) as pool, pytest.raises(NextrunError, match="ZeroDivisionError"):
        campaign.run(lambda _: 1 / 0, budget=1, executor=pool, fixed={"scale": "bench"})
    run(campaign, budget=6)
    assert campaign.runs()[["scale", "status"]].to_numpy().tolist() == [["bench", "done"], ["pilot", "done"]]


@pytest.mark.parametrize(("options", "message"), [({}, "Say when to stop"), ({"budget": -1}, "above 0")])
def test_a_loop_needs_an_end(campaign, options, message):
    with pytest.raises(NextrunError, match=message):
        run(campaign, **options)


def test_a_budget_needs_costs():
    plain = Campaign(DOCUMENT | {"parameters": {"x": {"range": [0, 1]}}}, ":memory:")
    with pytest.raises(NextrunError, match="give a parameter final and run_cost"):
        run(plain, budget=5)
    assert plain.runs().empty


def test_the_command_line_takes_a_budget(cli, tmp_path):
    (tmp_path / "loop.toml").write_text(tomlkit.dumps(DOCUMENT), encoding="utf-8")
    printed = cli("run", "loop.toml", "--budget", "5", "--", sys.executable, "-c", """print('{"y": 1}')""")
    assert "5 of 5 spent, 1 run finished" in printed.err and "pilot" in printed.out
