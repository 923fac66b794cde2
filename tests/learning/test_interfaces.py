"""Effects in the terminal and in the hand-over document."""

import itertools
import re

import numpy as np
import pandas as pd
import pytest

from nextrun import Campaign

FILE = """aim = "learn"
seed = 0
[parameters]
a = { range = [-1, 1] }
"<b>" = { range = [-1, 1] }
c = { range = [-1, 1] }
[outcomes]
y = { goal = "max", unit = "g" }
z = { max = 30 }
"""


@pytest.fixture
def campaign(tmp_path):
    (path := tmp_path / "plan.toml").write_text(FILE)
    runs = pd.DataFrame(itertools.product([-1, 0, 1], repeat=3), columns=["a", "<b>", "c"])
    noise = np.random.default_rng(0).normal(0, 0.2, (2, 27))
    with Campaign(path) as opened:
        opened.record(runs.assign(y=5 * runs.a + noise[0], z=10 + 3 * runs["<b>"] + noise[1]))
        yield opened


def test_the_command_writes_every_term_and_may_write_it_again(campaign, cli, tmp_path):
    for _ in range(2):
        cli("effects", str(campaign.path), "--outcome", "y", "--out", str(tmp_path / "effects.csv"))
    table = pd.read_csv(tmp_path / "effects.csv")
    assert len(table) == 9 and table.term[table.matters == "yes"].tolist() == ["a"]
    assert table.effect[0] == pytest.approx(10, abs=0.3)


def test_the_hand_over_says_which_parameters_are_critical(campaign):
    campaign.confirm(1)
    page = campaign.handover_html()
    assert "<b> " not in page.partition("Critical parameters")[2]
    text = " ".join(re.sub("<[^>]*>", " ", page.partition("Critical parameters")[2]).split())
    assert "&lt;b&gt; yes z c no" in text and "a yes" not in text.partition("A parameter")[0]
    assert "effect on y (g)" in text
