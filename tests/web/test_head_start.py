"""The app with cheap runs, and with files that an edit from the browser names."""

import pytest

SCALED = """\
[parameters]
x = { range = [0, 1] }
litres = { values = [1, 50], final = 50, run_cost = [1, 10] }

[outcomes]
y = { goal = "max" }
"""


def test_the_level_can_be_chosen_and_its_cost_is_shown(file, robot):
    file.write_text(SCALED, encoding="utf-8")
    assert '<select name="fix.litres"' in robot.get("/").text
    (run,) = robot.post("/api/suggest", json={"n": 1, "fixed": {"litres": "1"}}).json()["rows"]
    assert run["litres"] == 1
    robot.post("/api/record", json={"rows": [{"run": 1, "y": 3}]}).raise_for_status()
    assert robot.get("/api/status").json()["spent"] == 1
    assert "1 run at 1 (1 each)" in robot.get("/parts/summary").text
    for page in ("/results", "/what-if", "/parts/pending", "/parts/figures", "/parts/model-best"):
        robot.get(page).raise_for_status()
    assert 'value="50"' in robot.get("/what-if").text


@pytest.mark.parametrize(
    "edited",
    [f'{SCALED}[related]\nold = "../old.csv"\n', SCALED.replace("range = [0, 1]", 'values = "../old.csv"')],
)
def test_an_edit_cannot_name_a_file_outside_the_folder(file, robot, edited):
    (file.parent.parent / "old.csv").write_text("x,y\n0.5,1\n", encoding="utf-8")
    answer = robot.put("/api/file", json={"text": edited})
    assert "must name a file in the campaign's folder" in answer.text and not file.exists()
