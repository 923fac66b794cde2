"""The reasons for a verdict, and the readings and predictions behind them, in words."""

import math
from typing import NamedTuple

import numpy as np

from nextrun.arrays import Floats
from nextrun.handover.comparison import Comparison
from nextrun.readings import Readings
from nextrun.spec import CurveScore, Outcome
from nextrun.spec.stored_reading import SIGNS
from nextrun.wording import MEASURED_DIGITS, listed, number, runs_named, with_unit

LEARN = "Make more runs near this setting, then confirm again."
KEEP_TO = "Confirm again, and keep to the planned settings."
FIND_CAUSE = "Look for the cause. If there was no mistake, ask for more runs, then confirm the new set-point."


class Reason(NamedTuple):
    text: str  # a clause
    next_step: str = ""


def outcome_name(outcome: Outcome) -> str:
    """Its name or, for a curve, what its one number measures."""
    if not isinstance(outcome, CurveScore):
        return outcome.name
    return f"distance of {outcome.curve} {'from the wanted curve' if outcome.goal else 'outside its band'}"


def reading_texts(outcome: Outcome, readings: Readings, digits: int = MEASURED_DIGITS) -> list[str]:
    """Each reading as it was recorded: a number, a bound or a grade. Empty where it is missing."""
    return [
        "" if math.isnan(x) else outcome.word(x) if outcome.worded else SIGNS[side] + number(x, digits)
        for x, side in zip(readings.value.tolist(), readings.side.tolist(), strict=True)
    ]


def interval_texts(outcome: Outcome, interval: Floats, *beside: float) -> list[str]:
    """The ends of an interval and any other values, to the digits that its width gives a meaning."""
    values = [*interval.clip(*outcome.extent).tolist(), *beside]
    if outcome.worded:
        return list(map(outcome.word, values))
    places = max(0, 1 - math.floor(math.log10(np.ptp(interval) or 1)))
    return [f"{value:z.{places}f}" if places <= MEASURED_DIGITS else number(value) for value in values]


def comparison_texts(each: Comparison) -> tuple[str, str]:
    """The predicted interval and the measured mean, as text."""
    low, high, mean = interval_texts(each.outcome, each.interval, float(each.measured.value[0]))
    return low if low == high else f"{low} to {high}", SIGNS[int(each.measured.side[0])] + mean


def comparison_text(each: Comparison) -> str:
    predicted, measured = comparison_texts(each)
    what = (
        f"the {'mean ' * (len(each.numbers) > 1)}{outcome_name(each.outcome)} of {runs_named(each.numbers)}"
    )
    return f"{what} was {with_unit(measured, each.outcome)}, where {predicted} was predicted"


def reason_for(each: Comparison) -> Reason:
    name = each.outcome.name
    match each.finding:
        case "unreliable":
            return Reason(f"the model of {name} could not be relied on when the runs were planned", LEARN)
        case "wide":
            return Reason(
                f"the prediction of {name}, {comparison_texts(each)[0]}, was too wide to test", LEARN
            )
        case "scattered":
            read = with_unit(listed(reading_texts(each.outcome, each.readings)), each.outcome)
            text = f"{runs_named(each.numbers)} disagree on {name}, with {read}"
            return Reason(text, "Check those readings, and look for what differed. Then confirm again.")
        case "unproven":
            text = f"{comparison_text(each)}, and such a bound proves nothing"
            return Reason(text, "Measure it more exactly, and correct the reading.")
        case "off":
            return Reason(comparison_text(each), "The models have learnt from this: confirm again.")
    return Reason(comparison_text(each), FIND_CAUSE)
