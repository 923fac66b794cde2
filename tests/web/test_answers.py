"""Results, What if, Set-point and Checks, in real Chromium."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.web.actions import press, record, stored, visit

PLANE = "[parameters]\na = { range = [0, 10] }\nb = { range = [0, 10] }\n[outcomes]\n"
MAXIMIZED = 'y = { goal = "max" }\n'
A, B = np.random.default_rng(0).uniform(0, 10, (2, 12)).round(1)
PHONE = {"viewport": {"width": 390, "height": 700}, "has_touch": True, "is_mobile": True}


def box(page, name):
    return page.get_by_role("textbox", name=name, exact=True)


def drawn(page, name):
    figure = page.locator(f"[data-figure={name}]")
    figure.scroll_into_view_if_needed()
    expect(figure.locator(".legend")).to_be_visible()
    return figure


def point_at(page, point):
    """Plotly listens on a layer above its points."""
    place = point.bounding_box()
    centre = place["x"] + place["width"] / 2, place["y"] + place["height"] / 2
    page.mouse.move(*centre)
    return centre


@pytest.fixture
def trade_offs(campaign):
    """21 runs, all on the front, with too many columns for a page. Run 22 repeats run 11."""
    x = np.append(np.arange(21), 10)
    idle = {f"a_long_name_of_a_setting_{i}": 1000.125 for i in range(7)}
    parameters = "".join(f"{name} = {{ values = [{value}] }}\n" for name, value in idle.items())
    outcomes = MAXIMIZED + 'cost = { goal = "min", noise = 0.3 }\ncolour = {}'
    columns = {"x": x, "y": x + 0.0, "cost": x + 0.4 * (np.arange(22) == 21), "colour": "amber"}
    campaign(
        f"[parameters]\nx = {{ range = [0, 20] }}\n{parameters}[outcomes]\n{outcomes}", **columns, **idle
    )


def test_a_trade_off_is_clicked_on_the_front_and_confirmed(trade_offs, page, server, robot, accessible):
    visit(page, server, "/results")
    best = page.get_by_role("region", name="The best runs")
    expect(best.get_by_role("cell", name="amber")).to_have_count(21)
    assert best.evaluate("(region) => region.scrollHeight <= region.clientHeight")

    front = drawn(page, "front").locator(".scatterlayer .point")
    centre = point_at(page, front.nth(10))
    expect(page.locator(".hovertext")).to_contain_text(re.compile(r"Mean of runs 11 and 22.*cost: 10\.2"))
    page.mouse.click(*centre)
    expect(page.get_by_role("combobox", name="Trade-off")).to_have_value("11")
    accessible(page)
    press(page, "Use as the set-point")
    expect(page.locator(".answer")).to_have_text("The settings of run 11")

    front = drawn(page, "front").locator(".scatterlayer .point")
    page.mouse.click(*point_at(page, front.nth(15)))
    expect(page.locator(".answer")).to_have_text("The settings of run 6")
    page.get_by_role("combobox", name="Trade-off").press("ArrowUp")
    expect(page.locator(".answer")).to_have_text("The settings of run 7")
    press(page, "Plan confirmation runs")
    expect(page.get_by_text("3 runs waiting")).to_be_visible()
    assert stored(robot, "x")[22:] == [(6,)] * 3

    record(robot, *({"run": run, "y": 6, "cost": 16} for run in (23, 24, 25)))
    page.get_by_role("link", name="See the confirmation").click()
    expect(page.locator(".verdict.error")).to_contain_text("Not confirmed")
    rows = page.get_by_role("region", name="Measured against predicted").locator("tbody tr")
    expect(rows).to_have_text([re.compile(r"y.*yes", re.S), re.compile(r"cost.*16[.0]*\s*no", re.S)])
    expect(page.get_by_text("Choose a trade-off to see its settings")).to_be_visible()  # run 7 is given up
    accessible(page)


def test_the_printed_report_has_every_trade_off_within_the_page(trade_offs, browser, robot, accessible):
    with browser.new_context() as context:
        page = context.new_page()
        report = robot.get("/api/download/report.html").text
        page.set_content(re.sub(r"<script>.*?</script>", "", report, flags=re.S))  # the tables need none
        accessible(page)
        page.emulate_media(media="print")
        tables = page.locator("section", has=page.get_by_role("heading", name="The best runs")).locator(
            "table"
        )
        assert {table.locator("tbody tr").count() for table in tables.all()} == {21}
        assert {"x", "cost, predicted", "colour"} <= set(tables.locator("th").all_inner_texts())
        assert tables.get_by_role("cell", name="amber").count() == 21
        assert all(
            table.evaluate("(t) => t.offsetWidth <= t.parentNode.clientWidth") for table in tables.all()
        )


def test_a_long_list_of_best_runs_says_that_it_goes_on(campaign, page, server):
    campaign(PLANE + "y = { max = 1 }", a=np.arange(30) / 3, b=1, y=0)
    page.route("**/plotly.min.js", lambda route: route.fulfill(body=""))
    page.route("**/parts/figures", lambda route: route.fulfill(body=""))
    visit(page, server, "/results")
    runs = page.get_by_role("region", name="The best runs").get_by_role("rowheader")
    expect(runs).to_have_count(25)
    page.get_by_label("Show all 30 rows").check()
    expect(runs).to_have_count(30)


def test_where_no_run_qualifies_the_place_and_the_reasons_are_named(campaign, page, server):
    text = f'rules = ["a + b <= 15"]\n{PLANE}{MAXIMIZED}z = {{ max = 1 }}'
    campaign(text, a=[1, 2, 9, 9, 9, 9], b=[1, 2, 1, 2, 3, 9], y=1, z=[0, 0, 5, 5, None, 0])
    page.route("**/parts/figures*", lambda route: route.fulfill(body=""))
    visit(page, server, "/results?fix.a=9,0")
    expect(page.locator(".answer")).to_have_text(
        "No run at a = 9 is within all the limits and rules yet: the limit on z is missed in 2 runs, "
        "z is missing in 1 run and the rule 'a + b <= 15' is broken in 1 run."
    )
    expect(page.locator(".facts")).to_contain_text("0 of 4 at a = 9, and 2 of 6 in all")


def test_failures_are_traced_and_maps_open_on_what_matters(campaign, page, server):
    idle, a, b, c, hot = np.random.default_rng(1).uniform(0, 10, (5, 30)).round(1)
    names = "".join(f"{name} = {{ range = [0, 10] }}\n" for name in ("idle", "a", "b", "c", "hot"))
    results = {"y": np.where(hot > 7, None, a + b), "z": np.where(hot > 7, None, c + a / 3)}
    settings = {"idle": idle, "a": a, "b": b, "c": c, "hot": hot}
    status = np.where(hot > 7, "failed", "done")
    campaign(
        f"[parameters]\n{names}[outcomes]\n{MAXIMIZED}z = {{ max = 30 }}",
        status=status,
        **settings,
        **results,
    )
    visit(page, server, "/results")
    expect(page.locator(".advice")).to_contain_text("Failures go with hot")
    expect(drawn(page, "importance").locator(".legend")).to_contain_text("failed runs")

    def axes(name):
        return [page.locator(f"[data-figure={name}] [name={axis}]").input_value() for axis in "xy"]

    assert "hot" in axes("feasibility")
    assert axes("prediction") == ["a", "b"]
    page.locator("[data-figure=prediction] [name=outcome]").select_option("z")
    assert axes("prediction") == ["a", "c"]


def test_checks_show_a_slip_a_shift_and_a_head_start(campaign, page, server, robot, file, accessible):
    x = np.random.default_rng(0).integers(50, 151, 40)
    truth = 90 - (x - 110) ** 2 / 80 + 4 * np.sin(x / 5)  # a parabola alone needs no head start
    y = (truth + np.random.default_rng(1).normal(0, 0.5, 40) - 7 * (np.arange(40) >= 24)).round(1)
    y[5] /= 10
    file.with_name("old.csv").write_text(
        "x,y\n" + "".join(f"{a},{b / 2}\n" for a, b in zip(x, truth, strict=True))
    )
    campaign(
        f'related.old = "old.csv"\n[parameters]\nx = {{ range = [50, 150] }}\n[outcomes]\n{MAXIMIZED}',
        x=x,
        y=y,
    )
    visit(page, server, "/checks")
    expect(page.locator(".outliers")).to_contain_text(f"Was it {y[5] * 10:g}?")
    expect(page.get_by_text("lower since run 25")).to_be_visible()
    expect(page.get_by_role("row", name="Related: old").locator(".number")).to_have_text(
        re.compile(r"1\.00|0\.9")
    )
    drawn(page, "shifts")
    accessible(page)
    page.get_by_role("link", name="Enter a repeat").click()
    expect(box(page, "y")).to_be_focused()
    page.keyboard.type(f"{y[5]:.2f}\n")
    expect(page.get_by_text("Added run 41")).to_be_visible()
    assert stored(robot, "x", "note")[40] == (x[5], "repeat of run 6")


def test_what_if_keeps_boxes_sliders_and_prediction_together(campaign, page, server, accessible):
    campaign(PLANE + MAXIMIZED + "colour = {}", a=A, b=B, y=10 * A + B, colour="amber")
    visit(page, server, "/what-if")
    prediction = page.locator("#prediction")
    expect(prediction).to_contain_text("recorded as text")
    expect(page.get_by_role("button", name="Use")).to_be_visible()
    accessible(page)

    box(page, "a").fill("")
    expect(box(page, "a")).to_have_attribute("aria-invalid", "true")
    box(page, "b").fill("")
    with page.expect_response(re.compile(r"fix\.b=4$")):
        page.keyboard.type("4")
    expect(prediction).not_to_have_attribute("aria-busy", "true")
    page.keyboard.type(",5")
    expect(box(page, "b")).to_have_value("4,5")

    page.get_by_role("slider", name="a, slider").fill("5")
    expect(prediction).to_contain_text(re.compile(r"54\.[45]"))
    page.get_by_role("link", name="History").click()
    page.go_back()
    expect(prediction).to_contain_text(re.compile(r"54\.[45]"))
    for name, typed, slid in (("a", "5", "5"), ("b", "4,5", "4.5")):
        expect(box(page, name)).to_have_value(typed)
        expect(page.get_by_role("slider", name=f"{name}, slider")).to_have_value(slid)


@pytest.mark.parametrize("runs", [1, 12])
def test_nothing_is_recommended_after_one_run_or_on_noise(campaign, page, server, runs):
    campaign(PLANE + MAXIMIZED, a=A[:runs], b=B[:runs], y=np.random.default_rng(2).normal(size=runs))
    visit(page, server, "/what-if")
    said = "y is not known yet" if runs == 1 else "the model of y does not predict runs"
    expect(page.locator("#model-best")).to_contain_text(said)
    expect(page.get_by_role("button", name="Use")).to_be_hidden()
    expect(page.locator("#prediction")).to_contain_text("rely on it")


def test_a_mixture_keeps_its_total_and_its_maps_keep_their_runs(campaign, page, server, robot):
    ranges = {"a": (0, 70), "b": (0, 70), "c": (0, 25), "d": (0, 90)}
    parts = "".join(f"{name} = {{ range = {list(ends)}, step = 1 }}\n" for name, ends in ranges.items())
    a, b, c = np.array([[5, 10, 20, 30, 10, 60], [5, 20, 10, 30, 50, 10], [5, 10, 20, 10, 5, 20]])
    text = f'rules = ["a + b + c + d == 100"]\n[parameters]\n{parts}[outcomes]\n{MAXIMIZED}'
    campaign(text, a=a, b=b, c=c, d=100 - a - b - c, y=a)
    visit(page, server, "/what-if")
    for moved, expected in (("10", ["32", "25", "33"]), ("68", ["8", "16", "8"])):
        page.get_by_role("slider", name="a, slider").fill(moved)
        expect(box(page, "c")).to_have_value(expected[1])
        found = [box(page, name).input_value() for name in "bcd"]
        assert sorted(found) == sorted(expected)
    expect(page.get_by_text("break the rule")).to_have_count(0)
    page.get_by_label("make up its total").uncheck()
    box(page, "a").fill("50")
    expect(page.get_by_text("break the rule")).to_be_visible()

    chart = robot.get("/api/figures/prediction?x=a&y=b").json()
    (veil,) = (trace for trace in chart["data"] if trace["type"] == "heatmap")
    across, up = np.meshgrid(veil["x"], veil["y"])
    assert (np.array(veil["z"]) == 1).tolist() == (across + up > 100).tolist()


def test_on_a_phone_the_prediction_stays_in_sight_and_a_swipe_scrolls(campaign, browser, server):
    names = [f"x{i}" for i in range(9)]
    columns = dict(zip(names, np.random.default_rng(0).random((9, 5)), strict=True))
    parameters = "".join(f"{name} = {{ range = [0, 1] }}\n" for name in names)
    campaign(f"[parameters]\n{parameters}[outcomes]\n{MAXIMIZED}", y=np.arange(5), **columns)
    with browser.new_context(**PHONE) as context:
        page = context.new_page()
        visit(page, server, "/what-if")
        for name in ("x0", "x8"):
            page.get_by_role("slider", name=f"{name}, slider").focus()
            expect(page.locator("#prediction b").first).to_be_in_viewport(ratio=1)

        visit(page, server, "/results")
        place, before = drawn(page, "progress").locator(".nsewdrag").bounding_box(), page.evaluate("scrollY")
        x, y, touch = place["x"] + 100, place["y"] + 150, context.new_cdp_session(page)
        for step, kind in enumerate(["touchStart", *["touchMove"] * 5]):
            points = [{"x": x + 5 * step, "y": y - 25 * step}]
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        page.wait_for_function(f"() => scrollY > {before + 50}")
