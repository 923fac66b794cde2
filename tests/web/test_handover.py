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


def test_each_verdict_stands_beside_its_own_settings_and_leads_to_its_document(
    surveyed, robot, page, server, accessible
):
    for run, y in ((2, 1.5), (7, 0.5)):
        (planned,) = robot.post("/api/confirm", json={"n": 1, "run": run}).json()["rows"]
        robot.post("/api/record", json={"rows": [planned | {"y": y}]})
    assert [row["verdict"] for row in robot.get("/api/confirmations").json()["rows"]] == [
        "not confirmed",
        "confirmed",
    ]
    page.goto(server.link)
    page.get_by_role("link", name="Set-point", exact=True).click()
    expect(page.locator("#chosen")).to_contain_text("Confirmation 2 is for this set-point")
    expect(page.locator("#chosen")).not_to_contain_text("Confirmation 1")
    assert "No confirmation is for exactly this set-point" in robot.get("/parts/set-point?run=1").text
    expect(page.locator("#confirmation-1 .verdict.error")).to_contain_text("at a = 0 and b = 0.25")
    expect(page.locator("#confirmation-2 .verdict.success")).to_contain_text("at a = 0.25 and b = 0.25")
    accessible(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="document of confirmation 1").click()
    document = download.value.path().read_text(encoding="utf-8")
    assert "Do not hand this set-point over" in document
    page.set_content(document)
    accessible(page)


def test_the_set_point_of_no_choice_and_of_a_run_with_a_fixed_value(surveyed, robot):
    for part in ("handover", "set-point", "window"):
        assert robot.get(f"/parts/{part}?run=").text == robot.get(f"/parts/{part}").text
    text = robot.get("/parts/set-point?run=2&fix.a=0.1").text
    assert "settings of run 2, but with another a" in text
    assert "run 2 had 0<" in text


def test_the_window_follows_the_chosen_run(surveyed, robot, page, server):
    page.goto(server.link)
    page.goto(f"{page.url.split('?')[0].rstrip('/')}/set-point?run=8")
    (a, b) = (row["set_point"] for row in robot.get("/api/window?run=8").json()["rows"])
    assert [a, b] != [row["set_point"] for row in robot.get("/api/window").json()["rows"]]
    expect(page.locator("#window td:nth-child(3)")).to_have_text([f"{a:g}", f"{b:g}"])
    plot = page.locator("[data-figure=window] .plot")
    plot.scroll_into_view_if_needed()
    expect(plot.locator(".legend")).to_contain_text("set-point")
    assert plot.evaluate("plot => plot.data.find(({ name }) => name === 'set-point').y") == [b]


def test_a_robot_and_the_results_page_get_the_effects(surveyed, robot):
    rows = robot.get("/api/effects?outcome=y&fix.b=0.5").json()["rows"]
    assert [(row["term"], row["matters"]) for row in rows] == [("a", "yes"), ("a:a", "no")]
    assert rows[0]["effect"] == pytest.approx(1, abs=0.02)
    assert robot.get("/api/effects?outcome=z").status_code == 422
    assert "effect on y" in robot.get("/parts/effects").text
    assert "a:b" in robot.get("/api/download/effects.csv").text
