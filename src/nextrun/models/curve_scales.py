"""The latent scale of each place on a curve."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from nextrun.arrays import Floats
from nextrun.models import curve_tuning as tuning
from nextrun.models.outcome import OutcomeModel
from nextrun.models.scaling import Scale, Warp, log_scale, plain_scale, spans_decades

DECADE_PLACES = 30  # that are looked at, to tell whether a curve spans decades


def place_scales(
    at: Floats, values: Floats, log: bool | None, alone: Mapping[int, OutcomeModel]
) -> list[Scale]:
    """For values as runs × places, with NaN for a gap.

    A place that hardly varies is not magnified to the size of the others. The warps are those that the places
    in `alone` were fitted with, drawn toward their mean. A long curve has none, for speed.
    """
    columns = [column[~np.isnan(column)] for column in values.T]
    scales, variances = [plain_scale(column, ()) for column in columns], np.nanvar(values, axis=0)
    if log or (log is None and np.nanmin(values) > 0 and all(map(spans_decades, _some(columns)))):
        return [log_scale(s, c) if np.ptp(c) else s for s, c in zip(scales, columns, strict=True)]
    if not variances.any():
        return scales
    spreads = np.sqrt(variances + tuning.SHARED_SPREAD * variances.mean())
    scales = [Scale(scale.centre, spread) for scale, spread in zip(scales, spreads.tolist(), strict=True)]
    fitted = {j: model.scale.warp.skew for j, model in sorted(alone.items()) if model.scale.warp}
    if not fitted or len(at) > tuning.SAMPLED_PLACES:
        return scales
    skews = np.interp(at, at[list(fitted)], list(fitted.values()))
    skews += tuning.SHARED_SKEW * (np.average(skews, weights=variances) - skews)
    return list(map(_warped, scales, columns, skews.tolist()))


def _some(columns: list[Floats]) -> list[Floats]:
    return columns[:: 1 + len(columns) // DECADE_PLACES]


def _warped(scale: Scale, column: Floats, skew: float) -> Scale:
    """The latent values keep their standard deviation."""
    standard = scale.standardized(column)
    if np.ptp(standard) < 1e-6:
        return scale
    warp = Warp(float(standard.min()), float(np.ptp(standard))).at({"skew": skew}).standardizing(standard)
    return replace(scale, warp=replace(warp, size=warp.size / float(standard.std())))
