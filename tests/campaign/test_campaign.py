"""The Campaign object: where its runs go, the tables that it gives, and what it loads."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from nextrun import Campaign, NextrunError

FILE = """seed = 1
[parameters]
t = { range = [0, 100], step = 0.5 }
n = { values = [1, 2, 4] }
solvent = { values = ["A", "B"] }
[outcomes]
y = { goal = "max" }
cost = { goal = "min", formula = "2 * n" }
"""
SPEC = {"parameters": {"x": {"range": [0, 1]}}, "outcomes": {"y": {"goal": "max"}}}


@pytest.fixture
def path(tmp_path):
    (tmp_path / "lab.toml").write_text(FILE)
    return tmp_path / "lab.toml"


def test_tables_have_plain_columns_in_a_fixed_order(path):
    campaign = Campaign(path)
    suggested = campaign.suggest(2)
    assert [type(value) for value in suggested.to_dict("records")[0].values()] == [int, float, int, str]
    pd.testing.assert_frame_equal(Campaign(path).pending(), suggested)
    campaign.record(suggested.assign(y=1.0, operator="kim"))
    runs = campaign.runs()
    assert list(runs) == ["run", "status", "batch", "date", "t", "n", "solvent", "y", "cost", "operator"]
    assert runs["cost"].tolist() == (2 * suggested["n"]).tolist()


def test_changing_a_table_does_not_change_the_campaign(path):
    campaign = Campaign(path)
    campaign.record([{"t": 1, "n": 1, "solvent": "A", "y": 5}])
    runs = campaign.runs()
    runs.loc[0, ["y", "batch"]] = 9
    assert campaign.runs().loc[0, ["y", "batch"]].tolist() == [5, 0]


def test_storage_is_the_argument_then_the_variable_then_the_key_then_beside_the_file(path, monkeypatch):
    campaign = Campaign(path)
    assert campaign.database == path.with_suffix(".db")
    path.write_text('storage = "data/key.db"\n' + FILE)
    assert campaign.runs().empty and campaign.database == path.parent / "data" / "key.db"
    monkeypatch.setenv("NEXTRUN_STORAGE", f"sqlite:///{path.parent / 'variable.db'}")
    assert Campaign(path).database == path.parent / "variable.db"
    assert Campaign(path, ":memory:").storage == ":memory:"


def test_a_forgotten_variable_does_not_mix_two_campaigns(path, monkeypatch):
    monkeypatch.setenv("NEXTRUN_STORAGE", str(path.parent / "team.db"))
    Campaign(path).suggest(1)
    path.with_name("other.toml").write_text(FILE)
    with pytest.raises(NextrunError, match=r"holds the runs of lab\.toml, not of other\.toml"):
        Campaign(path.with_name("other.toml")).suggest(1)


def test_a_dict_needs_storage():
    with pytest.raises(NextrunError, match=":memory:"):
        Campaign(SPEC)


def test_campaigns_in_memory_are_apart_and_end_when_closed():
    with Campaign(SPEC, ":memory:") as first:
        first.suggest(1)
        assert Campaign(SPEC, ":memory:").suggest(1)["run"].tolist() == [1]
    with pytest.raises(NextrunError, match="closed"):
        first.runs()


def test_threads_share_a_campaign_in_memory():
    campaign = Campaign({**SPEC, "seed": 1}, ":memory:")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda y: campaign.record(campaign.suggest(1).assign(y=y)), range(8)))
    runs = campaign.runs()
    assert sorted(runs["y"]) == list(range(8)) and runs["x"].is_unique


def test_a_changed_table_of_candidates_is_read_again(path):
    path.write_text('candidates = "plate.csv"\n' + FILE)
    path.with_name("plate.csv").write_text("t,n,solvent\n5,1,A\n")
    campaign = Campaign(path)
    campaign.suggest(1)
    path.with_name("plate.csv").write_text("t,n,solvent\n5,1,A\n6,2,B\n")
    assert campaign.suggest(1)["t"].tolist() == [6]


def test_a_space_that_runs_out_gives_what_is_left_and_says_so(caplog):
    campaign = Campaign({**SPEC, "parameters": {"x": {"values": [1, 2]}}}, ":memory:")
    suggested = campaign.suggest(3)
    assert sorted(suggested["x"]) == [1, 2]
    assert caplog.messages == suggested.attrs["notes"] != []


def test_a_stopped_plan_stores_nothing():
    def stop(done, total):
        raise KeyboardInterrupt

    campaign = Campaign(SPEC, ":memory:")
    with pytest.raises(KeyboardInterrupt):
        campaign.suggest(2, progress=stop)
    assert campaign.runs().empty


def test_predict_takes_settings_in_any_form(path):
    campaign = Campaign(path)
    campaign.record([{"t": t, "n": 1, "solvent": "A", "y": t / 10} for t in range(0, 101, 20)])
    table = pd.DataFrame({"t": [30, 70], "n": 1, "solvent": "A"}, index=["low", "high"])
    expected = campaign.predict(table)
    assert expected["y_predicted"].to_dict() == pytest.approx({"low": 3, "high": 7}, abs=0.5)
    assert campaign.predict(table.loc["low"])["t"].tolist() == [30]
    table.to_csv(path.with_name("settings.csv"), index=False)
    for found in (
        campaign.predict(path.with_name("settings.csv")),
        campaign.predict({"t": [30, 70], "n": 1, "solvent": "A"}),
        campaign.predict([{"t": 30}, {"t": 70}], fixed={"n": 1, "solvent": "A"}),
    ):
        pd.testing.assert_frame_equal(found, expected.reset_index(drop=True))


def test_predict_asks_for_the_context():
    parameters = {"x": {"range": [0, 1]}, "humidity": {"range": [0, 100], "context": True}}
    with pytest.raises(NextrunError, match="context parameter humidity"):
        Campaign({**SPEC, "parameters": parameters}, ":memory:").predict({"x": 0.5})


def test_suggest_and_record_load_no_heavy_library(path):
    heavy = {"alembic", "psycopg", "plotly", "sklearn", "fastapi", "rich", "xlsxwriter", "scipy.stats"}
    script = (
        "import sys; from nextrun import Campaign; c = Campaign(sys.argv[1]); "
        "c.record(c.suggest(8).assign(y=range(8))); c.suggest(1); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True, check=True)
    assert "sqlalchemy" in loaded.stdout.split() and not heavy & set(loaded.stdout.split())
