import html
import json
import re
from pathlib import Path

import pytest

from nextrun import Campaign, NextrunError

FILE = """
storage = "secret-place.db"
[parameters]
T = { range = [50, 150], unit = "°C", tolerance = 1 }
[outcomes]
y = { goal = "max" }
imp = { max = 3, unit = "%" }
"""


def read(T):
    return {"T": T, "y": round(90 - (T - 100) ** 2 / 50 + 0.2 * (-1) ** int(T / 10), 1), "imp": T / 50}


@pytest.fixture
def campaign(cli):
    Path("c.toml").write_text(FILE, encoding="utf-8")
    with Campaign("c.toml") as campaign:
        campaign.record([read(T) for T in range(50, 151, 10)])
        yield campaign


def pages(campaign, confirmation=None):
    """The text of the first page, and of the rest."""
    page = campaign.handover("h.html", confirmation).read_text(encoding="utf-8")
    assert not re.search(r"<script|https?:|secret-place", page)
    parts = page.partition("<main>")[2].split("<h2>The confirmation runs</h2>")
    return [" ".join(html.unescape(re.sub(r"<[^>]*>", " ", part)).split()) for part in parts]


def test_the_first_page_is_frozen_and_the_rest_tells_what_happened_since(campaign):
    runs, window = campaign.confirm(2, run=6), campaign.window(run=6).iloc[0]
    assert "Pending. This is a draft" in pages(campaign)[0]
    campaign.record(runs.assign(y=[90, 90.2], imp=2))
    first, rest = pages(campaign)
    assert f"T (°C) 100 {window.low:g} to {window.high:g}" in first
    for words in ("Confirmed.", "imp (%) at most 3", "90 to 90.2", "out of specification", "Approved by"):
        assert words in first
    assert "The runs test the set-point. The ranges rely on the models alone." in first
    assert re.search(r"13 imp \(%\) 2\.0\d* ± \S+ 2 at most 3 met", rest)
    assert 'imp = {max = 3, unit = "%"}' in rest

    campaign.record([{"run": 2, "y": 55, "note": "<script>typo</script>"}], correct=True)
    campaign.record([read(T) | {"imp": 2.9} for T in (95, 105, 115)])
    campaign.cancel(3)
    later, rest = pages(campaign)
    assert later == first
    assert re.search(r"2 y corrected: 58.2 → 55 .* <script>typo</script> 3 cancelled", rest)
    assert re.search(r"16 done \S+ 115 ", rest)


def test_later_runs_that_miss_a_limit_within_the_ranges_are_named(campaign):
    campaign.record(campaign.confirm(2, run=6).assign(y=90, imp=2))
    campaign.record([read(100) | {"imp": 4.1}, read(100) | {"imp": 5.9}, read(100) | {"imp": 5}], new=True)
    campaign.record([read(150) | {"imp": 9}], new=True)
    first = pages(campaign)[0]
    assert "Confirmed." in first
    assert "runs 14, 15 and 16 missed the limit on imp at settings that this document hands over" in first


def test_no_rate_is_given_without_a_model(cli):
    Path("c.toml").write_text(FILE, encoding="utf-8")
    with Campaign("c.toml") as campaign:
        campaign.record([read(100)])
        campaign.confirm(run=1)
        assert "out of specification" not in pages(campaign)[0]


def test_the_rules_are_on_the_first_page_and_stops_follow_a_new_name(campaign):
    text = 'rules = "T <= 145"' + FILE.replace("max = 3", "max = 2.5")
    Path("c.toml").write_text(text, encoding="utf-8")
    campaign.confirm(run=6)
    Path("c.toml").write_text(text.replace("imp = {", 'tar = { was = "imp",'), encoding="utf-8")
    first, rest = pages(campaign)
    assert "keep to these rules: T <= 145." in first
    assert "the limit on tar" in rest


def test_each_confirmation_has_its_own_document(campaign):
    with pytest.raises(NextrunError, match="no confirmation to hand over"):
        campaign.handover("h.html")
    assert campaign.confirmations().columns.tolist() == ["confirmation", "verdict", "date", "T"]
    campaign.record(campaign.confirm(1, run=5).assign(y=88, imp=3.2))
    campaign.confirm(1, run=6)
    assert "Not confirmed. Do not hand this set-point over. Grounds: run 12 missed" in pages(campaign, 1)[0]
    assert "number 1, at another set-point, is not confirmed" in pages(campaign)[0]
    for wanted in (0, 3, "x", [1]):
        with pytest.raises(NextrunError, match="The latest is number 2"):
            campaign.handover("h.html", wanted)
    with pytest.raises(NextrunError, match="would replace"):
        campaign.handover("c.toml")


def test_from_the_terminal(campaign, cli):
    assert "nextrun confirm c.toml" in cli("confirmations", "c.toml").err
    campaign.record(campaign.confirm(1, run=6).assign(y=90, imp=2))
    (row,) = json.loads(cli("confirmations", "c.toml", "--format", "json").out)
    assert (row["confirmation"], row["verdict"], row["T"]) == (1, "confirmed", 100)
    for _ in range(2):  # its own files may be replaced
        cli("confirmations", "c.toml", "--out", "verdicts.csv")
        cli("handover", "c.toml")
    assert "Approved by" in Path("c-handover.html").read_text(encoding="utf-8")
    assert "left as it is" in cli("report", "c.toml", "--out", "c-handover.html", status=2).err
    Path("mine.html").write_text("<p>Mine</p>")
    assert "left as it is" in cli("handover", "c.toml", "--out", "mine.html", status=2).err
