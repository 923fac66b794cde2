import io
import threading
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

import nextrun.campaign.suggesting
from nextrun import Campaign


def test_a_robot_does_a_round(reactor, robot):
    runs = robot.post("/api/suggest", json={"n": 3, "fixed": {"solvent": "THF"}}).json()["rows"]
    assert [(run["run"], run["solvent"]) for run in runs] == [(1, "THF"), (2, "THF"), (3, "THF")]
    rows = [{"run": 1, "yield": 81.5, "impurity": 1}, {"run": 2, "status": "failed"}]
    assert robot.post("/api/record", json={"rows": rows}).json()["messages"]
    robot.post("/api/cancel", json={"runs": [3]}).raise_for_status()
    stored = robot.get("/api/runs").json()["rows"]
    assert [(run["status"], run["yield"]) for run in stored] == [
        ("done", 81.5),
        ("failed", None),
        ("cancelled", None),
    ]
    assert robot.get("/api/best").json()["rows"][0]["run"] == 1
    assert robot.get("/api/status").json()["counts"]["failed"] == 1


def test_an_answer_is_kept_until_the_runs_or_the_file_change(earlier, reactor, robot, file, monkeypatch):
    asked, status = [], Campaign.status
    monkeypatch.setattr(Campaign, "status", lambda *args: asked.append(args) or status(*args))

    def headline(query=""):
        return robot.get(f"/api/status{query}").json()["headline"]

    assert headline() == headline() != headline("?fix.solvent=THF")
    assert len(asked) == 2
    with Campaign(file) as elsewhere:
        elsewhere.record([{"temperature": 110, "solvent": "MeOH", "yield": 91, "impurity": 1.9}])
    assert "run 7" in headline()
    file.write_text(reactor.replace("max = 2", "max = 1"), encoding="utf-8")
    assert "run 1" in headline()


def test_predictions_are_those_of_python(earlier, robot, file):
    settings = [{"temperature": 105, "solvent": "MeOH"}]
    with Campaign(file) as campaign:
        expected = campaign.predict(settings).to_dict("records")[0]
    assert robot.post("/api/predict", json={"rows": settings}).json()["rows"][0] == pytest.approx(expected)


def test_a_mistake_names_its_row_and_field_and_changes_nothing(reactor, robot):
    robot.post("/api/suggest", json={"n": 2})
    answer = robot.post(
        "/api/record", json={"rows": [{"run": 1, "yield": "80"}, {"run": 2, "yield": "high"}]}
    )
    assert answer.status_code == 422
    assert [(fault["row"], fault["field"]) for fault in answer.json()["faults"]] == [(2, "yield")]
    assert robot.get("/api/runs?status=pending").json()["total"] == 2


def test_a_changed_value_needs_correct_and_stays_in_the_history(earlier, robot):
    rows = [{"run": 1, "yield": 66.25}]
    answer = robot.post("/api/record", json={"rows": rows})
    assert answer.status_code == 409
    assert "correct" in answer.json()["options"]
    robot.post("/api/record", json={"rows": rows, "correct": True}).raise_for_status()
    assert "66.25" in robot.get("/api/history?run=1").text
    assert "66.25" in robot.get("/history").text


@pytest.mark.parametrize(
    "body",
    [
        '{"fixed": {"\\ud800": 1}}',
        "",
        "{",
        "[]",
        '{"n": 0}',
        '{"n": 1537}',
        '{"n": "many"}',
        '{"batch": 2}',
        '{"fixed": {"solvent": [1]}}',
    ],
)
def test_a_malformed_request_gets_a_message(reactor, robot, body):
    answer = robot.post("/api/suggest", content=body, headers={"content-type": "application/json"})
    assert answer.status_code == 422
    assert answer.json()["message"]


def test_the_downloaded_sheet_goes_back_in_once(reactor, robot):
    robot.post("/api/suggest", json={"n": 2})
    sheet = pd.read_csv(io.BytesIO(robot.get("/api/download/pending.csv").content))
    filled = sheet.assign(**{next(name for name in sheet if name.startswith("yield")): [70, 80]}).to_csv(
        index=False
    )
    receipts = [robot.post("/api/record/sheet?name=runs.csv", content=filled).json() for _ in range(2)]
    assert [receipt["completed"] for receipt in receipts] == [[1, 2], []]
    assert (
        len(pd.read_excel(io.BytesIO(robot.get("/api/download/runs.xlsx").content), engine="openpyxl")) == 2
    )


def test_every_figure_and_the_report_can_be_fetched(earlier, robot):
    entries = robot.get("/api/figures").json()
    assert len(entries) > 5
    for entry in entries:
        options = {option["name"]: option["default"] for option in entry["options"]}
        assert robot.get(f"/api/figures/{entry['name']}", params=options).json()["data"]
    assert robot.get("/api/figures/nothing").status_code == 422
    report = robot.get("/api/download/report.html")
    assert report.headers["content-disposition"].startswith("attachment")
    assert robot.get("/api/status").json()["headline"] in report.text


def test_many_runs_come_a_page_at_a_time(reactor, robot):
    rows = [{"temperature": 50 + i / 10, "solvent": "THF", "yield": i} for i in range(250)]
    robot.post("/api/record", json={"rows": rows})
    table = robot.get("/api/runs?offset=248&limit=5").json()
    assert ([run["run"] for run in table["rows"]], table["total"]) == ([249, 250], 250)
    pages = [robot.get(f"/runs?page={number}").text for number in (1, 3, 99)]
    assert [page.count("run?number=") for page in pages] == [100, 50, 50]
    assert "Rows 201 to 250 of 250" in pages[1]


def test_pages_answer_and_results_go_in_while_a_batch_is_planned_and_it_can_be_stopped(
    earlier, robot, monkeypatch
):
    begun, resume = threading.Event(), threading.Event()
    plan = nextrun.campaign.suggesting.plan

    def held_plan(surrogates, n, fixed, progress):
        progress(1, n)
        begun.set()
        resume.wait(30)
        return plan(surrogates, n, fixed, progress)

    monkeypatch.setattr(nextrun.campaign.suggesting, "plan", held_plan)
    with ThreadPoolExecutor() as pool:
        suggestion = pool.submit(robot.post, "/api/suggest", json={"n": 5})
        assert begun.wait(30)
        assert robot.get("/api/planning").json() == {"active": True, "done": 1, "total": 5, "notes": []}
        assert robot.get("/runs").status_code == 200
        robot.post("/api/record", json={"rows": [earlier[0]]}).raise_for_status()
        robot.delete("/api/planning")
        resume.set()
    assert "stopped" in suggestion.result().json()["message"]
    assert robot.get("/api/runs").json()["total"] == 7


def test_the_reference_page_has_every_route(robot):
    page = robot.get("/docs").text
    assert all(path in page for path in robot.get("/openapi.json").json()["paths"])


def test_the_pages_say_which_code_page_the_campaign_file_was_read_in(reactor, robot, file):
    file.write_bytes(f"# Lösung für die Prüfung\n{reactor}".encode("cp1252"))
    assert all("1252" in robot.get(path).text for path in ("/", "/runs", "/file"))
