"""The readings of `sd(NAME)`: the sample standard deviation of each run's replicates."""

import numpy as np

from nextrun.arrays import Floats
from nextrun.readings import Readings

CLOSING_STEPS = 200


def sd_readings(readings: Readings) -> Readings:
    """NaN for a run with one reading. Bounds among the replicates give an interval."""
    ends, rows = np.full((len(readings), 2), np.nan), readings.count > 1
    low, high = np.moveaxis(readings.replicates[rows], -1, 0)
    written = np.where(np.isfinite(high), high, low)
    ends[rows] = _sd(written)[:, None]
    if (bounded := (low < high).any(axis=1)).any():
        ends[np.flatnonzero(rows)[bounded]] = _interval(low[bounded], high[bounded], written[bounded])
    ends[(ends[:, 0] == 0) & np.isinf(ends[:, 1])] = np.nan
    return Readings.between(np.where(ends[:, 0] > 0, ends[:, 0], ends[:, 1]), ends, ends[:, None])


def _interval(low: Floats, high: Floats, nearest: Floats) -> Floats:
    """The scatter is least where each value is as near their mean as it may be. The other end errs high."""
    with np.errstate(invalid="ignore"):  # bounds that are open both ways
        middle = np.nanmean((low + high) / 2, axis=1, keepdims=True)
    with np.errstate(invalid="ignore"):
        furthest = np.where(np.isnan(low), 0, np.maximum(high - middle, middle - low))
    most = np.sqrt((furthest**2).sum(axis=1) / (np.count_nonzero(~np.isnan(low), axis=1) - 1))
    for _ in range(CLOSING_STEPS):
        nearest = np.nanmean(nearest, axis=1, keepdims=True).clip(low, high)
    overlap = np.nanmax(low, axis=1) <= np.nanmin(high, axis=1)
    return np.column_stack([np.where(overlap, 0, _sd(nearest)), np.where(np.isnan(most), np.inf, most)])


def _sd(values: Floats) -> Floats:
    """Without rounding error, so that 1.1, 1.2 and 1.3 meet a limit of 0.1."""
    sds = np.nanstd(values - np.nanmin(values, axis=1, keepdims=True), axis=1, ddof=1)
    return np.array([float(f"{sd:.10g}") for sd in sds.tolist()])
