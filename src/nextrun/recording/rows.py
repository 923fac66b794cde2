"""The rows of a sheet one by one, and when two values count as the same."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import repeat
from typing import Any

from numpy.typing import NDArray

from nextrun.editing import text_of
from nextrun.errors import Fault
from nextrun.runs import Status
from nextrun.sheets import Results
from nextrun.spec import Spec, Value

OWN_NUMBER = "run (sheet)"
OWN_DATE = "date (sheet)"

_DATE = re.compile(r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}([ T]\d\d?:\d\d(:\d\d)?)?")


@dataclass(slots=True, eq=False)
class Row:
    results: Results
    index: int
    number: int | None
    stated: Status | None  # the status, where the row gives one that its outcomes do not
    values: dict[str, Value]  # settings and outcomes, without the empty ones
    extras: dict[str, Any]
    measured: bool

    @property
    def has_result(self) -> bool:
        return self.measured or self.stated is not None

    @property
    def status(self) -> Status:
        return self.stated or "done"

    def fault(self, message: str, field: str | None = None) -> Fault:
        return Fault(f"{self.results.place(self.index)}: {message}", field, int(self.results.row[self.index]))


def rows_of(results: Results, spec: Spec) -> list[Row]:
    extras = {OWN_DATE if name == "date" else name: column for name, column in results.extras.items()}
    outcomes = results.outcomes.keys()
    rows = []
    for i, (number, status, values, others) in enumerate(
        zip(
            results.run.tolist(),
            results.status.tolist(),
            _filled(results.settings | results.outcomes),
            _filled(extras),
            strict=False,
        )
    ):
        measured = not outcomes.isdisjoint(values)
        # People leave "pending" standing as they fill in a row, and write "done" before they measure.
        idle = status == "pending" or (status == "done" and not measured and spec.measured)
        run = None if math.isnan(number) else int(number)
        rows.append(Row(results, i, run, None if idle else status, values, others, measured))
    return rows


def _filled(columns: Mapping[str, NDArray[Any]]) -> Iterator[dict[str, Any]]:
    names = list(columns)
    cells = zip(*(column.tolist() for column in columns.values()), strict=True) if names else repeat(())
    for row in cells:
        yield {name: cell for name, cell in zip(names, row, strict=True) if cell is not None and cell == cell}


def same(a: Any, b: Any) -> bool:
    """Equal but for what saving a sheet again does: it drops a number's last digits, and respells dates."""
    if a == b:
        return True
    if isinstance(a, int | float) and isinstance(b, int | float):
        whole = a == int(a) and b == int(b)
        return not whole and math.isclose(a, b, rel_tol=1e-9, abs_tol=0.0)
    return a is not None and b is not None and essence(text_of(a)) == essence(text_of(b))


def essence(value: Any) -> Any:
    """A hashable stand-in that is nearly always equal for values that are the `same`."""
    if isinstance(value, float):
        fraction, exponent = math.frexp(value)
        return math.ldexp(round(fraction * 2**26), exponent - 26) if value % 1 else value
    if isinstance(value, str) and _DATE.fullmatch(value):
        parts = [int(part) for part in re.split(r"\D", value)]
        return (*sorted(part % 100 for part in parts[:3]), *[*parts[3:], 0, 0][:2])
    return value
