import numpy as np
import pandas as pd
import pytest
from scipy.stats import qmc

from nextrun import Campaign


class Lab:
    """A campaign on a known process, whose outcomes are read with a little noise."""

    def __init__(self, document, truth, noise=0.005, seed=0):
        self.campaign = Campaign({"seed": seed, **document}, storage=":memory:")
        self.document, self.truth, self.noise, self.rng = document, truth, noise, np.random.default_rng(seed)

    def record(self, runs, **shifts):
        values = pd.DataFrame(self.truth(runs))
        for name in values.select_dtypes(float):
            values[name] += shifts.get(name, 0) + self.noise * self.rng.normal(size=len(runs))
        status = np.where(values.isna().all(axis=1), "failed", "done")
        self.campaign.record(runs.join(values).assign(status=status))
        return self

    def play(self, batches, size=4, fixed=None):
        for _ in range(batches):
            self.record(self.campaign.suggest(size, fixed))
        return self

    def survey(self, count):
        """Runs spread over ranges from 0 to 1."""
        names = list(self.document["parameters"])
        return self.record(pd.DataFrame(qmc.Halton(len(names), seed=0).random(count), columns=names).round(3))

    def window(self, fixed=None):
        return self.campaign.window(fixed).set_index("parameter")

    def advice(self):
        return " ".join(self.campaign.status().advice)


@pytest.fixture
def lab():
    return Lab
