"""From stored readings and labels to the arrays that the models take."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from nextrun.arrays import Floats, Objects
from nextrun.dates import DAY_FIRST_ADVICE, date_text, possible_dates
from nextrun.editing.column_history import edit_mistake
from nextrun.errors import Remedy, Wording
from nextrun.readings import Readings
from nextrun.sheets import NOT_MEASURED, fold, quoted, shown
from nextrun.spec import Outcome
from nextrun.spec.stored_reading import mean_of, side_and_number
from nextrun.wording import text_of

SIDE, NUMBER = range(2)


def outcome_table(outcome: Outcome, columns: Mapping[str, Sequence[Any]]) -> Floats:
    """A row for each run: the side of its bound, and its number, which for replicates is their mean."""
    readings = list(columns[outcome.name])
    for i, singles in enumerate(zip(*(columns[header] for header in outcome.replicates), strict=True)):
        mean, count = mean_of(singles)
        if count:
            readings[i] = mean
    if outcome.values is not None:
        readings = _grade_numbers(outcome, readings)
    if str not in map(type, readings):
        return np.array([[0] * len(readings), readings], dtype=float).T
    return np.array(list(map(side_and_number, readings)))


def readings_of(outcome: Outcome, tables: Mapping[str, Floats]) -> Readings:
    """The outcome's readings, from the `outcome_table`s of it and of its replicates and noise, by name."""
    table = tables[outcome.name]
    return Readings.of(
        table[:, NUMBER].copy(),
        table[:, SIDE].astype(int),
        [readings_of(part, tables) for part in outcome.parts if not part.is_noise],
        tables[outcome.noise][:, NUMBER] if isinstance(outcome.noise, str) else None,
    )


def _grade_numbers(outcome: Outcome, readings: Sequence[Any]) -> list[float]:
    assert outcome.values is not None and outcome.grades is not None
    numbers = dict(zip([None, *outcome.values], [math.nan, *outcome.grades.tolist()], strict=True))
    if strays := [text_of(value) for value in dict.fromkeys(readings) if value not in numbers]:
        raise edit_mistake(
            f"outcomes.{outcome.name}.values",
            f"Earlier runs have {quoted(strays)} for {outcome.name}. List each under its values, or say "
            "which grade it is now"
            + Wording(f': add renamed = {{ "{strays[0]}" = ... }} to {outcome.name}.', "."),
            *(Remedy("renamed", stray) for stray in strays),
        )
    return [numbers[value] for value in readings]


def words_among(readings: Sequence[Any]) -> list[str | None]:
    """Each reading that is neither a number nor a bound, and None in place of the others."""
    return [x if isinstance(x, str) and not side_and_number(x)[0] else None for x in readings]


def label_texts(name: str, extras: Sequence[Mapping[str, Any]]) -> list[str]:
    """Each run's entry in a column of blocks or dates; "" for none."""
    texts = (shown(some.get(name)) for some in extras)
    return ["" if fold(text) in NOT_MEASURED else text for text in texts]


def block_levels(texts: Objects) -> Objects:
    """Each run's block under its commonest spelling, so that Ann and ann are one."""
    usual = {fold(text): text for text, _ in reversed(Counter(texts.tolist()).most_common())}
    return np.array([usual[fold(text)] for text in texts.tolist()], dtype=object)


def days_of(texts: Objects, day_first: bool | None) -> Floats:
    """Each date in days since 1970. NaN for a text that is none, as from before the column was named."""
    days = {}
    for text, dates in possible_dates(texts.tolist(), day_first).items():
        if len(dates) > 1:
            either = " or ".join(map(date_text, dates))
            raise edit_mistake(
                "sheet.day_first",
                f"An earlier run's date, {text}, may be {either}. " + DAY_FIRST_ADVICE,
            )
        days[text] = dates[0].timestamp() / 86400 if dates else math.nan
    return np.array([days[text] for text in texts.tolist()], dtype=float)
