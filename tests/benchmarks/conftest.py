import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parents[2]))  # the benchmarks are not installed


@pytest.fixture(autouse=True, scope="module")
def _scratch_output(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("benchmarks.training.problem.OUT", tmp_path_factory.getbasetemp() / "benchmarks")
        yield
