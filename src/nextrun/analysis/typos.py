"""Typing mistakes in settings, which the models take as they are."""

import numpy as np

from nextrun.surrogates import Surrogates
from nextrun.wording import MEASURED_DIGITS, amount, setting_text

FAR_SETTING = 2.0  # times the extent of the range and of all other runs


def typo_sentences(surrogates: Surrogates) -> list[str]:
    found = _mistyped_settings(surrogates)
    return [f"Check run {surrogates.runs.number[row]} for a typing mistake: {why}" for row, why in found]


def _mistyped_settings(surrogates: Surrogates) -> list[tuple[int, str]]:
    """A lone run far outside a range. Many out there are earlier data, or a range that was narrowed."""
    rows, axes = np.flatnonzero(surrogates.runs.finished), surrogates.space.axes
    if len(rows) < 3:
        return []
    points, found = surrogates.points[rows], []
    unit = np.where(surrogates.space.conditions.applies(points), axes.to_unit(points), 0.5)
    for j in np.flatnonzero(~axes.categorical & (np.abs(unit - 0.5).max(axis=0) > FAR_SETTING)):
        furthest, parameter = np.abs(unit[:, j] - 0.5).argmax(), surrogates.spec.parameters[j]
        others = np.append(np.delete(unit[:, j], furthest), [0, 1])
        if np.abs(unit[furthest, j] - others).min() > FAR_SETTING * np.ptp(others):
            value = amount(surrogates.points[rows[furthest], j], parameter, MEASURED_DIGITS)
            low, high = map(setting_text, parameter.bounds)
            found.append(
                (int(rows[furthest]), f"{parameter.name} is {value}, but its range is {low} to {high}.")
            )
    return found
