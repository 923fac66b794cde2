import pytest
from playwright.sync_api import expect

PLANE = """
aim = "window"
parameters = { a = { range = [0, 1] }, b = { range = [0, 1] } }
outcomes = { y = { max = 1 } }
"""


@pytest.fixture
def surveyed(file, robot):
    file.write_text(PLANE, encoding="utf-8")
    assert robot.get("/api/window").json()["rows"] == []
    rows = [{"a": a / 4, "b": b / 4, "y": (a + b) / 4} for a in range(5) for b in range(5)]
    robot.post("/api/record", json={"rows": rows}).raise_for_status()


def test_a_robot_gets_the_window_and_confirms_it(surveyed, robot):
    held, free = robot.get("/api/window?fix.a=0.25").json()["rows"]
    assert held == {"parameter": "a", "low": 0.25, "set_point": 0.25, "high": 0.25}
    assert free["high"] == pytest.approx(0.75, abs=0.02)
    runs = robot.post("/api/confirm", json={"n": 2, "run": 2}).json()["rows"]
    assert runs == [{"run": run, "a": 0, "b": 0.25} for run in (26, 27)]
    robot.post("/api/record", json={"rows": [run | {"y": 0.25} for run in runs]})
    assert robot.get("/api/status").json()["advice"][0].startswith("Confirmed")
    assert robot.post("/api/confirm", json={"run": 99}).status_code == 422


def test_the_pages_show_the_window_and_ask_for_its_confirmation(surveyed, page, server):
    page.goto(server.link)
    page.get_by_role("link", name="Set-point", exact=True).click()
    page.get_by_role("button", name="Plan confirmation runs").click()
    expect(page.get_by_text("at its riskiest corners")).to_be_visible()
    page.get_by_role("link", name="See the confirmation").click()
    expect(page.get_by_role("region", name="The operating window")).to_contain_text("the limit on y")
    page.locator("[data-figure=window]").scroll_into_view_if_needed()
    expect(page.locator("[data-figure=window] .legend")).to_contain_text("set-point")
