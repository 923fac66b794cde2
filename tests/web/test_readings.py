"""Bounds, grades, replicates, labels and conditional settings in the browser."""

from playwright.sync_api import expect

FILE = """
seed = 1
[parameters]
additive = { values = ["none", "A"] }
dose = { range = [1, 5], only_if = "additive != 'none'" }
[outcomes]
y = { goal = "max", replicates = ["H1", "H2"], noise = "y_sd" }
z = { max = 1 }
total = { formula = "y + z" }
stable = { values = ["fail", "pass"], min = "pass" }
[sheet]
blocks = ["lot"]
date = "date"
"""


def test_each_kind_is_typed_shown_and_corrected(file, server, robot, page):
    file.write_text(FILE, encoding="utf-8")
    rows = [{"additive": "A", "dose": d, "H1": d, "z": d / 4, "stable": "pass"} for d in (1, 2, 3, 4)]
    robot.post("/api/record", json={"rows": rows}).raise_for_status()
    robot.post("/api/suggest", json={"fixed": {"additive": "none"}}).raise_for_status()
    page.goto(server.link)
    expect(page.get_by_label("dose of run 5")).to_have_value("")
    typed = {"H1": "4", "H2": "6", "y_sd": "0.5", "z": "<0.1", "stable": "fail", "lot": "B"}
    for name, text in (typed | {"date (sheet)": "2024-02-01"}).items():
        page.get_by_label(f"{name} of run 5").fill(text)
    page.get_by_role("button", name="Save the results").click()
    expect(page.get_by_text("Recorded run 5.")).to_be_visible()

    page.goto(f"{server.address}/run?number=5")
    expect(page.get_by_label("The run as stored")).to_contain_text("<5.1")
    expect(page.locator("[name=z]")).to_have_value("<0.1")
    page.locator("[name=z]").fill("<0.2")
    page.locator("[name=H1]").fill("")
    page.locator("[name=stable]").select_option("pass")
    page.get_by_role("button", name="Save the correction").click()
    expect(page.get_by_label("The run as stored")).to_contain_text("<6.2")
    run = robot.get("/api/runs").json()["rows"][4]
    names = ("dose", "y", "y_sd", "z", "z_bound", "stable", "lot")
    assert [run[name] for name in names] == [None, 6, 0.5, 0.2, "<", "pass", "B"]
    assert "pass" in robot.get("/parts/prediction?fix.additive=none&fix.dose=1").raise_for_status().text
    for path in ("/runs", "/history", "/what-if", "/parts/model-best"):
        assert "nan" not in robot.get(path).raise_for_status().text
