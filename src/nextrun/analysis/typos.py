"""Readings and settings that look like typing mistakes.

A model bends toward a wild reading and calls the rest noise, so the most surprising readings are judged
by a second model that never saw them.
"""

import math
from dataclasses import dataclass

import numpy as np

from nextrun.analysis.checks import Z90, Check, surrogates_from
from nextrun.planner import Surrogates
from nextrun.spec import Column
from nextrun.wording import MEASURED_DIGITS, SPREAD_DIGITS, amount, number, setting_text

MOST_SUSPECTS = 5  # for each outcome, and one for every RUNS_PER_SUSPECT
RUNS_PER_SUSPECT = 8
SURPRISING = 2.3  # standard deviations of the first model
WITNESSES = 200  # runs for the second
# In its standard deviations, and as a share of the other readings' range.
WILD, WILD_SHARE = 10.0, 1.5
SLIPPED, SLIPPED_SHARE = 6.0, 0.3  # enough where one slip of a finger explains the reading
FAR_SETTING = 2.0  # times the extent of the range and of all other runs


@dataclass(frozen=True)
class Typo:
    name: str
    row: int
    sentence: str


def find_typos(surrogates: Surrogates, checks: list[Check]) -> list[Typo]:
    return [
        *_mistyped_settings(surrogates),
        *(typo for c in checks for typo in _mistyped_readings(surrogates, c)),
    ]


def _mistyped_readings(surrogates: Surrogates, check: Check) -> list[Typo]:
    if check.verdict in ("early", "constant"):
        return []
    surprise = np.abs(check.errors) / check.sd
    suspects = np.argsort(-surprise)[: min(MOST_SUSPECTS, len(surprise) // RUNS_PER_SUSPECT)]
    suspects = suspects[[surprise[i] > SURPRISING and not _confirmed(surrogates, check, i) for i in suspects]]
    extent = float(np.ptp(np.delete(check.measured, suspects)))
    if extent == 0 or not (np.abs(check.errors[suspects]) > SLIPPED_SHARE * extent / 2).any():
        return []
    outcome, rows = check.outcome, check.rows[suspects]
    others = np.delete(check.rows, suspects)[:: math.ceil(len(check.rows) / WITNESSES)]
    readings = np.append(np.full(len(rows), np.nan), surrogates.values(outcome.name)[others])
    witness = surrogates_from(surrogates, np.append(rows, others), outcome.name, readings)
    means, sds = witness.outcome(outcome.name, witness.points[: len(rows)])
    sds = np.hypot(sds, witness.noise(outcome.name))
    return [
        _typo(surrogates, outcome, row, value, reason)
        for row, value, mean, sd in zip(rows, check.measured[suspects], means, sds, strict=True)
        if (reason := _grounds(outcome, value, mean, sd, extent))
    ]


def _grounds(outcome: Column, value: float, mean: float, sd: float, extent: float) -> str:
    """Why the reading looks mistyped, if it does."""
    error, meant = abs(value - mean), min(_slips(value), key=lambda slip: abs(slip - mean))
    expected = f"the other runs point to {number(mean, 3)} ± {amount(Z90 * sd, outcome, SPREAD_DIGITS)}."
    if abs(meant - mean) < min(3 * sd, error / 4) and error > max(SLIPPED * sd, SLIPPED_SHARE * extent):
        return f"{expected} Was it {number(meant, MEASURED_DIGITS)}?"
    return expected if error > max(WILD * sd, WILD_SHARE * extent) else ""


def _confirmed(surrogates: Surrogates, check: Check, i: int) -> bool:
    """Whether a repeat of the run read about the same."""
    alike = check.rows[np.abs(check.measured - check.measured[i]) < abs(check.errors[i]) / 4]
    return bool((surrogates.points[alike] == surrogates.points[check.rows[i]]).all(axis=1).sum() > 1)


def _slips(value: float) -> list[float]:
    """What a reading would have been but for a lost sign, a moved point, or its first two digits swapped."""
    first, _, second, *rest = list(f"{abs(value):.12e}")
    swapped = [float(np.copysign(float(f"{second}.{first}{''.join(rest)}"), value))]
    return [
        -value,
        *(value * 10.0**power for power in (-3, -2, -1, 1, 2, 3)),
        *(swapped if second != "0" else []),
    ]


def _mistyped_settings(surrogates: Surrogates) -> list[Typo]:
    """A lone run far outside a range. Many out there are earlier data, or a range that was narrowed."""
    rows, axes = np.flatnonzero(surrogates.runs.finished), surrogates.space.axes
    if len(rows) < 3:
        return []
    unit = axes.to_unit(surrogates.points[rows])
    typos = []
    for j in np.flatnonzero(~axes.categorical & (np.abs(unit - 0.5).max(axis=0) > FAR_SETTING)):
        furthest, parameter = np.abs(unit[:, j] - 0.5).argmax(), surrogates.spec.parameters[j]
        others = np.append(np.delete(unit[:, j], furthest), [0, 1])
        value = surrogates.points[rows[furthest], j]
        if np.abs(unit[furthest, j] - others).min() > FAR_SETTING * np.ptp(others):
            reason = "its range is {} to {}.".format(*map(setting_text, parameter.bounds))
            typos.append(_typo(surrogates, parameter, rows[furthest], value, reason))
    return typos


def _typo(surrogates: Surrogates, column: Column, row: int, value: float, reason: str) -> Typo:
    return Typo(
        column.name,
        int(row),
        f"Check run {surrogates.runs.number[row]} for a typing mistake: "
        f"{column.name} is {amount(value, column, MEASURED_DIGITS)}, but {reason}",
    )
