"""Typing mistakes in what the models take as it is: settings and safety readings."""

from dataclasses import replace

import numpy as np

from nextrun.models import model_outcome, one_blas_thread
from nextrun.surrogates import Surrogates, slips_of
from nextrun.wording import MEASURED_DIGITS, amount, setting_text

FAR_SETTING = 2.0  # times the extent of the range and of all other runs
MOST_NAMED = 5


def typo_sentences(surrogates: Surrogates) -> list[str]:
    found = [*_mistyped_settings(surrogates), *_mistyped_safety_readings(surrogates)]
    return [f"Check run {surrogates.runs.number[row]} for a typing mistake: {why}" for row, why in found]


def _mistyped_safety_readings(surrogates: Surrogates) -> list[tuple[int, str]]:
    slips = []
    for outcome in surrogates.spec.safety_limits:
        if surrogates.model(outcome.name):
            with one_blas_thread():
                doubting = model_outcome(replace(surrogates.task(outcome.name), slips=True))
            slips += slips_of(surrogates, outcome, doubting)[:MOST_NAMED]
    return [(slip.row, f"{slip.grounds} A safety reading counts until it is corrected.") for slip in slips]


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
