"""The readings of a formula, from those of the outcomes that it names."""

from collections.abc import Mapping

import numpy as np

from nextrun.arrays import Floats
from nextrun.readings import Readings
from nextrun.spec import Spec
from nextrun.spec.curves import CurveFormula


def formula_table(spec: Spec, name: str, points: Floats, parts: Mapping[str, Floats]) -> Floats:
    """The columns of a formula: the parameters, then all outcomes. Only those that it names are set.

    Parts may have a leading axis, of samples say. The table then has the rows of each sample in turn.
    """
    columns = [column.name for column in (*spec.parameters, *spec.operands)]
    given = dict(zip(columns, points.T, strict=False)) | dict(parts)
    table = np.zeros((len(columns), *np.broadcast_shapes(*(part.shape for part in parts.values()))))
    for named in spec.derived[name].names:
        table[columns.index(named)] = given[named]
    return table.reshape(len(columns), -1).T


def formula_values(spec: Spec, name: str, points: Floats, parts: Mapping[str, Floats]) -> Floats:
    """For each point, from the exact values of the outcomes that it names. NaN where one is missing."""
    table = formula_table(spec, name, points, parts)
    complete, values = np.isfinite(table).all(axis=1), np.full(len(table), np.nan)
    values[complete] = spec.derived[name].evaluate(table[complete])
    return values


def formula_readings(spec: Spec, name: str, points: Floats, parts: Mapping[str, Readings]) -> Readings:
    """A bound among the parts gives an interval. Each replicate of a part gives a replicate."""
    if isinstance(formula := spec.derived[name], CurveFormula):
        ends = formula.between(*np.array([parts[point].ends for point in formula.names]).T)
        return Readings.between(ends[:, 0], ends, ends[:, None])
    value = formula_values(spec, name, points, {part: each.value for part, each in parts.items()})
    means = {part: each.ends for part, each in parts.items()}
    ends = _intervals(spec, name, points, means)
    # Interval arithmetic keeps the rounding error that the exact value has cut off.
    ends = np.where(np.isclose(ends, value[:, None], rtol=1e-12, atol=0), value[:, None], ends)
    replicated = {part: each for part, each in parts.items() if each.replicates.shape[1] > 1}
    trials = []
    for i in range(max((each.replicates.shape[1] for each in replicated.values()), default=0)):
        singles = {part: r.replicates[:, i] for part, r in replicated.items() if i < r.replicates.shape[1]}
        trials += [singles, *({part: single} for part, single in singles.items() if len(singles) > 1)]
    replicates = [_intervals(spec, name, points, means | trial) for trial in trials]
    return Readings.between(value, ends, np.stack([ends, *replicates], axis=1))


def _intervals(spec: Spec, name: str, points: Floats, parts: Mapping[str, Floats]) -> Floats:
    """Runs × 2, as each of the parts is."""
    lows, highs = ({part: ends[:, side] for part, ends in parts.items()} for side in (0, 1))
    ends = formula_values(spec, name, points, lows)[:, None].repeat(2, axis=1)
    bounded = np.any([lows[part] < highs[part] for part in parts], axis=0)
    if (bounded := bounded & ~np.isnan(list(lows.values())).any(axis=0)).any():
        low, high = (formula_table(spec, name, points, each)[bounded] for each in (lows, highs))
        ends[bounded] = spec.derived[name].interval(low, high)
    return ends
