from concurrent.futures import ThreadPoolExecutor

import pytest

from nextrun import Campaign

SPEC = {
    "seed": 1,
    "parameters": {"x": {"range": [0, 100], "step": 1}, "kind": {"values": ["α", "β"]}},
    "outcomes": {"y": {"goal": "max"}},
}


@pytest.fixture(params=["sqlite", "postgres"])
def storage(request, tmp_path):
    """An empty store of each kind."""
    return str(tmp_path / "runs.db") if request.param == "sqlite" else request.getfixturevalue("postgres_url")


@pytest.fixture
def connect():
    """Opens a campaign with its own connection and cache, as another process would."""
    opened = []

    def connect(storage):
        opened.append(Campaign(SPEC, storage))
        return opened[-1]

    yield connect
    for campaign in opened:
        campaign.close()


@pytest.fixture
def loop():
    """Runs a closed loop in this process, and returns the settings that it tried."""

    def loop(campaign, total, function=lambda settings: {"y": 1}):
        tried = []
        with ThreadPoolExecutor(1) as thread:
            campaign.run(lambda settings: tried.append(settings) or function(settings), total, 1, thread)
        return tried

    return loop


@pytest.fixture
def row():
    return {"x": 1, "kind": "α", "y": 2.5}
