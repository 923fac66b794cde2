"""What the measured tuning tables are like, beside the generated ones.

skew: of the results, positive where good ones are rare. zeros: the share within 2% of the worst.
main: the variance that the parameters explain one at a time. foreseen: what the model explains of rows
left out, from 200 rows; the rest is noise. kurtosis: of its errors, 3 for normal ones.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import kurtosis, skew

from benchmarks.suite.measured import TUNING, measured
from benchmarks.training.generator import generate, indices
from nextrun import Campaign

ROWS, GENERATED = 200, 88


def traits(settings: pd.DataFrame, gains: np.ndarray) -> dict[str, float]:
    parameters = {
        name: {"values": sorted(set(column))}
        if isinstance(column.iloc[0], str)
        else {"range": [column.min(), column.max()]}
        for name, column in settings.items()
    }
    spec = {"parameters": parameters, "outcomes": {"y": {"goal": "max"}}, "candidates": settings}
    with Campaign(spec, storage=":memory:") as campaign:
        campaign.record(settings.assign(y=gains).sample(min(ROWS, len(gains)), random_state=0))
        surrogates = campaign.surrogates()
    rows, mean, sd = surrogates.leave_one_out("y")
    errors, x = (
        surrogates.values("y")[rows] - mean,
        surrogates.space.features(surrogates.space.points(settings)),
    )
    cubics = np.column_stack([np.ones(len(x)), x, x**2, x**3])
    return {
        "skew": skew(gains),
        "zeros": np.mean(gains < gains.min() + 0.02 * np.ptp(gains)),
        "main": 1 - np.var(gains - cubics @ np.linalg.lstsq(cubics, gains)[0]) / gains.var(),
        "foreseen": 1 - errors.var() / gains.var(),
        "kurtosis": kurtosis(errors / sd, fisher=False),
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.traits", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("tables", type=Path, help="the folder of measured tables")
    rows = []
    for table in measured(parser.parse_args().tables):
        if table.kind in TUNING and (costs := table.costs(table.sample)).shape[1] == 1:
            rows.append(
                {"source": table.kind, **traits(pd.DataFrame(table.spec["candidates"]), -costs[:, 0])}
            )
    for problem in map(generate, indices(GENERATED, ["table"])):
        columns = zip(problem.process.parameters, problem.process.rows.T, strict=True)
        settings = {p.name: np.take(p.values, c.astype(int)) if p.categorical else c for p, c in columns}
        gains = -problem.costs(problem.sample)[:, 0]
        rows.append({"source": f"generated {problem.family}", **traits(pd.DataFrame(settings), gains)})
    print("Medians\n", pd.DataFrame(rows).groupby("source", sort=False).median().round(2).to_string())


if __name__ == "__main__":
    main()
