"""What each row of a long table says: its sample, analyte, place on a curve, result and unit."""

import re
from collections import defaultdict
from fnmatch import fnmatchcase
from functools import partial

from nextrun.errors import NextrunError, Wording
from nextrun.sheets.cells import NOT_MEASURED, Cell, fold, per_cell, quoted, sample_key, shown
from nextrun.sheets.headers import Matcher, header_key
from nextrun.sheets.numerals import is_number, parse_numeral, unmistakable
from nextrun.sheets.problems import ON_THE_FORM, Problem, Problems, literal
from nextrun.sheets.proposals import unit_header
from nextrun.sheets.tables import Table
from nextrun.sheets.units import is_unit, split_header
from nextrun.spec import Column
from nextrun.spec.layout import SheetLayout
from nextrun.spec.readings import not_detected, split_sign
from nextrun.wording import text_of

_WITHDRAWN = frozenset(
    ("rejected", "invalid", "invalidated", "void", "voided", "superseded", "cancelled", "canceled", "deleted")
)
_NO_UNIT = NOT_MEASURED | {"none", "unitless"}
_BELOW_A_LIMIT = re.compile(r"(<|b|below) ?(l?loq|rl|ql)")
_ABOUT_LIMITS = re.compile(r"spec|limit|criteri")


def place_of(table: Table, header: str) -> int | None:
    """The column that has this header, perhaps with a unit after it."""
    places = Matcher([Column(name=header)]).match(table.headers).get(header, [])
    whole = (j for j in places if header_key(table.headers[j]) == header_key(header))
    return next(whole, next((j for j in places if is_unit(split_header(table.headers[j])[1] or "")), None))


class LongRows:
    """Each list has an entry for each of the table's rows. `samples` has the rows of each sample."""

    def __init__(self, table: Table, layout: SheetLayout, problems: Problems) -> None:
        assert layout.long is not None
        self.table, self._layout, self._problems = table, layout, problems
        long = layout.long
        by_run = layout.id is None or (place_of(table, layout.id) is None and "run" in table.headers)
        self.id = self._needed("run" if by_run else layout.id or "", "id")
        name, self.value = self._needed(long.name, "long.name"), self._needed(long.value, "long.value")
        unit = self._unit_column(long.unit) if long.unit else None
        at = place_of(table, long.at) if long.at else None  # only some exports have curves
        self.others = [j for j in range(len(table.headers)) if j not in (name, self.value, unit, at)]
        self.names, self.analytes = self._texts(self.id), self._texts(name)
        self.places = self._places(at)
        shared = table.units.get(self.value) or split_header(table.headers[self.value])[1] or ""
        shared = shared if is_unit(shared) else ""
        self.units = per_cell(self._texts(unit), lambda text: shared if fold(text) in _NO_UNIT else text)
        self.values = list(table.columns[self.value])
        skipped = self._skipped()
        for j in self.others:
            self._qualify(j, skipped)
        self.samples = self._samples(name, skipped)

    def _needed(self, header: str, key: str) -> int:
        if (j := place_of(self.table, header)) is None:
            raise NextrunError(
                f"{self.table.title} has a row for each reading, but no column '{header}'. Its headers are "
                f"{quoted(filter(None, self.table.headers))}. Name the right one "
                + Wording(f"as {key} under [sheet] in the campaign file.", f"{ON_THE_FORM}.")
            )
        return j

    def _unit_column(self, header: str) -> int | None:
        """An export may have none, but one under another header must not go unread."""
        if place_of(self.table, header) is not None or unit_header(self.table):
            return self._needed(header, "long.unit")
        self.table.notes += [f"There is no column '{header}' in {self.table.title}."] * bool(self.table.file)
        return None

    def _texts(self, j: int | None) -> list[str]:
        return [""] * len(self.table.rows) if j is None else per_cell(self.table.columns[j], shown)

    def _places(self, j: int | None) -> list[str]:
        """4, 4.0 and 4 h are all the place 4, unless the column has several units."""
        texts = self._texts(j)
        numerals = {text: parse_numeral(text) for text in set(texts)}
        one_unit = len({numeral.unit for numeral in numerals.values() if numeral} - {None}) <= 1
        places = {text: "" if fold(text) in NOT_MEASURED else text for text in numerals}
        for text, numeral in numerals.items():
            if numeral and (one_unit or not numeral.unit):
                number = numeral.readings.get(self._layout.decimal or "", numeral.smallest)
                places[text] = text_of(float(number))
        return [places[text] for text in texts]

    def _skipped(self) -> set[int]:
        """The rows that `rows` leaves out by any of their labels. A withdrawn result is a question."""
        answers = {fold(label): answer for label, answer in self._layout.rows.items()}

        def answer(cell: Cell) -> str | None:
            word = fold(cell) if isinstance(cell, str) else shown(cell)
            fitting = (said for label, said in answers.items() if fnmatchcase(word, label))
            return answers.get(word) or next(fitting, "ask" if word in _WITHDRAWN else None)

        status = place_of(self.table, self._layout.status) if self._layout.status else None
        said = {j: per_cell(self.table.columns[j], answer) for j in self.others if answers or j != self.id}
        skipped = {i for column in said.values() for i, word in enumerate(column) if word == "skip"}
        for j, column in said.items():
            for i in (i for i, word in enumerate(column) if word == "ask" and j != status):
                if i not in skipped and shown(self.values[i]):
                    label = shown(self.table.columns[j][i])
                    remedy = Wording(
                        f'Under [sheet] in the campaign file, add rows.{literal(label)} = "skip" to leave '
                        'such rows out, or "run" to read them.',
                        f"Say whether such rows count {ON_THE_FORM}.",
                    )
                    self._complain(j, i, Problem(f"the result is marked '{label}'", remedy))
        if skipped:
            self.table.notes.append(
                f"Left out {len(skipped):,} of the rows of {self.table.title}, as the campaign says."
            )
        return skipped

    def _qualify(self, j: int, skipped: set[int]) -> None:
        """Some systems put the < of a bound, or the word for 'not detected', in a column of its own."""
        header = self.table.headers[j]
        kept = header_key(header) in map(header_key, self._layout.extras)
        if j == self.id or kept or _ABOUT_LIMITS.search(fold(header)):
            return
        cells = self.table.columns[j]
        for i, mark in enumerate(per_cell(cells, _qualifier)):
            if not mark or i in skipped:
                continue
            value, is_sign = self.values[i], not split_sign(mark)[1]
            if is_sign and is_number(value):
                self.values[i] = mark + (value if isinstance(value, str) else unmistakable(value))
            elif not is_sign and not shown(value):
                self.values[i] = mark
            elif not is_sign and is_number(value):
                remedy = "Write such a result as a bound, such as <0.05. To take the numbers as they are, "
                remedy += Wording(
                    f"add extras = [{literal(header)}] under [sheet] in the campaign file.",
                    f"list '{header}' as only kept {ON_THE_FORM}.",
                )
                self._complain(j, i, Problem(f"the result is a number, but is marked '{mark}'", remedy))

    def _samples(self, name: int, skipped: set[int]) -> list[list[int]]:
        samples = defaultdict(list)
        complain = partial(Problem, remedy="Fill it in, or delete the row.")
        for i, key in enumerate(per_cell(self.names, sample_key)):
            if i in skipped:
                continue
            if key:
                samples[key].append(i)
            if not (key and self.analytes[i]) and shown(self.values[i]):
                lacking = "analyte" if key else "sample"
                self._complain(name if key else self.id, i, complain(f"the result has no {lacking}"))
        return list(samples.values())

    def _complain(self, j: int, i: int, problem: Problem) -> None:
        self._problems.add(self.table, j, self.table.headers[j], self.table.rows[i], problem)


def _qualifier(cell: Cell) -> str:
    if not isinstance(cell, str) or not 0 < len(cell) < 25:
        return ""
    side, rest = split_sign(text := shown(cell))
    return text if (side and not rest) or not_detected(text) or _BELOW_A_LIMIT.fullmatch(fold(text)) else ""
