"""A long table, with a row for each sample and analyte, as a wide one with a row for each sample."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field, replace

from nextrun.capacity import MAX_CELLS, check_capacity
from nextrun.errors import Wording
from nextrun.sheets.cells import NOT_MEASURED, STATUS_WORDS, Cell, Cells, fold, per_cell, quoted, shown
from nextrun.sheets.headers import Matcher, header_key, header_unit, names_curve, unit_of
from nextrun.sheets.long_rows import LongRows, place_of
from nextrun.sheets.numerals import marks_shown, parse_numeral, texts_of
from nextrun.sheets.problems import ON_THE_FORM, Problem, Problems, literal
from nextrun.sheets.tables import Analyte, Table, rows_text
from nextrun.sheets.units import is_unit, same_unit, split_header
from nextrun.spec import Column, CurveScore, Outcome, Parameter, Point
from nextrun.spec.layout import JOINER, SheetLayout

_NUMBER = re.compile(r"-?\d[\d.e+-]*")
_REPLICATE_NUMBER = re.compile(r"(rep|repl|replicate|repeat|inj|injection)(no|nr|number|#)?")


def is_long(table: Table, layout: SheetLayout) -> bool:
    """Whether the table has the two columns that `long` names. A campaign still takes wide tables."""
    long = layout.long
    return long is not None and None not in (place_of(table, long.key), place_of(table, long.value))


def widen(
    table: Table,
    layout: SheetLayout,
    columns: Sequence[Column] = (),
    problems: Problems | None = None,
    known_samples: Container[str] | None = None,
) -> Table:
    """A row for each sample: first the table's other columns, and then a column for each analyte.

    An analyte that is one of the campaign's `columns` gets that column's name, or those of its replicates.
    Any other is headed `NAME (UNIT)`, and its repeats `NAME 2 (UNIT)` and so on. Without `columns`, as for a
    draft, the first of several is `NAME 1 (UNIT)`. Mistakes are raised, unless `problems` gathers them.

    `known_samples` are the `sample_key`s of the stored runs. Any other sample keeps only its name, unless the
    table has run numbers or settings to place it by.
    """
    found = problems or Problems()
    by_name = known_samples is not None and not _places_samples(table, layout, columns)
    rows = LongRows(table, layout, found, known_samples if by_name else None)
    wide = _Widener(rows, layout, Matcher(columns), found).table()
    if problems is None:
        found.check("The sheet cannot be read.")
    return wide


def _places_samples(table: Table, layout: SheetLayout, columns: Sequence[Column]) -> bool:
    """Whether the table has run numbers, or any parameter as a column or as an analyte."""
    j = place_of(table, layout.long.key) if layout.long else None
    analytes = set() if j is None else set(per_cell(table.columns[j], shown))
    parameters = Matcher([column for column in columns if isinstance(column, Parameter)])
    return "run" in table.headers or bool(parameters.match([*table.headers, *analytes]))


@dataclass
class _Readings:
    """All the rows of one analyte."""

    name: str  # as the sheet first has it
    column: Column | None
    unit: str  # of one that the campaign does not know
    by_sample: dict[int, list[int]] = field(default_factory=lambda: defaultdict(list))


class _Widener:
    def __init__(self, rows: LongRows, layout: SheetLayout, matcher: Matcher, problems: Problems) -> None:
        self.rows, self.layout, self.matcher, self.problems = rows, layout, matcher, problems
        self.long = long = rows.table
        self.gap = "" if long.separator else None
        self.units = list(rows.units)
        numbering = (j for j in rows.others if _REPLICATE_NUMBER.fullmatch(header_key(long.headers[j])))
        self.numbering = [per_cell(long.columns[j], shown) for j in numbering]
        self.kept = set(map(header_key, layout.extras))
        points = (column.name.rpartition("_") for column in matcher.columns if isinstance(column, Outcome))
        self.curves = {header_key(name) for name, _, place in points if _NUMBER.fullmatch(place)}
        self.points = list({c.curve: c for c in matcher.columns if isinstance(c, Point)}.values())
        if layout.long and not layout.long.name and len(self.points) == 1:  # whatever the header says
            rows.analytes = [analyte and self.points[0].curve for analyte in rows.analytes]
        self.wide = replace(
            long, headers=[], columns=[], units={}, banners=[], analytes={}, titles={}, cell_units={}
        )
        self.wide.rows = [long.rows[own[0]] for own in rows.samples]
        self.wide.samples = [rows.names[own[0]] for own in rows.samples]
        self.wide.unnumbered, self.wide.unknown_samples = {}, rows.unknown_samples

    def table(self) -> Table:
        settled: list[Cells] = [self.rows.values]
        analytes = list(self._analytes())
        for j in self.rows.others:
            if self._describes_sample(j):
                settled.append(self._add_sample_column(j, self._readings_beside(j, analytes)))
            else:
                self._add_gathered_column(j)
        for readings in analytes:
            self._add_analyte(readings)
        self.wide.banners = [""] * len(self.wide.headers)
        self.wide.decimal_marks = marks_shown(map(texts_of, settled))
        return self.wide

    def _add(self, header: str, cells: Cells, title: str) -> int:
        j = len(self.wide.headers)
        what = f"cells in a table of the samples and analytes of {self.long.title}"
        check_capacity((j + 1) * len(cells), MAX_CELLS, what, "Export fewer analytes.")
        self.wide.headers.append(header)
        self.wide.columns.append(cells)
        self.wide.titles[j] = title
        return j

    def _describes_sample(self, j: int) -> bool:
        """Whether the column has one value for a sample. An instrument's own Status and Run do not."""
        header, layout = self.long.headers[j], self.layout
        stated = (key := header_key(header)) in map(header_key, filter(None, (*layout.blocks, layout.status)))
        known = stated or header == "run" or bool(self.matcher.match([header]))
        return j == self.rows.id or (known and key not in self.kept)

    def _readings_beside(self, j: int, analytes: list[_Readings]) -> _Readings | None:
        """For a column of standard deviations, the readings that they belong to. None for any other."""
        names = self.matcher.match([self.long.headers[j]])
        for outcome in (c for c in self.matcher.columns if isinstance(c, Outcome) and c.noise in names):
            return next((each for each in analytes if each.column is outcome), _Readings("", outcome, ""))
        return None

    def _add_sample_column(self, j: int, beside: _Readings | None) -> Cells:
        """A column with one value for a sample. One that is `beside` readings has their rows and units."""
        header, cells = self.long.headers[j], self.long.columns[j]
        texts = [""] * len(cells) if j == self.rows.id else per_cell(cells, _comparable)
        remedy = "Give a sample one value there. If the column is about single readings, " + Wording(
            f"add extras = [{literal(header)}] under [sheet] in the campaign file.",
            f"list it as only kept {ON_THE_FORM}.",
        )
        column, chosen = [], {}
        for sample, every in enumerate(self.rows.samples):
            own = beside.by_sample.get(sample, []) if beside else every
            first, *rest = [i for i in own if texts[i]] or own[:1] or [-1]
            column.append(cells[first] if own else self.gap)
            if beside and own and texts[first]:
                chosen[sample] = first
            for i in (i for i in rest if texts[i] != texts[first]):
                cause = f"sample '{self.rows.names[i]}' has '{shown(cells[i])}' here, "
                cause += f"but '{shown(cells[first])}' in row {self.long.rows[first]}"
                self.problems.add(self.long, j, header, self.long.rows[i], Problem(cause, remedy))
        k = self._add(header, column, self.long.column_label(j))
        if j in self.long.cell_units:
            self.wide.cell_units[k] = [self.long.cell_units[j][own[0]] for own in self.rows.samples]
        if j in self.long.units:
            self.wide.units[k] = self.long.units[j]
        elif chosen and not split_header(header)[1]:
            self._add_rows_and_units(k, header, chosen, units=True)
        return column

    def _add_gathered_column(self, j: int) -> None:
        """The analyst, the method and the like: a run keeps each different entry, but only one date."""
        header, cells = self.long.headers[j], self.long.columns[j]
        texts = per_cell(cells, shown)
        is_date = header_key(header) == header_key(self.layout.date or "") != ""
        column = []
        for own in self.rows.samples:
            first = {fold(texts[i]): i for i in reversed(own) if texts[i]}
            entries = sorted(first.values())[: 1 if is_date else None]
            single = cells[entries[0]] if entries else self.gap
            column.append(JOINER.join(texts[i] for i in entries) if len(entries) > 1 else single)
        ours = header.lower() in ("run", "status", "batch")
        k = self._add(f"{header.lower()} (sheet)" if ours else header, column, self.long.column_label(j))
        self.wide.gathered = {*self.wide.gathered, k}

    def _analytes(self) -> Iterator[_Readings]:
        rows, found = self.rows, dict[object, _Readings]()
        spellings: dict[tuple[str, str, str, str], tuple[_Readings, str]] = {}
        for sample, own in enumerate(rows.samples):
            for i in own:
                if not rows.analytes[i]:
                    continue
                spelling = rows.analytes[i], rows.places[i], rows.units[i], rows.place_units[i]
                if spelling not in spellings:
                    name, column, unit = self._meaning(*spelling[:3])
                    (self._check_unit if column else self._check_place)(i)
                    if isinstance(column, Point):
                        self._check_unit_of_place(i, column)
                    key = column.name if column else (fold(name), unit)
                    spellings[spelling] = found.setdefault(key, _Readings(name, column, unit)), unit
                readings, self.units[i] = spellings[spelling]
                readings.by_sample[sample].append(i)
        yield from found.values()

    def _check_unit(self, i: int) -> None:
        in_name, unit = split_header(self.rows.analytes[i])[1], self.rows.units[i]
        if in_name and unit and is_unit(in_name) and not same_unit(in_name, unit):
            problem = Problem(f"the analyte says {in_name}, but the unit is {unit}", "Make the two agree.")
            self.problems.add(self.long, None, self.rows.analytes[i], self.long.rows[i], problem)

    def _check_unit_of_place(self, i: int, point: Point) -> None:
        unit, analyte = self.rows.place_units[i], self.rows.analytes[i]
        if unit and point.at_unit and not same_unit(unit, point.at_unit):
            cause = f"the place is in {unit}, but those of {point.curve} are in {point.at_unit}"
            problem = Problem(cause, f"Give the places in {point.at_unit}.")
            self.problems.add(self.long, None, analyte, self.long.rows[i], problem)

    def _check_place(self, i: int) -> None:
        """A point of one of the campaign's curves must not be kept aside for want of its place."""
        analyte, place = self.rows.analytes[i], self.rows.places[i]
        curve = header_key(analyte) in self.curves or any(names_curve(analyte, p) for p in self.points)
        if (
            curve
            and header_key(analyte) not in self.kept
            and not _NUMBER.fullmatch(place)
            and shown(self.rows.values[i])
        ):
            cause = f"'{analyte}' is a curve, " + (
                f"but '{place}' is no place on it" if place else "with no place"
            )
            remedy = "Give each such row its place as a number, in the column that is named " + Wording(
                "by `at` in `long`, under [sheet] in the campaign file.", f"for that {ON_THE_FORM}."
            )
            self.problems.add(self.long, None, analyte, self.long.rows[i], Problem(cause, remedy))

    def _meaning(self, analyte: str, place: str, unit: str) -> tuple[str, Column | None, str]:
        """The name, the campaign's column if there is one, and the unit."""
        stem, in_name = split_header(analyte)
        if in_name and is_unit(in_name) and not unit:
            analyte, unit = stem, in_name
        placed = f"{stem if in_name and is_unit(in_name) else analyte}_{place}" if place else analyte
        for name in dict.fromkeys([placed, analyte]):
            if name not in self.matcher.named and header_key(name) in self.kept:
                break
            for header in dict.fromkeys([name, _with_unit(name, unit)]):
                if len(names := list(self.matcher.match([header]))) == 1:
                    if isinstance(column := self.matcher.named[names[0]], CurveScore):
                        continue  # no place, or one that the curve does not have
                    if (bracketed := header_unit(header, column)) in (None, unit):
                        return name, column, unit
                    known = filter(None, [unit_of(column), *column.convert])
                    if bracketed and (is_unit(bracketed) or any(same_unit(bracketed, x) for x in known)):
                        return name, column, unit or bracketed
        return placed, None, unit

    def _add_analyte(self, readings: _Readings) -> None:
        column, values = readings.column, self.rows.values
        outcome = column if isinstance(column, Outcome) else None
        replicates = outcome.replicates if outcome else ()
        by_sample = dict(readings.by_sample)
        for sample, own in readings.by_sample.items():
            if len(own) > 1:
                own = [i for i in own if not _is_gap(values[i])] or own[:1]
                agree = len({(_comparable(values[i]), self.units[i]) for i in own}) == 1
                once = column and not replicates and (agree or (outcome and outcome.formula))
                by_sample[sample] = own[:1] if once else own
        most = max(map(len, by_sample.values()))
        if column is None:
            numbered = most > 1 and not self.matcher.columns
            names = [f"{readings.name} {k + 1}" if k or numbered else readings.name for k in range(most)]
            headers = [_with_unit(name, readings.unit) for name in names]
        else:
            headers = list(replicates or [column.name])
            self._refuse_surplus(readings, column, by_sample, len(headers), most)
        if column and replicates and not isinstance(column, Point):
            self._refuse_several_places(readings, column, by_sample)
        slots: list[dict[int, int]] = [{} for _ in headers]
        unnumbered = set()
        for sample, own in by_sample.items():
            numbers = self._replicate_numbers(own, len(headers)) if replicates else None
            unnumbered.add(None if numbers else sample)
            for k, i in zip(numbers or range(len(headers)), own, strict=False):
                slots[k][sample] = i
        for header, chosen in zip(headers, slots, strict=True):
            if chosen:
                self._add_readings(header, readings, chosen)
            if chosen and replicates:
                self.wide.unnumbered[header] = [
                    self.rows.dates(chosen[s]) if s in chosen and s in unnumbered else None
                    for s in range(len(self.rows.samples))
                ]

    def _add_readings(self, header: str, readings: _Readings, chosen: dict[int, int]) -> None:
        """Adds a column of results. `chosen` has the long table's row for each sample that has one."""
        cells = [self.gap] * len(self.rows.samples)
        for sample, i in chosen.items():
            cells[sample] = self.rows.values[i]
        name = readings.column.name if readings.column else readings.name
        j = self._add(header, cells, f"{self.long.column_label(self.rows.value)} for '{name}'")
        self._add_rows_and_units(j, readings.name, chosen, units=readings.column is not None)
        if readings.column is None and self.matcher.match([header]):
            self.wide.look_alikes = {*self.wide.look_alikes, j}

    def _add_rows_and_units(self, j: int, name: str, chosen: dict[int, int], units: bool) -> None:
        size = len(self.rows.samples)
        self.wide.analytes[j] = analyte = Analyte(name, [0] * size)
        for sample, i in chosen.items():
            analyte.rows[sample] = self.long.rows[i]
        used = dict.fromkeys(self.units[i] for i in chosen.values()) if units else {}
        if len(used) > 1:
            analyte.units = [self.units[chosen[s]] if s in chosen else "" for s in range(size)]
        if unit := next(filter(None, used), ""):
            self.wide.units[j] = unit

    def _replicate_numbers(self, own: list[int], count: int) -> list[int] | None:
        """Which of `count` replicates each of a sample's rows is, from 0, if a column tells them apart."""
        for texts in self.numbering:
            numbers = [int(texts[i]) - 1 for i in own if texts[i].isdecimal() and len(texts[i]) < 5]
            if len(set(numbers)) == len(own) and all(0 <= number < count for number in numbers):
                return numbers
        return None

    def _refuse_several_places(
        self, readings: _Readings, column: Column, by_sample: dict[int, list[int]]
    ) -> None:
        """Readings after 0 and after 6 months are no replicates."""
        remedy = f"Make {column.name} a curve with those places. If they are replicates, empty the places."
        for own in by_sample.values():
            if len(places := dict.fromkeys(self.rows.places[i] for i in own if self.rows.places[i])) > 1:
                cause = f"sample '{self.rows.names[own[0]]}' has '{readings.name}' at {quoted(places)}"
                self.problems.add(
                    self.long, None, column.name, self.long.rows[own[1]], Problem(cause, remedy)
                )

    def _refuse_surplus(
        self, readings: _Readings, column: Column, by_sample: dict[int, list[int]], room: int, most: int
    ) -> None:
        remedy = "Keep one row for each sample."
        if isinstance(column, Outcome) and most > room:
            more = range(len(column.replicates), min(most, 20))
            headers = [*column.replicates, *(f"{column.name} {k + 1}" for k in more)]
            if isinstance(column, Point):
                headers = [f"{column.curve} {chr(ord('A') + k)}" for k in range(min(most, 20))]
            names = ", ".join(map(literal, headers))
            remedy = "If they are replicates, " + Wording(
                f"give {column.entry} replicates = [{names}] in the campaign file.",
                f"give {column.entry} {most} repeated readings in the plan.",
            )
            remedy += " If one replaces another, keep only its row."
        for own in (own for own in by_sample.values() if len(own) > room):
            where = rows_text([self.long.rows[i] for i in own], 10)
            sample = self.rows.names[own[0]]
            cause = f"sample '{sample}' has {len(own)} results for '{readings.name}', in {where}"
            self.problems.add(self.long, None, column.name, self.long.rows[own[room]], Problem(cause, remedy))


def _with_unit(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit and split_header(name)[1] != unit else name


def _is_gap(cell: Cell) -> bool:
    word = fold(shown(cell))
    return word in NOT_MEASURED or STATUS_WORDS.get(word) in ("pending", "cancelled")


def _comparable(cell: Cell) -> object:
    """A key that is equal for 80 and 80.0, or THF and thf. Only an empty cell's is false."""
    text = shown(cell)
    numeral = parse_numeral(text)
    return (numeral.smallest, numeral.unit) if numeral else fold(text)
