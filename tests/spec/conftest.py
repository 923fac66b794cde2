import pytest

from nextrun.loader import load_spec


@pytest.fixture
def make_spec():
    def make(parameters=None, outcomes=None, **rest):
        parameters = {"a": {"range": [0, 10]}} if parameters is None else parameters
        outcomes = {"y": {"goal": "max"}} if outcomes is None else outcomes
        return load_spec({"parameters": parameters, "outcomes": outcomes, **rest})

    return make
