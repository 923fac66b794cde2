"""`nextrun serve FOLDER`."""

import tomllib

import pytest
from playwright.sync_api import expect

from nextrun import Campaign, NextrunError
from nextrun.web import LocalServer
from tests.web.actions import column, fill_in, press

BROMIDE = """\
storage = "kept.db"

[parameters]
time = { range = [1, 9], was = "t" }
ligand = { values = "ligands.csv" }

[outcomes]
yield = { goal = "max" }
"""


@pytest.fixture
def file(tmp_path):
    """What is served here is a folder."""
    lab = tmp_path / "lab"
    (lab / "bromide").mkdir(parents=True)
    (lab / "bromide/ligands.csv").write_text("ligand\nXPhos\nSPhos\n")
    (lab / "bromide/run #1.toml").write_text(BROMIDE)
    (lab / "broken.toml").write_text("[parameters]\nx = { rnage = [1, 2] }\n")
    (lab / "ruff.toml").write_text("line-length = 80\n")
    with Campaign(lab / "bromide/run #1.toml") as campaign:
        campaign.record([{"time": t, "ligand": "XPhos", "yield": 10 * t} for t in (2, 5, 8)])
    return lab


def test_a_campaign_is_started_from_another(page, server, file, accessible):
    page.goto(server.link)
    expect(page.get_by_role("listitem")).to_contain_text(["rnage", "is run 3, with yield = 80"])
    accessible(page)
    page.get_by_label("Name").fill("Broken")
    press(page, "Set it up")
    expect(page.locator("form .fault")).to_contain_text("already")
    page.get_by_label("Name").fill("chloride é")
    page.get_by_label("Start from").select_option("bromide/run #1.toml")
    press(page, "Set it up")
    fill_in(column(page, "Parameter time"), To="12")
    press(page, "Create the campaign")
    expect(page.get_by_role("button", name="Suggest runs")).to_be_visible()
    assert tomllib.loads((file / "chloride é.toml").read_text(encoding="utf-8")) == {
        "parameters": {"time": {"range": [1, 12]}, "ligand": {"values": "bromide/ligands.csv"}},
        "outcomes": {"yield": {"goal": "max"}},
        "related": {"run #1": "bromide/run #1.toml"},
    }
    expect(page.get_by_role("link", name="All campaigns")).to_have_attribute("href", "/")


def test_each_campaign_has_the_whole_api_behind_the_token(robot, stranger):
    broken, bromide = robot.get("/api/campaigns").json()
    assert robot.get(bromide["address"] + "api/runs").json()["total"] == 3
    assert 'href="./runs" aria-current' in robot.get(bromide["address"] + "runs").text
    assert robot.get(bromide["address"].rstrip("/"), follow_redirects=True).status_code == 200
    assert "rnage" in robot.get(broken["address"] + "api/runs").json()["message"]
    for path in ("/api/campaigns", bromide["address"] + "api/runs"):
        assert stranger.get(path, headers={"sec-fetch-mode": "navigate"}).status_code == 401


@pytest.mark.parametrize("name", ["../up", "a/b", "", "nul", "ruff", ".hidden", "a\\b"])
def test_a_name_that_is_no_new_file_of_the_folder_is_refused(robot, name):
    assert robot.post("/api/campaigns", json={"name": name}).status_code == 422
    address = f"/campaigns/{name.replace('/', '%2F')}.toml/api/file"
    assert robot.put(address, json={"text": BROMIDE}).status_code == 404


def test_a_campaign_in_a_subfolder_may_learn_from_the_rest_of_the_folder(robot, file):
    (file / "paper.csv").write_text("time,ligand,yield\n3,SPhos,40\n")
    address = robot.get("/api/campaigns").json()[1]["address"] + "api/plan"
    plan = robot.get(address).json()
    plan["form"]["related"] = [{"file": "../paper.csv"}]
    robot.put(address, json=plan).raise_for_status()
    assert 'paper = "../paper.csv"' in (file / "bromide/run #1.toml").read_text()


def test_a_link_does_not_lead_out_of_the_folder(robot, file, link):
    (outside := file.parent / "private").mkdir()
    (outside / "secret.toml").write_text("[parameters]\n")
    (outside / "secret.csv").write_text("time,yield\n")
    link(file / "out", outside)
    link(file / "alias.toml", outside / "secret.toml")
    link(file / "dangling.toml", outside / "new.toml")
    link(file / "same", file / "bromide")
    listed = [each["file"] for each in robot.get("/api/campaigns").json()]
    assert listed == ["broken.toml", "bromide/run #1.toml", "same/run #1.toml"]
    for name in ("out/secret", "alias", "dangling"):
        assert robot.get(f"/campaigns/{name}.toml/api/file").status_code == 404
    assert "secret" not in robot.get("/campaigns/new.toml/").raise_for_status().text


def test_one_store_is_not_shared_by_a_whole_folder(file, monkeypatch):
    monkeypatch.setenv("NEXTRUN_STORAGE", str(file / "one.db"))
    with pytest.raises(NextrunError, match="every campaign of the folder"):
        LocalServer(file)
