"""How a sheet compares with one that was recorded before.

Two different results that recur at the same settings are taken to be no coincidence. One may be, as
with a control that reads 0 every day, and then the file's name decides.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from typing import Literal

from nextrun.recording.pairing import Pairs
from nextrun.recording.rows import OWN_NUMBER, Row, is_date, same
from nextrun.storage import StoredRun

_TAB = ", sheet "
_COPY_MARKS = re.compile(r"^copy of |(?: ?\(\d+\)| - copy| copy(?: \d+)?)+$")


@dataclass(frozen=True)
class Likeness:
    title: str
    rows: int  # in today's sheet
    runs: Sequence[StoredRun]  # from the earlier sheet
    pairs: Pairs
    latest_of_its_name: bool  # the earlier sheet is the last that was recorded under today's name

    @property
    def sheet(self) -> int:
        return self.runs[0].sheet

    @property
    def earlier_title(self) -> str:
        return self.runs[-1].sheet_name

    @property
    def earlier_file(self) -> str:
        return self.earlier_title.partition(_TAB)[0]

    @property
    def same_tab(self) -> bool:
        return self.title.partition(_TAB)[2] == self.earlier_title.partition(_TAB)[2] != ""

    @cached_property
    def renamed(self) -> bool:
        return not any(same_title(self.title, title) for title in {run.sheet_name for run in self.runs})

    @property
    def rank(self) -> tuple[bool, bool, int, int]:
        return self.certain, self.same_name and self._has_first_rows, len(self.pairs.alike), self.sheet

    @cached_property
    def unnumbered(self) -> dict[Row, StoredRun]:
        return {row: run for row, run in self._paired.items() if row.number is None}

    @cached_property
    def same_name(self) -> bool:
        """A name that has been reused since counts only for a sheet with the very same runs."""
        if self.latest_of_its_name:
            return True
        same_runs = bool(self.pairs.alike) and len(self._paired) == self.rows and self._has_first_rows
        return same_runs and not self.renamed

    @cached_property
    def certain(self) -> bool:
        """Not even `new` records it twice."""
        edits_are_numbered = all(
            OWN_NUMBER in row.extras and row.extras[OWN_NUMBER] == run.extras.get(OWN_NUMBER)
            for row, run in self.pairs.edited.items()
        )
        intact = len(self._paired) == len(self.runs) or (
            self._has_first_rows and len(self._paired) == self.rows
        )
        return (
            self.same_name
            and intact
            and bool(self.pairs.alike)
            and edits_are_numbered
            and not self.new_labels
        )

    def verdict(self, alone: bool) -> Literal["same", "other", "unsure"]:
        """`alone`: no other earlier sheet has been recognized in today's."""
        alike, edited, telling = len(self.pairs.alike), len(self.pairs.edited), self._telling
        most = 2 * alike > len(self.runs)
        strong = telling >= 3 or (most and (telling == 2 or alike >= 5))
        if self.new_labels:
            another_day = not self.same_name or any(
                is_date(a) and is_date(b) for a, b in self.new_labels.values()
            )
            return "other" if another_day and telling < 3 else "unsure"
        if self.same_name and self._paired:
            only_those = alone and alike + edited == self.rows
            all_of_them = (alone or alike) and alike + edited == len(self.runs)
            return "same" if strong or only_those or all_of_them else "unsure" if telling >= 2 else "other"
        if self._has_first_rows and telling >= 2 and alike > edited:
            return "same"
        return "unsure" if strong else "other"

    @cached_property
    def _paired(self) -> dict[Row, StoredRun]:
        return self.pairs.alike | self.pairs.edited

    @property
    def _telling(self) -> int:
        """How many different results recur."""
        measured = (row for row in self.pairs.alike if row.measured)
        return len({tuple(map(row.values.get, row.results.outcomes)) for row in measured})

    @cached_property
    def _has_first_rows(self) -> bool:
        """It has a row for each run that the earlier sheet had before any were added to it."""
        first = min(run.sheet_revision for run in self.runs)
        paired = {run.number for run in self._paired.values()}
        return all(run.number in paired for run in self.runs if run.sheet_revision == first)

    @cached_property
    def new_labels(self) -> dict[str, tuple[object, object]]:
        """An old and a new cell of each extra column, such as a date or a vial, that differs in every row."""

        def differs(name: str, row: Row, run: StoredRun) -> bool:
            return name in row.extras and name in run.extras and not same(row.extras[name], run.extras[name])

        pairs = list(self.unnumbered.items())
        return {
            name: (run.extras[name], row.extras[name])
            for row, run in pairs[:1]
            for name in row.extras.keys() - {"note"}
            if all(differs(name, *pair) for pair in pairs)
        }


def title_of(row: Row) -> str:
    tab = row.results.sheet[row.index]
    return f"{row.results.name}{_TAB}{tab}" if tab else row.results.name


def same_title(a: str, b: str) -> bool:
    """Whatever the format, and whatever a browser or file manager adds to the name of a copy."""
    (file_a, _, tab_a), (file_b, _, tab_b) = (title.casefold().partition(_TAB) for title in (a, b))
    stem_a, stem_b = (_COPY_MARKS.sub("", PurePath(file).stem) for file in (file_a, file_b))
    return stem_a == stem_b and (tab_a == tab_b or not tab_a or not tab_b)
