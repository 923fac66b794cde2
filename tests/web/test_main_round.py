"""A new user's way from a sheet, through a change of plan, to a confirmed set-point, with no text editor."""

import os
import shutil
import socket
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from nextrun import Campaign
from tests.web.drivers import Chromium, Firefox

# The Suzuki couplings of Reizman and others, which are not ours to ship.
REIZMAN = Path(os.environ.get("NEXTRUN_TEST_DATA", "no data"), "reizman_suzuki_case_1.csv")


def made_up_sheet(folder):
    """Laid out like Reizman's, with its row of types under the headers."""
    rng = np.random.default_rng(0)
    lines = ["NAME,catalyst,t_res,temperature,catalyst_loading,ton,yld", "TYPE" + ",DATA" * 6]
    for i in range(24):
        time, temperature, loading = rng.uniform([60, 30, 0.5], [600, 110, 2.5]).round(2)
        yld = (20 + temperature / 2 + 8 * loading + time / 100) * (1, 0.6)[i % 2] + rng.normal(0, 1)
        lines.append(f"{i},P1-L{i % 2 + 1},{time},{temperature},{loading},{yld / loading:.1f},{yld:.1f}")
    (sheet := folder / "suzuki.csv").write_text("\n".join(lines))
    return sheet


@pytest.fixture
def in_chromium(page):
    return Chromium(page)


@pytest.fixture
def in_firefox(need, tmp_path):
    path = shutil.which("firefox-esr") or shutil.which("firefox")
    need(path and find_spec("marionette_driver"), "Firefox on PATH, and Marionette (the extra 'test')")
    from marionette_driver.marionette import Marionette

    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    marionette = Marionette(
        bin=path, app="fxdesktop", port=port, headless=True, workspace=str(tmp_path), gecko_log=str(tmp_path)
    )
    try:
        marionette.start_session()
        yield Firefox(marionette)
    finally:
        marionette.instance.close(clean=True)


def field(group, label):
    return f"//*[@aria-label='{group}']//label[span='{label}']/*[2]"


def button(label):
    return f"//*[self::button or self::a][.='{label}']"


@pytest.mark.parametrize(
    "where, is_real", [("in_chromium", False), ("in_firefox", False), ("in_chromium", True)]
)
def test_from_a_sheet_to_a_confirmed_set_point(where, is_real, request, server, file, tmp_path):
    if is_real and not REIZMAN.exists():
        pytest.skip(f"needs {REIZMAN.name} in the folder that NEXTRUN_TEST_DATA names")
    user = request.getfixturevalue(where)
    user.open(server.link)
    user.click("//label[b='Start from a sheet']")
    user.wait_for("//h2[.='Your sheet']")
    user.upload(REIZMAN if is_real else made_up_sheet(tmp_path))
    user.choose("//select[@aria-label='Role of yld']", "Maximize")
    user.fill(field("Parameter t_res", "Unit"), "s")
    user.click(button("Create the campaign"))
    user.wait_for(f"//p[starts-with(., 'Added {96 if is_real else 24} runs')]")

    user.click(button("Plan"))
    for label, text in {"Unit": "min", "From": "1", "To": "10", "Name": "time"}.items():
        user.fill(field("Parameter t_res", label), text)
    user.fill(field("Outcome ton", "At least"), "20")
    user.click(button("Save the plan"))
    user.choose(field("Parameter time", "It is"), "t_res, under a new name")
    user.click(button("Save the plan"))
    user.wait_for("//p[starts-with(., 'Saved.')]")

    user.click(button("Set-point"))
    user.click(button("Plan confirmation runs"))
    user.wait_for(button("Save the results"))
    with Campaign(file) as campaign:
        runs, best = campaign.pending(), campaign.best().iloc[0]
        assert campaign.runs()["time"].between(0.99, 10.01).all()
    for run, scatter in zip(runs["run"], (-0.3, 0, 0.3), strict=True):
        for outcome in ("yld", "ton"):
            user.fill(f"//input[@aria-label='{outcome} of run {run}']", f"{best[outcome] + scatter:.1f}")
    user.click(button("Save the results"))
    user.wait_for("//*[contains(@class, 'verdict')][starts-with(normalize-space(), 'Confirmed')]")
    assert file.read_text(encoding="utf-8").startswith("# Drafted from")
