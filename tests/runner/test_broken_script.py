"""A broken script is not a failed experiment, and a failed experiment is not a broken script."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from nextrun import Campaign, NextrunError, RunFailed
from nextrun.runner import Command

WORKS = "print('{\"loss\": 1}')"


def python(text):
    """`call` counts the calls, from 1."""
    opening = (
        "import json, os, sys\nsettings = json.load(sys.stdin)\n"
        "with open('calls', 'a') as calls: calls.write('.')\ncall = os.path.getsize('calls')\n"
    )
    return Command([sys.executable, "-S", "-c", opening + text])


def statuses(campaign):
    return campaign.runs()["status"].tolist()


def test_a_broken_script_spends_no_budget_and_the_mended_one_resumes(campaign, folder, cli):
    arguments = ("run", "loop.toml", "--runs", 8, "--", sys.executable, "-S", "simulate.py")
    (folder / "simulate.py").write_text("import numpyy")
    assert "No module named 'numpyy'" in cli(*arguments, status=2).err
    assert statuses(campaign) == ["pending"] * 5
    (folder / "simulate.py").write_text(WORKS)
    cli(*arguments)
    assert statuses(campaign) == ["done"] * 8


@pytest.mark.parametrize(
    ("text", "runs", "workers"),
    [
        ("import numpyy", 1, 1),
        ("import numpyy", 3, 2),
        ("import numpyy", 40, 3),
        ("sys.exit(3)", 40, 1),
        ("open(f'/no/such/folder/{os.getpid()}/{settings[\"x\"]}')", 40, 1),
        ("{}[settings['solvent']]", 40, 1),
    ],
)
def test_failures_that_look_alike_stop_the_loop(campaign, folder, text, runs, workers):
    level = '[parameters]\nsolvent = { values = ["water", "ethyl acetate"] }'
    campaign.path.write_text(campaign.path.read_text().replace("[parameters]", level))
    with pytest.raises(NextrunError, match="script may be broken"):
        campaign.run(python(text), runs, workers)
    assert set(statuses(campaign)) == {"pending"}
    assert len((folder / "calls").read_text()) <= 4 + workers


def test_earlier_results_do_not_certify_the_script(campaign):
    campaign.record([{"x": 0.5, "y": 0.5, "loss": 1}])
    with pytest.raises(NextrunError, match="numpyy"):
        campaign.run(python("import numpyy"), 3)
    assert statuses(campaign) == ["done", "pending", "pending"]


def test_a_script_that_always_hangs_stops_the_loop(campaign):
    with pytest.raises(NextrunError, match="longer than the time-out"):
        campaign.run(lambda settings: threading.Event().wait(), 40, timeout=0.05)
    assert statuses(campaign) == ["pending"] * 5


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"if call != 5: sys.exit('diverged')\n{WORKS}", ["failed"] * 4 + ["done"] + ["failed"] * 6),
        ("sys.exit(['no mesh', 'diverged'][call % 2])", ["failed"] * 7),
        ('print(\'{"status": "failed", "note": "diverged"}\')', ["failed"] * 7),
    ],
)
def test_real_failures_of_a_command_are_recorded(campaign, text, expected):
    campaign.run(python(text), len(expected))
    assert statuses(campaign) == expected
    assert "diverged" in campaign.runs()["note"][0]


def test_the_last_run_of_a_resumed_campaign_may_fail(campaign):
    campaign.run(python(WORKS), 1)
    campaign.run(python("sys.exit('diverged')"), 2)
    assert statuses(campaign) == ["done", "failed"]


def test_an_early_run_of_failed_experiments_is_learnt_from_at_once(campaign, thread):
    known = []

    def function(settings):
        known.append(statuses(campaign).count("failed"))
        raise RunFailed("It clogged.")

    assert campaign.run(function, 7, executor=thread).failed == 7
    assert known == list(range(7))


def test_quick_failures_wait_for_a_slow_success(campaign, caplog, until):
    first, fail = threading.Lock(), python("sys.exit('diverged')")

    def function(settings):
        if not first.acquire(blocking=False):
            return fail(settings)
        until(lambda: caplog.text.count("gave no result") >= 5)
        return {"loss": 1.0}

    with ThreadPoolExecutor(2) as threads:
        assert campaign.run(function, 8, executor=threads).failed == 7


def test_safe_mode_hears_of_each_failure_at_once_and_still_stops(folder):
    outcomes = {"loss": {"goal": "min"}, "wall": {"max": 10, "safety": True}}
    campaign = Campaign({"parameters": {"x": {"range": [0, 1]}}, "outcomes": outcomes}, ":memory:")
    campaign.record([{"x": x, "loss": -x, "wall": 2 + x} for x in (0.1, 0.3, 0.5, 0.7)])
    with pytest.raises(NextrunError, match="If they never ran, cancel them"):
        campaign.run(python("import numpyy"), 40)
    assert set(statuses(campaign)[4:]) == {"failed"} and len(statuses(campaign)) <= 9
