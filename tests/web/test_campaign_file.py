import base64
import re
import socket
import tomllib

import pytest

from nextrun import Campaign, NextrunError
from nextrun.web.campaign_file import accept_edit, hide_secrets

SECRETS = [
    'storage = "postgresql://ann:hunter2@db.example/lab"',
    "'storage' = 'postgresql://ann:p@ss/hunter2@db.example/lab'  # shared",
    'storage = "postgresql://db.example/lab?user=ann&password=hunter2"',
    'storage = """postgresql://ann:\\\n  hunter2@db.example/lab"""',
    '# storage = "postgresql://ann:hunter2@db.example/old"',
]
REST = '\n[parameters]\ntime = { range = [1, 9], unit = "min" }\n'


def save(robot, change):
    shown = robot.get("/api/file").json()
    return robot.put("/api/file", json={"text": change(shown["text"]), "version": shown["version"]})


@pytest.mark.parametrize("line", SECRETS)
def test_a_password_is_hidden_and_survives_an_edit(line, tmp_path):
    shown = hide_secrets(line + REST)
    assert "hunter2" not in shown
    assert accept_edit(shown.replace("9]", "12]"), line + REST, tmp_path) == line + REST.replace("9]", "12]")


@pytest.mark.parametrize("line", SECRETS)
def test_a_hidden_line_cannot_be_moved_into_a_value_that_pages_show(line, tmp_path):
    stand_in = hide_secrets(line)
    with pytest.raises(NextrunError) as refusal:
        accept_edit(REST.replace('"min"', f"'''\n{stand_in}\n'''"), line + REST, tmp_path)
    assert "hunter2" not in str(refusal.value)


def test_a_broken_file_keeps_its_storage_and_paths_when_it_is_mended(tmp_path):
    head = SECRETS[0] + '\ncandidates = "../shared.csv"'
    broken = head + REST.replace("9]", "9")
    assert accept_edit(hide_secrets(head + REST), broken, tmp_path) == head + REST


@pytest.mark.parametrize("before", ["", 'storage = "runs.db"', SECRETS[0]])
@pytest.mark.parametrize("after", ["postgresql://elsewhere.example/lab", "../runs.db", "other.db"])
def test_storage_cannot_be_moved(before, after, tmp_path):
    with pytest.raises(NextrunError, match="storage cannot be"):
        accept_edit(f'storage = "{after}"' + REST, before + REST, tmp_path)


@pytest.mark.parametrize(
    "path", ["../outside.csv", "{outside}", "link.csv", "sub/../../outside.csv", "..\\outside.csv"]
)
@pytest.mark.parametrize("key", ["candidates", "descriptors"])
def test_a_path_outside_the_folder_is_refused_unread(reactor, robot, file, link, key, path):
    outside = file.parent.parent / "outside.csv"
    outside.write_text("private,header\n1,2\n")
    if path == "link.csv":
        link(file.parent / path, outside)
    entry = f"{key} = '{path.format(outside=outside)}'"
    edit = ("seed = 1", entry) if key == "candidates" else ('"THF"]', f'"THF"], {entry}')
    answer = save(robot, lambda text: text.replace(*edit))
    assert "in the campaign's folder" in answer.json()["message"]
    assert file.read_text(encoding="utf-8") == reactor


def test_a_path_inside_the_folder_is_used(reactor, robot, file):
    (file.parent / "plate.csv").write_text("temperature,solvent\n77,THF\n")
    save(robot, lambda text: 'candidates = "plate.csv"\n' + text).raise_for_status()
    assert robot.post("/api/suggest", json={}).json()["rows"][0]["temperature"] == 77


def test_a_password_is_in_no_page_or_log_when_the_file_is_broken(reactor, robot, file, caplog):
    file.write_text('storage = "postgresql://ann:hunter2@db.example/lab\n' + reactor, encoding="utf-8")
    for path in ("/", "/file", "/results", "/api/file", "/api/spec", "/api/status"):
        assert "hunter2" not in robot.get(path, headers={"accept": "text/html"}).text
    assert "hunter2" not in caplog.text


def test_a_password_is_in_no_page_or_log_when_the_database_is_down(reactor, robot, file, caplog):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"postgresql://ann:hunter2@127.0.0.1:{deaf.getsockname()[1]}/lab"
        file.write_text(f'storage = "{url}"\n{reactor}', encoding="utf-8")
        page = robot.get("/file").text
    assert 'id="broken"' in page
    assert "hunter2" not in page + caplog.text


def test_an_unexpected_error_is_logged_without_its_password(reactor, robot, monkeypatch, caplog):
    def fail(self):
        raise RuntimeError("cannot reach postgresql://ann:" + "hunter2@db.example/lab")

    monkeypatch.setattr(Campaign, "runs", fail)
    answer = robot.get("/api/runs")
    assert answer.status_code == 500
    assert "RuntimeError: cannot reach" in caplog.text
    assert "ann:hunter2" not in caplog.text + answer.text


def test_a_broken_file_can_be_mended_from_the_page(reactor, robot, file):
    file.write_text(reactor.replace("range", "rnage"), encoding="utf-8")
    page = robot.get("/", headers={"accept": "text/html"})
    assert "rnage" in page.text
    assert "Edit the campaign file" in page.text
    save(robot, lambda text: text.replace("rnage", "range")).raise_for_status()
    assert robot.get("/").status_code == 200


def test_an_edit_that_does_not_fit_the_runs_is_not_saved(earlier, reactor, robot, file):
    answer = save(robot, lambda text: text.replace("[outcomes]", "time = { range = [1, 9] }\n[outcomes]"))
    assert "earlier" in answer.json()["message"]
    assert file.read_text(encoding="utf-8") == reactor


def test_a_stale_page_cannot_undo_another_edit(reactor, robot, file):
    shown = robot.get("/api/file").json()
    file.write_text(reactor.replace("150", "160"), encoding="utf-8")
    assert "reload the page" in robot.put("/api/file", json=shown).json()["message"]
    assert "160" in file.read_text(encoding="utf-8")


def test_a_save_carries_the_text_that_its_author_saw(reactor, robot, file):
    first = {"text": reactor.replace("150", "160"), "seen": reactor}
    for _ in range(2):  # a retry is no conflict
        robot.put("/api/file", json=first).raise_for_status()
    answer = robot.put("/api/file", json={"text": reactor.replace("150", "140"), "seen": reactor})
    assert re.search(r"You saw: .*150.*\nIt now has: .*160", answer.json()["message"])
    assert file.read_text(encoding="utf-8") == first["text"]


@pytest.mark.parametrize("storage", ["", 'storage = "runs.db"\n'])
def test_an_edit_is_checked_against_the_runs_though_the_file_was_broken(reactor, robot, file, storage):
    file.write_text(storage + reactor, encoding="utf-8")
    with Campaign(file) as campaign:
        campaign.record([{"temperature": 60, "solvent": "THF", "yield": 5}])
    file.write_text(storage + reactor.replace("150]", "150"), encoding="utf-8")
    assert "convert" in save(robot, lambda _: storage + reactor.replace("°C", "K")).json()["message"]
    save(robot, lambda _: storage + reactor).raise_for_status()


def test_a_refused_sheet_leaves_no_campaign(robot, file):
    sheet = b"x,y\n1,5\n2,trace\n3,7\n4,9\n"
    proposed = robot.post("/api/setup/roles?name=old.csv", content=sheet).json()
    assert [(each["header"], each["role"]) for each in proposed] == [("x", "parameter"), ("y", "maximize")]
    text = robot.post("/api/setup/draft?name=old.csv&minimize=y", content=sheet).json()["text"]
    new = {"text": text, "name": "old.csv", "data": base64.b64encode(sheet).decode()}
    assert "trace" in robot.post("/api/setup/create", json=new).json()["message"]
    assert not list(file.parent.iterdir())
    new["text"] = text.replace("# cells.y.trace = ...", "cells.y.trace = 0")
    for _ in range(2):
        robot.post("/api/setup/create", json=new).raise_for_status()
    assert [run["y"] for run in robot.get("/api/runs").json()["rows"]] == [5, 0, 7, 9]


def test_a_new_campaign_does_not_inherit_a_database(reactor, robot, file):
    with Campaign(file) as campaign:
        campaign.record([{"temperature": 60, "solvent": "THF", "yield": 5}])
    file.unlink()
    assert "reactor.db" in robot.put("/api/file", json={"text": reactor}).json()["message"]
    assert not file.exists()


def test_the_form_writes_what_was_typed(robot, file):
    form = {
        "parameters": [
            {
                "name": "flow rate",
                "unit": "mL/min",
                "low": "0,5",
                "high": "20",
                "log": True,
                "role": "per_batch",
            },
            {"name": "base", "kind": "categories", "levels": '2,6-lutidine\r\n19\n"DBU"\n'},
            {"name": "minutes", "kind": "numbers", "levels": "5\n7,5"},
        ],
        "outcomes": [
            {"name": "pH", "goal": "target", "target": "7"},
            {"name": "wall", "goal": "none", "max": "150"},
        ],
        "rules": "`flow rate` * minutes <= 100\n",
    }
    robot.post("/api/setup/form", json=form).raise_for_status()
    assert tomllib.loads(file.read_text(encoding="utf-8")) == {
        "rules": ["`flow rate` * minutes <= 100"],
        "parameters": {
            "flow rate": {"range": [0.5, 20], "log": True, "per_batch": True, "unit": "mL/min"},
            "base": {"values": ["2,6-lutidine", "19", '"DBU"']},
            "minutes": {"values": [5, 7.5]},
        },
        "outcomes": {"pH": {"goal": 7}, "wall": {"max": 150}},
    }
    form["rules"] = ""
    assert robot.post("/api/setup/form", json=form).status_code == 422  # never over an existing campaign


def test_the_form_names_every_mistake_at_once(robot, file):
    form = {
        "parameters": [{"name": "a", "low": "ten"}, {"name": "a", "kind": "numbers", "levels": "1, 2"}],
        "outcomes": [{"name": ""}],
    }
    faults = robot.post("/api/setup/form", json=form).json()["faults"]
    assert [(fault["field"], fault["row"]) for fault in faults] == [
        ("parameters.low", 1),
        ("parameters.high", 1),
        ("parameters.name", 2),
        ("parameters.levels", 2),
        ("outcomes.name", 1),
    ]
    assert not file.exists()
