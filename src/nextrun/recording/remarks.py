"""What the user should hear about results that were accepted."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from nextrun.editing import View
from nextrun.recording.conflict import CORRECT, SHOWN
from nextrun.recording.merging import Merge
from nextrun.recording.receipt import named
from nextrun.recording.rows import Row
from nextrun.storage import StoredRun
from nextrun.wording import text_of


def remarks(view: View, saved: Mapping[Row, StoredRun], merges: Sequence[Merge]) -> Iterator[str]:
    corrections = ((m.run.number, difference) for m in merges for difference in m.corrections)
    for number, (column, old, new) in islice(corrections, SHOWN):
        yield f"Run {number}: {column} corrected from {text_of(old)} to {text_of(new)}."
    for status in ("cancelled", "failed"):
        kept = (m for m in merges if m.status == status != m.row.status and m.row.has_result)
        if numbers := [m.run.number for m in kept if m.changed or status == "cancelled"]:
            yield (
                f"Still {status}: {named(numbers)}. To change that, record only the run's number and its "
                f"new status, with {CORRECT}."
            )
    for outcome in view.spec.safety_limits:
        if numbers := _outside(saved, outcome.name, outcome.min, outcome.max):
            yield f"The safety limit on {outcome.name} was broken by {named(numbers)}."
    for parameter in view.spec.parameters:
        if not parameter.categorical and (numbers := _outside(saved, parameter.name, *parameter.bounds)):
            low, high = map(text_of, parameter.bounds)
            yield (
                f"{parameter.name} is outside its range, {low} to {high}, in {named(numbers)}. "
                "Such runs are kept and inform the model, so check for a typing mistake."
            )


def _outside(saved: Mapping[Row, StoredRun], name: str, low: float | None, high: float | None) -> list[int]:
    low, high = -math.inf if low is None else low, math.inf if high is None else high
    return [run.number for row, run in saved.items() if not low <= float(row.values.get(name, low)) <= high]
