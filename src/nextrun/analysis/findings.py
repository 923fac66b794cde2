"""What was found in the readings, as a table and in words. What is suspected is asked, and not told."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

import numpy as np
import pandas as pd

from nextrun.models import Block, LocalDrift
from nextrun.surrogates import Finding, OddReading, Surrogates, TimeEffectFinding
from nextrun.wording import MEASURED_DIGITS, amount, change_text, listed, number

FINDING_COLUMNS = ["outcome", "runs", "kind", "state"]
MOST_DETAILED = 4  # outliers of one outcome
MOST_NAMED = 40


def finding_table(surrogates: Surrogates, found: Sequence[Finding]) -> pd.DataFrame:
    rows = [
        (
            f.outcome.name,
            surrogates.runs.number[f.rows].tolist(),
            f.kind,
            "established" if f.established else "suspected",
        )
        for f in found
    ]
    return pd.DataFrame(rows, columns=FINDING_COLUMNS)


def finding_sentences(surrogates: Surrogates, found: Sequence[Finding]) -> list[str]:
    by_run = defaultdict[tuple[str, int, bool], list[OddReading]](list)
    for each in (f for f in found if isinstance(f, OddReading)):
        by_run[each.outcome.entry, each.row, each.established].append(each)
    alone = (each[0] for each in by_run.values() if len(each) == 1)
    odd = sorted(alone, key=lambda f: (f.outcome.name, f.established))
    groups = (list(group) for _, group in groupby(odd, lambda f: (f.outcome.name, f.established)))
    sentences = [text for group in groups for text in _outlier_texts(surrogates, group)]
    sentences += [_curve_text(surrogates, each) for each in by_run.values() if len(each) > 1]
    return sentences + [shift_text(surrogates, f) for f in found if isinstance(f, TimeEffectFinding)]


def grounds(odd: OddReading) -> str:
    """Why it looks wrong, and what may have been meant."""
    outcome, typed = odd.outcome, max(odd.replicates or [odd.value], key=lambda x: abs(x - odd.expected))
    read = f"is {amount(typed, outcome, MEASURED_DIGITS)}"
    if odd.replicates:
        read = f"has the replicates {listed(number(each, MEASURED_DIGITS) for each in odd.replicates)}"
    expected = f"{number(odd.low, 3)} to {amount(odd.high, outcome, 3)}"
    text = f"{outcome.name} {read}, but the other runs point to {expected}."
    meant = min(_mistypings(typed), key=lambda x: abs(x - odd.expected))
    fits = abs(meant - odd.expected) < min(1.5 * (odd.high - odd.low), abs(typed - odd.expected) / 2)
    if not (fits and outcome.extent[0] <= meant <= outcome.extent[1]):
        return text
    which = f"{number(typed, MEASURED_DIGITS)} meant to be" if odd.replicates else "it"
    return f"{text} Was {which} {number(meant, MEASURED_DIGITS)}?"


def _outlier_texts(surrogates: Surrogates, group: list[OddReading]) -> list[str]:
    """For those of one outcome and one state."""
    numbers, name = [surrogates.runs.number[odd.row] for odd in group], group[0].outcome.name
    if group[0].established:
        one, many = "Set aside as an outlier: run {}, where", "Set aside as outliers:"
        remedy = "If you know the right value, correct it."
    else:
        one, many = "Check run {} for a mistake:", "Check for mistakes:"
        remedy = "Correct a mistake, or repeat the run to settle it. Until then the reading counts."
        if surrogates.spec.bears_on_safety(name):
            remedy = "Until it is corrected, safe mode takes the more careful view of it."
    if len(group) > MOST_DETAILED:
        return [
            f"{many} {name} in runs {listed(numbers, MOST_NAMED)}, which the other runs contradict. {remedy}"
        ]
    *first, last = (f"{one.format(n)} {grounds(odd)}" for n, odd in zip(numbers, group, strict=True))
    return [*first, f"{last} {remedy}"]


def _curve_text(surrogates: Surrogates, points: list[OddReading]) -> str:
    """For several points of one run's curve, which are in one state."""
    (text,), others = _outlier_texts(surrogates, points[:1]), listed(odd.outcome.name for odd in points[1:])
    return f"{text} The same goes for {others}."


def shift_text(surrogates: Surrogates, shift: TimeEffectFinding) -> str:
    outcome, offsets, first = shift.outcome, shift.offsets, surrogates.runs.number[shift.rows[0]]
    name, blocks = (
        outcome.name,
        ["batch" if surrogates.runs.dates is None else "day", *surrogates.runs.blocks],
    )
    if outcome.entry in surrogates.curves:
        name = f"{outcome.entry} (most of all {name})"
    told = "Predictions are for today."
    if isinstance(shift.effect, LocalDrift):
        what = f"changed since run {first}, by more at some settings than at others"
        told = f"So the best settings may be moving. {told} If you know the cause, make it a context."
    elif shift.kind == "drift":
        way = "down" if offsets[0] > 0 else "up"
        what = f"drifted {way} by about {change_text(offsets[0], outcome)} since run {first}"
    elif isinstance(shift.effect, Block) and shift.kind == "batch":
        size, told = change_text(float(offsets.std()), outcome), "Runs are compared without that."
        what = f"varied by about ± {size} from one {blocks[shift.effect.column]} to another"
    else:
        last = np.flatnonzero(offsets)[-1]
        levels = surrogates.timeline.blocks[[shift.measured[last], shift.rows[0]], 1:]
        changed = [block for block, (old, new) in zip(blocks[1:], levels.T, strict=True) if old != new]
        size, way = change_text(offsets[last], outcome), "lower" if offsets[last] > 0 else "higher"
        what = f"been about {size} {way} since run {first}" + (
            f", where the {listed(changed)} changed" if changed else ""
        )
    if shift.established:
        return f"{name} has {what}. {told}"
    if surrogates.spec.bears_on_safety(outcome.name):
        return f"Has {name} {what}? The runs cannot tell yet, so safe mode allows for both answers."
    return f"Has {name} {what}? The settings may be the cause instead. A repeat of an earlier run will tell."


def _mistypings(value: float) -> list[float]:
    """What a reading would have been but for a lost sign, a moved point, or its first two digits swapped."""
    first, _, second, *rest = list(f"{abs(value):.12e}")
    swapped = [float(np.copysign(float(f"{second}.{first}{''.join(rest)}"), value))]
    moved = [value * 10.0**power for power in (-3, -2, -1, 1, 2, 3)]
    return [-value, *moved, *(swapped if second != "0" else [])]
