"""A table's columns under the campaign's names, with every problem noted."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nextrun.arrays import Bools, Objects
from nextrun.errors import Remedy, Wording, did_you_mean
from nextrun.sheets.cells import (
    NOT_MEASURED,
    STATUS_WORDS,
    Cell,
    Cells,
    Stated,
    fold,
    is_empty,
    per_cell,
    quoted,
    scalar,
    shown,
)
from nextrun.sheets.headers import Matcher, alias_for, header_key, header_unit, resembles, unit_of
from nextrun.sheets.level_matching import Levels
from nextrun.sheets.numbers import NumberColumn
from nextrun.sheets.numerals import is_number, unmistakable
from nextrun.sheets.problems import ON_THE_FORM, UNDER_COLUMNS, Problem, Problems, literal
from nextrun.sheets.tables import Table
from nextrun.sheets.units import conversion, is_unit, same_unit
from nextrun.spec import Column, Outcome, OutcomeColumn, Parameter, Value
from nextrun.spec.layout import SheetLayout
from nextrun.spec.scales import UNCHANGED
from nextrun.spec.stored_reading import grade_meant, impossible, split_sign

KnownLevels = Callable[[str], Collection[str]]

_NO_SD = Problem("this is no standard deviation", "Give a number that is 0 or more, or leave the cell empty.")


def level_words(columns: Sequence[Parameter | Outcome]) -> set[str]:
    return {fold(level) for column in columns for level in column.values or () if isinstance(level, str)}


def _worded_grade(outcome: Outcome, cell: Cell) -> Value | None:
    text = shown(scalar(cell))
    grade = outcome.renamed.get(text) if text not in (outcome.values or ()) else None
    grade = grade or grade_meant(text, [str(value) for value in outcome.values or ()])
    return grade or (math.nan if fold(text) in NOT_MEASURED else None)


def _number_replicates(matches: dict[str, list[int]], matcher: Matcher, headers: Sequence[str]) -> None:
    """Gives columns with one header, as in Yield, Yield, Yield, to that outcome's replicates in turn."""
    for name, places in list(matches.items()):
        replicates = getattr(matcher.named[name], "replicates", ())
        alike = len({headers[j] for j in places}) == 1
        if alike and 1 < len(places) <= len(replicates) and matches.keys().isdisjoint(replicates):
            matches |= {single: [j] for single, j in zip(replicates, matches.pop(name), strict=False)}


class Reader:
    """Reads one table's columns as the campaign's parameters and outcomes, and adds to `problems`."""

    def __init__(
        self,
        table: Table,
        matcher: Matcher,
        layout: SheetLayout,
        problems: Problems,
        unmatched: Collection[int] = (),
    ) -> None:
        """The columns in `unmatched` are matched to nothing."""
        self.table, self.layout, self.problems = table, layout, problems
        hidden = {*unmatched, *table.look_alikes}
        matches = matcher.match(["" if j in hidden else header for j, header in enumerate(table.headers)])
        _number_replicates(matches, matcher, table.headers)
        self.found = {name: self._one_of(name, places) for name, places in matches.items()}
        used = {j for places in matches.values() for j in places}
        self.said: dict[int, str] = {}  # by row: the status that a word under an outcome gives
        self.units: dict[str, str] = {}  # of the columns that have one only in the sheet
        self.signs = {
            header.removesuffix("_bound"): j
            for j, header in enumerate(table.headers)
            if header.endswith("_bound")
            and j not in used
            and isinstance(matcher.named.get(header[:-6]), Outcome)
            and not any(split_sign(shown(cell))[1] for cell in table.columns[j])
        }
        used |= {*self.signs.values()}
        self.unit_stated: set[str] = set()
        self.others = [j for j in range(len(table.headers)) if j not in used]
        self.unknown = [j for j in self.others if j not in unmatched]  # nothing is known of these
        worded = [column.name for column in matcher.columns if getattr(column, "categorical", False)]
        table.labels = {*self.others, *(self.found[name] for name in worded if name in self.found)}
        for row, label in table.unsure.items():
            remedy = f'Say which under [sheet] in the campaign file: rows.{literal(label)} = "run" '
            remedy += 'to read it, or "skip" to leave it out.'
            remedy = Wording(remedy, f"Say which {ON_THE_FORM}.")
            problems.add(table, None, "", row, Problem(f"'{label}' may be a run, or a summary", remedy))
        for j, count in Counter(self.found.values()).items():
            if count > 1:
                names = quoted(name for name in self.found if self.found[name] == j)
                self.complain(j, Problem(f"the header may mean any of {names}", "Use the exact name."))

    def cells(self, name: str) -> Cells:
        """The column's cells, with what the campaign file says they stand for."""
        cells = self.table.columns[self.found[name]]
        own = self.layout.cells.get(name)
        meanings = {
            fold(text): meaning if isinstance(meaning, str) else Stated(meaning)
            for text, meaning in (self.layout.cells | (own if isinstance(own, dict) else {})).items()
            if not isinstance(meaning, dict)
        }
        if not meanings:
            return cells
        analyte = self.table.analytes.get(self.found[name])  # a result that has not come is no empty cell
        given = analyte.rows if analyte else self.table.rows
        return [meanings.get(fold(shown(c)), c) if row else c for c, row in zip(cells, given, strict=True)]

    def explained(self, names: Iterable[str]) -> Bools:
        """The rows in which one of these columns has a text that the campaign file reads as no value."""
        rows = np.zeros(len(self.table.rows), dtype=bool)
        for name in names if self.layout.cells else ():
            pairs = zip(self.table.columns[self.found[name]], self.cells(name), strict=True)
            rows[[i for i, (cell, meant) in enumerate(pairs) if is_empty(meant) and shown(cell)]] = True
        return rows

    def settings(
        self, parameters: Sequence[Parameter], needed: Collection[str], known: KnownLevels | None = None
    ) -> dict[str, NDArray[Any]]:
        for parameter in parameters:
            if parameter.name not in self.found:
                (self.missing if parameter.name in needed else self.look_alike)(parameter)
        found = [parameter for parameter in parameters if parameter.name in self.found]
        return {p.name: self._levels(p, known) if p.categorical else self.values(p) for p in found}

    def values(self, column: Column, takes_words: bool = False) -> NDArray[Any]:
        """The column in the campaign's unit: floats, or objects where an outcome has bounds or words."""
        outcome = column if isinstance(column, Outcome) else None
        if outcome and outcome.worded:
            return self._grades(outcome, per_cell(self.cells(column.name), partial(_worded_grade, outcome)))
        cells, written_in = self._signed(column.name), self._unit_written(column)
        unit = unit_of(column) or self.units.get(column.name)
        reader = NumberColumn(self.table, cells, column.entry, unit, self.layout.decimal, written_in)
        reader.convert, reader.optional = column.convert, outcome is not None
        is_noise = isinstance(column, OutcomeColumn) and column.is_noise
        if outcome and not (is_noise or outcome.values):
            reader.takes_bounds, reader.detection_limit = True, outcome.detection_limit
        analyte = self.table.analytes.get(self.found[column.name])
        if units := (analyte and analyte.units) or self._units_in_formats(column.name, unit, written_in):
            reader.unit = unit or written_in or next(filter(None, units))
        elif written_in and not reader.knows(written_in):
            j, problem = self.found[column.name], reader.other_unit(written_in)
            if not is_unit(written_in) and j not in self.table.units:
                listed = (
                    f"give {column.entry} columns = [{literal(alias_for(column, self.table.headers[j]))}]"
                )
                remedy = f"If it is no unit at all, {listed}. If it is one: {problem.remedy}"
                problem = Problem(f"'{written_in}' is not the unit of {column.name}, which is {unit}", remedy)
            self.complain(j, problem, column.name)
        values: Any = reader.values_in(units) if units else reader.values()
        if is_noise:
            values = [_NO_SD if isinstance(value, float) and value < 0 else value for value in values]
        if outcome and (ends := outcome.possible) and not outcome.safety:  # an alarm must always get in
            cause = f"{outcome.name} can only be {ends[0]:g} to {ends[1]:g}, and this is far beyond"
            far = Problem(
                cause,
                "Correct the cell, or widen "
                + Wording("`possible` in the campaign file.", "what is possible in the plan."),
            )
            values = [far if impossible(value, ends) else value for value in values]
        if outcome and outcome.values:
            return self._grades(outcome, values)
        if not isinstance(values, list):
            return np.asarray(values)
        if outcome:
            self._take_words(cells, values, takes_words)
        return self.checked(column.name, values, math.nan)

    def _units_in_formats(self, name: str, unit: str | None, written_in: str | None) -> list[str] | None:
        """Each cell's unit, if a number format shows one that contradicts the column's, as min does h."""
        formats = self.table.cell_units.get(self.found[name], [])
        usual = written_in or unit or next(filter(None, formats), "")
        others = {each for each in set(formats) if conversion(each, usual) not in (None, UNCHANGED)}
        if not others:
            return None
        return [each if each in others else written_in or (each and usual) for each in formats]

    def _signed(self, name: str) -> Cells:
        """The cells, each after its sign if NAME_bound holds signs, as it does in our own tables."""
        cells = self.cells(name)
        if (j := self.signs.get(name)) is None:
            return cells
        pairs = zip(map(shown, self.table.columns[j]), cells, strict=True)
        return [
            sign + (cell if isinstance(cell, str) else unmistakable(cell))
            if sign and is_number(cell)
            else cell
            for sign, cell in pairs
        ]

    def _grades(self, outcome: Outcome, read: Iterable[Any]) -> NDArray[Any]:
        grades, cells = outcome.values or (), self.cells(outcome.name)
        remedy = f"The values of {outcome.name} are {quoted(map(str, grades))}. Correct the cell, or list it."
        values = [
            value if value in grades or value != value else Problem(f"'{shown(cell)}' is not a grade", remedy)
            for value, cell in zip(read, cells, strict=True)
        ]
        self._take_words(cells, values, False)
        return self.checked(outcome.name, values, math.nan)

    def _take_words(self, cells: Cells, values: list[Any], any_word: bool) -> None:
        """Under an outcome, a word such as 'failed' is no mistake."""
        for i in [i for i, value in enumerate(values) if isinstance(value, Problem)]:
            text = shown(cells[i])
            status = STATUS_WORDS.get(fold(text))
            # In a long table, what was cancelled is one test of the sample.
            if status == "failed" or (status == "cancelled" and self.table.samples is None):
                self.said[i] = status
            if status not in (None, "done"):
                values[i] = math.nan
            elif any_word and text[:1].isalpha() and not isinstance(cells[i], float):
                values[i] = str(text)

    def checked(self, name: str, values: list[Any], instead: float | None) -> NDArray[Any]:
        """The values as an array, with each problem noted and replaced."""
        for i in [i for i, value in enumerate(values) if isinstance(value, Problem)]:
            self.problems.add(self.table, self.found[name], name, self.table.rows[i], values[i])
            values[i] = instead
        return np.array(values, dtype=object if instead is None or str in map(type, values) else float)

    def complain(self, j: int | None, problem: Problem, name: str | None = None) -> None:
        """Notes a problem with a header."""
        field = name or ("" if j is None else self.table.headers[j])
        self.problems.add(self.table, j, field, None if j is None else self.table.header_row, problem)

    def look_alike(self, column: Column, *, loosely: bool = False, gaps: Bools | None = None) -> bool:
        """Notes an unknown column that seems meant for this one, and has numbers in its `gaps` if given."""
        for j in self.unknown:
            header, cells = self.table.headers[j], self.table.columns[j]
            twin = header_key(header) == header_key(column.name)
            alike = twin or ((loosely or gaps is None) and resembles(header, column, loosely=loosely))
            if alike and (self.filled(j) if gaps is None else any(map(is_number, compress(cells, gaps)))):
                alias = literal(alias_for(column, header))
                remedy = (
                    f"If it is, rename it, or give {column.entry} columns = [{alias}] in the "
                    f"campaign file. If not, add extras = [{literal(header)}] under [sheet]."
                )
                remedy = Wording(
                    remedy,
                    f"If it is, list it among the other headers of {column.entry} in the plan. "
                    f"If not, list it as only kept {ON_THE_FORM}.",
                )
                self.complain(j, Problem(f"this may be meant as '{column.name}'", remedy), column.name)
                return True
        return False

    def missing(self, column: Column, hint: str = "") -> None:
        if not self.look_alike(column, loosely=True):
            unused = quoted(filter(None, (self.table.headers[j] for j in self.unknown)))
            remedy = "Add the column, or list the sheet's header " + UNDER_COLUMNS
            remedy += f" Headers not in use: {unused}." + (" " + hint if hint else "") if unused else ""
            self.complain(None, Problem(f"there is no column for '{column.name}'", remedy), column.name)

    def filled(self, j: int) -> bool:
        return not all(map(is_empty, self.table.columns[j]))

    def _one_of(self, name: str, places: list[int]) -> int:
        first, *rest = [j for j in places if len(places) > 1 and self.filled(j)] or places[:1]
        for j in rest:
            if list(self.table.columns[j]) != list(self.table.columns[first]):
                cause = f"both this and {self.table.column_label(first)} may mean '{name}'"
                remedy = "Rename one, or name the right header " + UNDER_COLUMNS
                remedy += " Several readings of an outcome go under "
                remedy += Wording("`replicates` instead.", "its repeated readings instead.")
                self.complain(j, Problem(cause, remedy), name)
        return first

    def _unit_written(self, column: Column) -> str | None:
        j = self.found[column.name]
        in_header, in_row = header_unit(self.table.headers[j], column), self.table.units.get(j)
        if in_header and in_row and is_unit(in_header) and not same_unit(in_header, in_row):
            cause = f"the header says {in_header}, but the row under it says {in_row}"
            self.complain(j, Problem(cause, "Make the two agree."), column.name)
        unit = in_row or in_header
        self.unit_stated |= {column.name} if unit else set()
        if unit and not unit_of(column):
            self.units[column.name] = unit
            header = self.table.headers[j] + (f" ({in_row})" if in_row else "")
            self.table.notes.append(
                f"Read '{header}' as {column.name}, which has no unit in the campaign file."
            )
        return unit

    def _levels(self, parameter: Parameter, known_levels: KnownLevels | None) -> Objects:
        name, listed = parameter.name, [str(level) for level in parameter.values or ()]
        levels = Levels([*listed, *self.layout.other_levels.get(name, ())], parameter.renamed)
        stored: list[Levels] = []

        def read(cell: Cell) -> str | Problem | None:
            if not (text := shown(cell)):
                return None
            meant = levels.meant_by(cell)
            if not meant and known_levels:
                stored[:] = stored or [Levels(known_levels(parameter.name))]
                meant = stored[0].meant_by(cell)
            if not meant and parameter.only_if and fold(text) in NOT_MEASURED:
                return None
            if len(meant) == 1:
                return meant[0]
            if meant:
                cause = f"'{text}' may be any of the levels {quoted(meant)}"
                return Problem(cause, "Format such cells as text, and type the level exactly.")
            return Problem(
                f"'{text}' is not a level of {name}",
                f"The levels of {name} are {quoted(listed)}.{did_you_mean(text, listed[:1000])} Correct the "
                "cell, or add the level to the "
                + Wording("campaign file.", "plan.")
                + " To read it but never suggest it, "
                + Wording(
                    f"add under [sheet]: other_levels.{literal(name)} = [{literal(text)}].",
                    f"list it under “More” of {name}.",
                ),
                (Remedy("renamed", text),),
            )

        return self.checked(name, per_cell(self.cells(name), read), None)
