"""What each row of a long table says: its sample, analyte, place on a curve, result and unit."""

import re
from collections import defaultdict
from collections.abc import Container
from fnmatch import fnmatchcase
from functools import cached_property, partial

from nextrun.dates import is_date
from nextrun.errors import NextrunError, Wording
from nextrun.sheets.cells import NOT_MEASURED, Cell, fold, per_cell, quoted, sample_key, shown
from nextrun.sheets.headers import Matcher, header_key
from nextrun.sheets.numerals import is_number, parse_numeral, unmistakable
from nextrun.sheets.problems import ON_THE_FORM, Problem, Problems, literal
from nextrun.sheets.proposals import analyte_header, unit_header
from nextrun.sheets.tables import Table
from nextrun.sheets.units import is_unit, split_header
from nextrun.spec import Column
from nextrun.spec.layout import SheetLayout
from nextrun.spec.stored_reading import not_detected, split_sign
from nextrun.wording import text_of

_WITHDRAWN = frozenset(
    {"rejected", "invalid", "invalidated", "not valid", "void", "voided"}
    | {"superseded", "withdrawn", "retracted", "cancelled", "canceled", "deleted"}
)
_NO_UNIT = NOT_MEASURED | {"none", "unitless"}
_BELOW_A_LIMIT = re.compile(r"(<|b|below) ?(l?loq|rl|ql)")
_NON_DETECT_CODES = ("U", "UJ")  # of environmental labs, which put the reporting limit as the result
# Patterns of headers.
_ABOUT_LIMITS = re.compile(r"spec(?!imen)|limit|criteri")
_FLAGS = re.compile(r"qual|flag")
_ABOUT_RESULTS = re.compile(r"qual|flag|detect|censor|result|value|report|text|status|remark|comment|note|<")


def place_of(table: Table, header: str) -> int | None:
    """The column that has this header, perhaps with a unit after it."""
    places = Matcher([Column(name=header)]).match(table.headers).get(header, [])
    whole = (j for j in places if header_key(table.headers[j]) == header_key(header))
    return next(whole, next((j for j in places if is_unit(split_header(table.headers[j])[1] or "")), None))


class LongRows:
    """A long table's columns by their meaning, as lists with an entry for each row.

    `samples` has the indices of each sample's rows. Given `known_samples`, the `sample_key`s of the stored
    runs, any other sample is in `unknown_samples` and its results are not read: a blank's may be anything.
    """

    def __init__(
        self, table: Table, layout: SheetLayout, problems: Problems, known_samples: Container[str] | None
    ) -> None:
        assert layout.long is not None
        self.table, self._layout, self._problems = table, layout, problems
        long = layout.long
        by_run = layout.id is None or (place_of(table, layout.id) is None and "run" in table.headers)
        self.id = self._needed("run" if by_run else layout.id or "", "id")
        self._name = self._needed(long.key, "long.name" if long.name else "long.at")
        self.value = self._needed(long.value, "long.value")
        unit_name = long.unit or (None if long.name else unit_header(table))
        unit = self._unit_column(unit_name) if unit_name else None
        at = place_of(table, long.at) if long.at else None  # only some exports have curves
        self.others = [j for j in range(len(table.headers)) if j not in (self._name, self.value, unit, at)]
        self.names, self.analytes = self._texts(self.id), self._texts(self._name)
        if not long.name:
            self.analytes = [table.headers[self.value]] * len(table.rows)
        self.places, self.place_units = self._places(at)
        shared = self._unit_in_header(self.value)
        self.units = per_cell(self._texts(unit), lambda text: shared if fold(text) in _NO_UNIT else text)
        if formats := table.cell_units.get(self.value):
            self.units = [unit or shown_unit for unit, shown_unit in zip(self.units, formats, strict=True)]
        self.values = list(table.columns[self.value])
        skipped = self._skipped()
        self.unknown_samples: set[str] = set()
        if known_samples is not None and not by_run:
            skipped |= self._blank_unknown(known_samples, skipped)
        if not long.name:
            self._refuse_several_analytes(skipped)
        self._ask_about_withdrawn(skipped)
        for j in self.others:
            self._qualify(j, skipped)
        self.samples = self._samples(skipped)

    def _needed(self, header: str, key: str) -> int:
        if (j := place_of(self.table, header)) is None:
            raise NextrunError(
                f"{self.table.title} has a row for each reading, but no column '{header}'. Its headers are "
                f"{quoted(filter(None, self.table.headers))}. Name the right one "
                + Wording(f"as {key} under [sheet] in the campaign file.", f"{ON_THE_FORM}.")
            )
        return j

    def _refuse_several_analytes(self, skipped: set[int]) -> None:
        """Without `name`, every row would be taken for a point of one curve."""
        header = analyte_header(self.table)
        if header and (j := place_of(self.table, header)) in self.others:
            found = {fold(text): text for i, text in enumerate(self._texts(j)) if text and i not in skipped}
            if len(found) > 1:
                raise NextrunError(
                    f"{self.table.title} has {quoted(found.values())} under '{header}'. "
                    + Wording(
                        f"To tell them apart, add name = {literal(header)} to long under [sheet].",
                        f"Name it as the column of analytes {ON_THE_FORM}.",
                    )
                )

    def _unit_column(self, header: str) -> int | None:
        """The column of units, if the export has one. Raises if it seems to be under another header."""
        if place_of(self.table, header) is not None or unit_header(self.table):
            return self._needed(header, "long.unit")
        self.table.notes += [f"There is no column '{header}' in {self.table.title}."] * bool(self.table.file)
        return None

    def _texts(self, j: int | None) -> list[str]:
        return [""] * len(self.table.rows) if j is None else per_cell(self.table.columns[j], shown)

    def _unit_in_header(self, j: int | None) -> str:
        unit = "" if j is None else self.table.units.get(j) or split_header(self.table.headers[j])[1] or ""
        return unit if is_unit(unit) else ""

    def _places(self, j: int | None) -> tuple[list[str], list[str]]:
        """Each row's place and its unit. 4, 4.0 and 4 h are the place 4, unless the analyte has two units."""
        texts, in_header = self._texts(j), self._unit_in_header(j)
        numerals = {text: parse_numeral(text) for text in set(texts)}
        units = {text: (numeral and numeral.unit) or in_header for text, numeral in numerals.items()}
        pairs = list(zip(self.analytes, texts, strict=True))
        beside = [] if j is None else [f"{split_header(self.table.headers[j])[0]} unit{s}" for s in ("", "s")]
        stated = self._texts(next((k for h in beside if (k := place_of(self.table, h)) is not None), None))
        used: dict[str, set[str]] = defaultdict(set)
        for analyte, text in set(pairs):
            used[fold(analyte)] |= {units[text]} - {""} if numerals[text] else set()
        places = {}
        for analyte, text in set(pairs):
            numeral, place = numerals[text], "" if fold(text) in NOT_MEASURED else text
            if numeral and (len(used[fold(analyte)]) <= 1 or not numeral.unit):
                place = text_of(float(numeral.readings.get(self._layout.decimal or "", numeral.smallest)))
            places[analyte, text] = place
        return [places[pair] for pair in pairs], [
            own or units[text] for text, own in zip(texts, stated, strict=True)
        ]

    def dates(self, i: int) -> tuple[str, ...]:
        """The dates in a row, such as that of the analysis."""
        return tuple(filter(None, (texts[i] for texts in self._date_columns)))

    @cached_property
    def _date_columns(self) -> list[list[str]]:
        headers, columns = self.table.headers, self.table.columns
        first = {j: next(filter(None, map(shown, columns[j])), "") for j in self.others if j != self.id}
        return [self._texts(j) for j in first if is_date(first[j]) or "date" in fold(headers[j]).split()]

    @cached_property
    def _answers(self) -> dict[int, list[str | None]]:
        """By column, for each row: what `rows` says of its label, or "ask" for a withdrawn result."""
        answers = {fold(label): answer for label, answer in self._layout.rows.items()}

        def answer(cell: Cell) -> str | None:
            word = fold(cell) if isinstance(cell, str) else shown(cell)
            fitting = (said for label, said in answers.items() if fnmatchcase(word, label))
            return answers.get(word) or next(fitting, "ask" if word in _WITHDRAWN else None)

        places = [*self.others, self._name] if answers else [j for j in self.others if j != self.id]
        return {j: per_cell(self.table.columns[j], answer) for j in places}

    def _skipped(self) -> set[int]:
        """The rows that `rows` leaves out by any of their labels."""
        skipped = {i for column in self._answers.values() for i, word in enumerate(column) if word == "skip"}
        if skipped:
            self.table.notes.append(
                f"Left out {len(skipped):,} of the rows of {self.table.title}, as the campaign says."
            )
        return skipped

    def _blank_unknown(self, known: Container[str], skipped: set[int]) -> set[int]:
        """Leaves each unknown sample one row with no result, to name it by. Returns its other rows."""
        first: dict[str, int] = {}
        keys = per_cell(self.names, sample_key)
        unknown = [i for i, key in enumerate(keys) if key and key not in known and i not in skipped]
        for i in unknown:
            if shown(self.values[i]):
                first.setdefault(keys[i], i)
            self.analytes[i], self.values[i] = "", None
        self.unknown_samples = {self.names[i] for i in first.values()}
        return set(unknown) - set(first.values())

    def _ask_about_withdrawn(self, skipped: set[int]) -> None:
        status = place_of(self.table, self._layout.status) if self._layout.status else None
        for j in self._answers.keys() - {status, self._name}:
            for i in (i for i, word in enumerate(self._answers[j]) if word == "ask"):
                if i not in skipped and shown(self.values[i]):
                    label = shown(self.table.columns[j][i])
                    remedy = Wording(
                        f'Under [sheet] in the campaign file, add rows.{literal(label)} = "skip" to leave '
                        'such rows out, or "run" to read them.',
                        f"Say whether such rows count {ON_THE_FORM}.",
                    )
                    self._complain(j, i, Problem(f"the result is marked '{label}'", remedy))

    def _qualify(self, j: int, skipped: set[int]) -> None:
        """Some systems put the < of a bound, or the word for 'not detected', in a column of its own.

        Where such a mark contradicts the result or may be about something else, it is a question.
        """
        header, words = self.table.headers[j], fold(self.table.headers[j])
        kept = header_key(header) in map(header_key, self._layout.extras)
        of_limits, of_results = bool(_ABOUT_LIMITS.search(words)), bool(_ABOUT_RESULTS.search(words))
        if j == self.id or kept or (of_limits and not _FLAGS.search(words)):
            return
        remedy = "Write such a result as a bound, such as <0.05. To take the results as they are, " + Wording(
            f"add extras = [{literal(header)}] under [sheet] in the campaign file.",
            f"list '{header}' as only kept {ON_THE_FORM}.",
        )
        for i, mark in enumerate(per_cell(self.table.columns[j], partial(_qualifier, of_results=of_results))):
            if not mark or i in skipped or not self.analytes[i]:
                continue
            value, is_sign = self.values[i], not split_sign(mark)[1]
            if is_number(value) and is_sign and not of_limits:
                self.values[i] = mark + (value if isinstance(value, str) else unmistakable(value))
            elif is_number(value):
                self._complain(j, i, Problem(f"the result is a number, but is marked '{mark}'", remedy))
            elif shown(value) or is_sign:
                continue
            elif of_results:
                self.values[i] = mark
            else:  # as ND may be an analyst
                self._complain(j, i, Problem(f"there is no result, and '{mark}' may be meant as one", remedy))

    def _samples(self, skipped: set[int]) -> list[list[int]]:
        samples = defaultdict(list)
        complain = partial(Problem, remedy="Fill it in, or delete the row.")
        for i, key in enumerate(per_cell(self.names, sample_key)):
            if i in skipped:
                continue
            if key:
                samples[key].append(i)
            if not (key and self.analytes[i]) and shown(self.values[i]):
                lacking = "analyte" if key else "sample"
                self._complain(self._name if key else self.id, i, complain(f"the result has no {lacking}"))
        return list(samples.values())

    def _complain(self, j: int, i: int, problem: Problem) -> None:
        self._problems.add(self.table, j, self.table.headers[j], self.table.rows[i], problem)


def _qualifier(cell: Cell, of_results: bool) -> str:
    """The cell's text if it makes a bound of a result. Codes and whole bounds count only `of_results`."""
    if not isinstance(cell, str) or not 0 < len(cell) < 25:
        return ""
    side, rest = split_sign(text := shown(cell))
    plain = (side and not rest) or not_detected(text) or _BELOW_A_LIMIT.fullmatch(fold(text))
    return text if plain or (of_results and (text in _NON_DETECT_CODES or (side and is_number(rest)))) else ""
