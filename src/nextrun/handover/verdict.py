"""The latest confirmation runs, against what was predicted for them beforehand."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from nextrun.arrays import Ints
from nextrun.handover import tuning
from nextrun.records import margin
from nextrun.spec import Outcome
from nextrun.surrogates import Surrogates
from nextrun.wording import amount, counted, listed, number, runs_named

MOST_NAMED = 3


class Interval(NamedTuple):
    """Where the mean of an outcome's readings at one setting was predicted to fall."""

    outcome: Outcome
    rows: Ints
    low: float
    high: float
    measured: float
    agrees: bool


class Verdict(NamedTuple):
    confirmed: bool | None  # None while results are missing
    sentence: str
    rows: Ints  # of the confirmation runs
    intervals: list[Interval]


class Comparison(NamedTuple):
    """The mean of an outcome's readings at one setting."""

    outcome: Outcome
    rows: Ints
    measured: float
    predicted: float
    sd: float  # of their difference
    side: int  # where the readings are bounds

    def interval(self, sigmas: float) -> Interval:
        off, reach = self.measured - self.predicted, sigmas * self.sd
        agrees = abs(off) <= reach + 1e-9 * abs(self.predicted) or off * self.side < 0
        low, high = np.clip([self.predicted - reach, self.predicted + reach], *self.outcome.extent).tolist()
        return Interval(self.outcome, self.rows, low, high, self.measured, agrees)


def verdict(surrogates: Surrogates) -> Verdict | None:
    """None where no confirmation was asked for."""
    runs = surrogates.runs
    if runs.confirming is None or not (live := runs.confirming & (runs.finished | runs.pending)).any():
        return None
    rows = np.flatnonzero(live & (runs.batch == runs.batch[live].max()))
    if len(waiting := rows[runs.pending[rows]]):
        return Verdict(None, f"Waiting for the results of {runs_named(runs.number[waiting])}.", rows, [])
    if len(failed := rows[runs.failed[rows]]):
        return Verdict(False, f"Not confirmed: {runs_named(runs.number[failed])} failed.", rows, [])
    keys = surrogates.space.keys(surrogates.points[rows])
    groups = [rows[keys == key] for key in dict.fromkeys(keys.tolist())]
    comparisons = list(_comparisons(surrogates, groups))
    sigmas = float(ndtri(1 - (1 - tuning.AGREEMENT) / 2 / max(len(comparisons), 1)))
    intervals = [each.interval(sigmas) for each in comparisons]
    return Verdict(*_judged(surrogates, rows, groups, intervals), rows, intervals)


def _judged(
    surrogates: Surrogates, rows: Ints, groups: list[Ints], intervals: list[Interval]
) -> tuple[bool | None, str]:
    runs, misses = surrogates.runs, list(_misses(surrogates, groups))
    if faults := [_text(surrogates, each) for each in intervals if not each.agrees]:
        limits = f" Also, {listed(misses, MOST_NAMED)}." if misses else ""
        return (
            False,
            f"Not confirmed: {_joined(faults)}.{limits} The models have learnt from this: confirm again.",
        )
    *earlier, first = surrogates.space.keys(surrogates.points[: rows[0] + 1]).tolist()
    repeats = len(groups) == 1 and first in earlier
    corners = surrogates.spec.aim == "window" and not repeats
    if misses and not (corners and intervals and not surrogates.unsafe[rows].any()):
        return False, f"Not confirmed: {listed(misses, MOST_NAMED)}."
    if unread := [
        o.name for o in surrogates.spec.steering if np.isnan(surrogates.values(o.name)[rows]).all()
    ]:
        return None, f"Waiting for {listed(unread)} of {runs_named(runs.number[rows])}."
    sentence = f"Confirmed: {runs_named(runs.number[rows])} gave what was predicted beforehand"
    if misses:
        why = "such corners are the small part of the window that may"
        return True, f"{sentence}. In line with that, {listed(misses, MOST_NAMED)}: {why}."
    sentence += ", within every limit." if surrogates.spec.limits else "."
    shown = [_text(surrogates, each) for each in intervals] if len(groups) == 1 else []
    return True, f"{sentence} The {_joined(shown).removeprefix('the ')}." if shown else sentence


def _comparisons(surrogates: Surrogates, groups: list[Ints]) -> Iterator[Comparison]:
    """Repeats share the model's error, so only their noise averages out."""
    spec = surrogates.spec
    used = {name for formula in spec.derived.values() for name in formula.names}
    for outcome in (o for o in spec.measured if o in spec.steering or o.name in used):
        if (stored := surrogates.runs.predicted.get(outcome.name)) is None:
            continue
        values, sides = surrogates.values(outcome.name), surrogates.readings(outcome.name).side
        for group in groups:
            if len(rows := group[np.isfinite(values[group] + stored[group, 0])]):
                mean, *ends = stored[rows].mean(axis=0).tolist()
                sd = float(np.hypot(ends[0] - mean, (ends[1] - mean) / np.sqrt(len(rows))))
                side = int(np.sign(sides[rows].sum()))
                yield Comparison(outcome, rows, float(values[rows].mean()), mean, sd, side)


def _misses(surrogates: Surrogates, groups: list[Ints]) -> Iterator[str]:
    """A limit is judged on the mean of repeats, and a safety limit or a grade on each reading."""
    for outcome in surrogates.spec.limits:
        values, spare, missed = surrogates.values(outcome.name), surrogates.margins(outcome), list[int]()
        for group in groups:
            if len(outside := group[spare[group] < 0]):
                each = outcome.safety or outcome.values
                missed += outside.tolist() * bool(
                    each or margin(outcome, np.nanmean(values[group], keepdims=True))[0] < 0
                )
        if missed:
            yield f"{runs_named(surrogates.runs.number[sorted(missed)])} missed the limit on {outcome.name}"


def _text(surrogates: Surrogates, each: Interval) -> str:
    outcome, numbers = each.outcome, surrogates.runs.number[each.rows]
    what = f"the {'mean ' * (len(numbers) > 1)}{outcome.name} of {runs_named(numbers)}"
    low, high = number(each.low), number(each.high)
    return f"{what} was {amount(each.measured, outcome)}, where {low} to {high} was predicted"


def _joined(texts: list[str]) -> str:
    more = [f"and {counted(len(texts) - MOST_NAMED, 'other')}"] if len(texts) > MOST_NAMED else []
    return "; ".join(texts[:MOST_NAMED] + more)
