import re

import pytest

from nextrun import NextrunError
from nextrun.report import render_report, write_report
from tests.analysis.campaigns import LIMITED, MAX, SHAPES, WITH_CONTEXT, cube, simulated

pytestmark = pytest.mark.filterwarnings("error")

MARKUP = "<b>a</b> %{x} $b$ &amp;"
SCRIPT = "</script><img src=x>"


def visible(page):
    return re.sub(r"<(script|style).*?</\1>", "", page, flags=re.DOTALL)


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_of_campaign_has_a_report_with_its_answer_first(shape):
    text = visible(render_report(SHAPES[shape](), shape))
    assert text.index('class="answer"') < text.index("<h2>")
    assert not re.search(r"\b(nan|inf|None)\b", text)


@pytest.mark.parametrize(
    ("fixed", "words"),
    [
        ({"humidity": 50}, "near humidity = 50"),
        ({"humidity": 500}, "No run has been done"),
        ({"x0": 1}, "No setting"),
    ],
)
def test_a_report_is_for_the_fixed_settings(fixed, words):
    assert words in visible(
        render_report(simulated(WITH_CONTEXT, {"y": MAX}, 30, rules=["x0 < 0.9"]), "", fixed)
    )


def test_the_storage_address_is_not_in_the_report():
    page = render_report(simulated(cube(1), LIMITED, 3, storage="postgresql://lab:hunter2@dbhost/runs"), "")
    assert "hunter2" not in page
    assert "dbhost" not in page


def test_a_report_replaces_no_file_but_a_page(tmp_path):
    (tmp_path / "reactor.db").write_text("runs")
    with pytest.raises(NextrunError, match="would replace"):
        write_report(tmp_path / "reactor.db", SHAPES["no runs"](), "")
    assert (tmp_path / "reactor.db").read_text() == "runs"


def test_the_file_draws_and_prints_offline_and_shows_names_as_typed(tmp_path, chromium):
    from playwright.sync_api import sync_playwright

    parameters = {MARKUP: {"range": [0, 1]}, "s": {"values": [SCRIPT, "b"]}}
    surrogates = simulated(parameters, {SCRIPT: {"goal": "max", "min": 0, "unit": "<i>"}}, 8)
    path = write_report(tmp_path / "report.html", surrogates, SCRIPT)
    requests, errors = [], []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(path.as_uri())
        page.pdf()
        assert page.locator(".js-plotly-plot").count() == page.locator("figure").count() > 8
        assert page.inner_text("h1") == SCRIPT
        assert MARKUP in page.locator(".xtitle").all_text_contents()
        assert f"{SCRIPT} (<i>)" in page.locator(".ytitle").all_text_contents()
        page.locator("figure", has_text="Uncertainty").locator(".nsewdrag").hover(force=True)
        assert page.locator(".hovertext").text_content().startswith(f"{MARKUP}: 0.5")
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
    assert not errors
