"""Small simulated campaigns, driven as a user would drive them."""

import numpy as np
import pandas as pd

from nextrun import Campaign

UNIT = {"range": [0, 1]}
MAX, MIN = {"goal": "max"}, {"goal": "min"}


def cube(dimensions):
    return {f"x{i}": UNIT for i in range(dimensions)}


def campaign(parameters, outcomes=None, rows=None, **more):
    spec = {"seed": 1, "parameters": parameters, "outcomes": outcomes or {"y": MAX}, **more}
    made = Campaign(spec, storage=":memory:")
    if rows is not None:
        made.record(pd.DataFrame(rows))
    return made


def scattered(parameters, count, seed=0):
    """Settings at random in some ranges."""
    rng = np.random.default_rng(seed)
    return pd.DataFrame({name: rng.uniform(*p["range"], count).round(3) for name, p in parameters.items()})


def hill(runs):
    return {"y": -((runs.x0 - 0.7) ** 2) - (runs.x1 - 0.3) ** 2}


def measured(runs, process):
    return runs.assign(**process(runs))


def play(made, process, batches, n=1, fixed=None):
    """Returns the runs that were suggested, with their results."""
    tables = []
    for _ in range(batches):
        tables.append(measured(made.suggest(n, fixed=fixed), process))
        made.record(tables[-1])
    return pd.concat(tables, ignore_index=True)


def notes(suggested):
    return " ".join(suggested.attrs["notes"])


def rows_of(table, names):
    return list(table[list(names)].itertuples(index=False, name=None))
