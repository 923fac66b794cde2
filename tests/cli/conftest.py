import json
from pathlib import Path

import pytest

REACTOR = """
seed = 1

[parameters]
temperature = { range = [50, 150], step = 0.5, unit = "°C" }
loading     = { range = [0.01, 10], log = true }
solvent     = { values = ["MeOH", "THF", "[bold]DMF[/]"] }

[outcomes]
yield    = { goal = "max", unit = "%" }
energy   = { goal = "min" }
impurity = { max = 0.5 }
"""

EARLIER = """temperature,loading,solvent,yield,energy,impurity
60,0.1,MeOH,21.5,60,0.1
80,1,THF,48.25,85,0.2
100,0.123456789012,[bold]DMF[/],71,110,0.3
120,3,MeOH,66,140,0.45
140,5,THF,90,175,0.9
90,0.5,MeOH,55,95,0.25
"""


@pytest.fixture
def empty(cli):
    """reactor.toml in the current folder, with no runs."""
    Path("reactor.toml").write_text(REACTOR, encoding="utf-8")
    Path("earlier.csv").write_text(EARLIER)
    return "reactor.toml"


@pytest.fixture
def reactor(cli, empty):
    """reactor.toml with six finished runs."""
    cli("record", empty, "earlier.csv")
    return empty


@pytest.fixture
def rows(cli):
    """What a command prints as JSON."""
    return lambda *arguments: json.loads(cli(*arguments, "--format", "json").out)
