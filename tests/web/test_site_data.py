"""In a real Chromium that lets no site store anything."""

import json

import pytest
from playwright.sync_api import expect

from tests.web.actions import press, stored


@pytest.fixture
def page(browser, chromium, tmp_path):
    (profile := tmp_path / "profile" / "Default").mkdir(parents=True)
    blocked = {"profile": {"default_content_setting_values": {"cookies": 2}}}
    (profile / "Preferences").write_text(json.dumps(blocked))
    with browser.browser_type.launch_persistent_context(profile.parent, executable_path=chromium) as context:
        yield context.pages[0]


def test_the_app_works_and_its_token_stays_with_it(reactor, page, server, serve, robot, tmp_path):
    page.goto(server.link)
    assert not page.evaluate("sessionStorage instanceof Storage")
    press(page, "Suggest runs")
    page.get_by_label("yield of run 1").fill("81.5")
    page.get_by_role("link", name="All runs").click()
    page.get_by_role("link", name="Next runs").click()
    expect(page.get_by_label("yield of run 1")).to_have_value("81.5")
    page.reload()
    expect(page.get_by_label("yield of run 1")).to_have_value("81.5")
    press(page, "Save the results")
    expect(page.get_by_text("Recorded run 1.")).to_be_visible()
    assert stored(robot, "yield")[0] == (81.5,)

    assert server.token in page.evaluate("name")
    page.route("**/plain", lambda route: route.fulfill(body="Another program on this computer"))
    page.evaluate("address => { location = address }", f"{serve(tmp_path / 'other.toml').address}/plain")
    expect(page.get_by_text("Another program")).to_be_visible()
    assert page.evaluate("name") == ""
