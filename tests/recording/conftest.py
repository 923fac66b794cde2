import pytest

from nextrun import Campaign

SPEC = {
    "seed": 3,
    "parameters": {
        "t": {"range": [0, 100], "step": 1},
        "p": {"range": [0, 10]},
        "solvent": {"values": ["A", "B"]},
    },
    "outcomes": {"y": {"goal": "max"}, "z": {"max": 50}},
}


@pytest.fixture
def campaign():
    return Campaign(SPEC, ":memory:")


@pytest.fixture
def sheet(tmp_path):
    """Writes rows of text under a header, and returns the path."""

    def write(name, *rows, header="t,p,solvent,y"):
        path = tmp_path / name
        path.write_text("\n".join([header, *rows, ""]), encoding="utf-8")
        return path

    return write
