"""BayBE's time for a batch of 4, with the related campaigns as values of a TaskParameter.

It is run by the peers' Python in the folder of a workload, and prints the seconds. As for nextrun, a tiny
campaign loads the libraries before the clock starts.
"""

import time
from pathlib import Path

import pandas as pd
from baybe import Campaign
from baybe.parameters import CategoricalParameter, TaskParameter
from baybe.searchspace import SearchSpace
from baybe.targets import NumericalTarget


def recommend(runs: pd.DataFrame, n: int) -> pd.DataFrame:
    parameters = [
        CategoricalParameter(c, runs[c].unique().tolist()) for c in runs.columns.drop(["task", "y0"])
    ]
    task = TaskParameter("task", runs["task"].unique().tolist(), active_values=["new"])
    objective = NumericalTarget("y0", minimize=True).to_objective()
    campaign = Campaign(SearchSpace.from_product([*parameters, task]), objective)
    campaign.add_measurements(runs)
    return campaign.recommend(n)


if __name__ == "__main__":
    recommend(pd.DataFrame({"x": list("abcd"), "task": ["new", "old"] * 2, "y0": [1.0, 2, 4, 3]}), 1)
    start = time.perf_counter()
    files = Path().rglob("runs.csv")
    recommend(
        pd.concat(
            [pd.read_csv(file).assign(task=file.parent.name or "new") for file in files], ignore_index=True
        ),
        4,
    )
    print(time.perf_counter() - start)
