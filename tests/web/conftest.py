import json
import threading
from contextlib import ExitStack
from importlib.util import find_spec

import httpx
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from nextrun.web import LocalServer
from tests.web.actions import record

REACTOR = """\
seed = 1

[parameters]
temperature = { range = [50, 150], step = 1, unit = "°C" }
solvent = { values = ["MeOH", "THF"] }

[outcomes]
yield = { goal = "max", unit = "%" }
impurity = { max = 2 }
"""


@pytest.fixture
def file(tmp_path):
    """The campaign file, which does not exist yet. Its folder has a parent to keep out of."""
    (tmp_path / "lab").mkdir()
    return tmp_path / "lab" / "reactor.toml"


@pytest.fixture
def reactor(file):
    file.write_text(REACTOR, encoding="utf-8")
    return REACTOR


@pytest.fixture
def serve():
    """Starts the app for a file or a folder, until the test ends."""
    with ExitStack() as running:

        def start(path):
            server = LocalServer(path)
            thread = threading.Thread(target=server.run_until_stopped)
            thread.start()
            running.callback(thread.join)
            running.callback(setattr, server, "should_exit", True)
            return server

        yield start


@pytest.fixture
def server(serve, file):
    return serve(file)


@pytest.fixture
def stranger(server):
    with httpx.Client(base_url=server.address, trust_env=False, verify=False, timeout=60) as client:
        yield client


@pytest.fixture
def robot(server):
    headers = {"authorization": f"Bearer {server.token}"}
    with httpx.Client(
        base_url=server.address, headers=headers, trust_env=False, verify=False, timeout=60
    ) as client:
        yield client


@pytest.fixture
def earlier(reactor, robot):
    """Six finished runs."""
    rows = [
        {
            "temperature": t,
            "solvent": s,
            "yield": 90 - abs(t - 110) / 2 - 5 * (s == "THF"),
            "impurity": t / 70,
        }
        for t in (60, 100, 130)
        for s in ("MeOH", "THF")
    ]
    robot.post("/api/record", json={"rows": rows}).raise_for_status()
    return rows


expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser(chromium):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser
        browser.close()


@pytest.fixture
def page(browser, server):
    """A page that must end with no console error, and with no request to anything but the app."""
    errors, addresses = [], []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        context.on("request", lambda request: addresses.append(request.url))
        yield page
    assert errors == []
    assert [address for address in addresses if not address.startswith((server.address + "/", "blob:"))] == []


@pytest.fixture(scope="session")
def accessible(need):
    """Asserts that axe-core finds nothing serious or critical in a page as it stands."""
    need(find_spec("axe_playwright_python"), "axe-core (the extra 'test')")
    from axe_playwright_python.sync_playwright import Axe

    def check(page):
        violations = Axe().run(page).response["violations"]
        serious = [each for each in violations if each["impact"] in ("serious", "critical")]
        assert [(page.url, each["id"], node["html"]) for each in serious for node in each["nodes"]] == []

    return check


@pytest.fixture
def campaign(file, robot):
    """Writes the campaign file, and records runs that are given as columns."""

    def make(text, **columns):
        file.write_text(f"seed = 1\n{text}", encoding="utf-8")
        if columns:
            record(robot, *json.loads(pd.DataFrame(columns).to_json(orient="records")))

    return make
