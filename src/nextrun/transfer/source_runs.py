"""Runs that are not ours, as features that our models can take."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nextrun.arrays import Bools, Floats
from nextrun.models import Layout
from nextrun.records import Records
from nextrun.runs import Runs
from nextrun.space.space import Space

FURTHEST = 3.0  # ranges from the middle of ours: a run beyond says as little as one there
WIDEST_FOREIGN = 32  # columns for the levels of one category that only sources have


@dataclass(frozen=True, eq=False)
class Source:
    """Arrays have a row for each of its finished runs."""

    name: str
    kind: Literal["related", "level"]
    x: Floats
    foreign: NDArray[Any]  # by parameter, the name of a level that we do not list, or else 0
    values: dict[str, Floats]
    failed: Bools


def columns_of(space: Space, parameters: Bools) -> Bools:
    """The features that belong to some parameters, their descriptors included."""
    names = [parameter.name for parameter in space.spec.parameters]
    described = [parameters[names.index(name)] for name in space.spec.descriptors]
    return np.asarray(np.array([*parameters, *described], dtype=bool)[space.features.group])


def related_source(space: Space, name: str, runs: Runs) -> Source:
    """A number that it lacks is taken as mid-range, and a level that it lacks as one of its own."""
    spec, runs = space.spec, runs[np.flatnonzero(runs.finished)]
    foreign, settings = np.zeros((len(runs), len(spec.parameters)), dtype=object), {}
    middle = space.axes.from_unit(np.full(len(spec.parameters), 0.5))
    for j, parameter in enumerate(spec.parameters):
        column = pd.Series(runs.settings[parameter.name])
        if parameter.categorical and parameter.values:
            listed = column.isin(parameter.values)
            foreign[~listed, j] = column[~listed].fillna(f" {name}")
            settings[parameter.name] = column.where(listed, parameter.values[0]).to_numpy(dtype=object)
        else:
            settings[parameter.name] = column.astype(float).fillna(middle[j]).to_numpy()
    records = Records(spec, replace(runs, settings=settings), space)
    foreign[~space.conditions.applies(records.points)] = 0
    x = records.x.clip(-FURTHEST, FURTHEST)
    for j in np.flatnonzero((foreign != 0).any(axis=0)).tolist():
        x[np.ix_(foreign[:, j] != 0, columns_of(space, np.arange(len(middle)) == j))] = 0
    values = {outcome.name: records.values(outcome.name) for outcome in spec.operands}
    return Source(name, "related", x, foreign, values, runs.failed)


def stacked(layout: Layout, parts: list[tuple[Source, Bools]]) -> tuple[Layout, Floats]:
    """Some runs of each source, with columns added for foreign levels.

    A parameter that none of them varied is blanked: they say nothing of it, for or against.
    """
    x = np.concatenate([source.x[rows] for source, rows in parts])
    foreign = np.concatenate([source.foreign[rows] for source, rows in parts])
    group, variance = layout.group, layout.variance
    for j in np.flatnonzero((foreign != 0).any(axis=0)):
        rows = np.flatnonzero(foreign[:, j] != 0)
        places = pd.factorize(foreign[rows, j])[0] % WIDEST_FOREIGN
        code = np.zeros((len(x), places.max() + 1))
        code[rows, places] = 0.5**0.5  # as far from our levels as they are from each other
        x, group = np.column_stack([x, code]), np.append(group, np.full(code.shape[1], j))
        variance = np.append(variance, np.full(code.shape[1], 1e-9))
    varied = np.bincount(group, np.ptp(x, axis=0))[group] > 0
    variance = np.where(varied, np.maximum(variance, 1e-9), 0)
    return replace(layout, group=group, variance=variance), x * varied
