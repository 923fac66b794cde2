"""Recognizes an export by sample, and proposes the keys `id` and `long` that would read it."""

import re
from collections.abc import Collection, Sequence

from nextrun.errors import Fault, NextrunError, Remedy, Wording
from nextrun.sheets.cells import fold, shown
from nextrun.sheets.headers import Matcher, header_key, names_curve
from nextrun.sheets.numerals import is_number
from nextrun.sheets.problems import literal
from nextrun.sheets.tables import Table
from nextrun.sheets.units import split_header
from nextrun.spec import Column, Point, Spec
from nextrun.spec.layout import LongLayout, SheetLayout
from nextrun.spec.stored_reading import split_sign

_ROWS_SEEN = 2_000
# Patterns of headers, the surest first.
_SAMPLE = (
    r"(lab|lims|client)?(sample|specimen|proben?|échantillon|muestra)(id|name|no|nr|number|nummer|code|ref|#)",
    r"sample|specimen|probe|échantillon|muestra|(lab|lims)(id|no|number|ref)|barcode",
    r"(vial|well|experiment|exp|trial|batch|lot|run|)(id|name|no|nr|number|code|#)?",
)
_ANALYTE = (
    r"(analyte?|determinand|measurand|parameter|property|variable|characteristic|measurement|metric)(name)?",
    r"(test|analysis|assay|attribute|quantity|response|result)(name)?",
    r"(component|compound|peak|element|substance|species|target|)(name)?",
)
_VALUE = (
    r"(final|reported|numeric|measured|test|)(result|value|ergebnis|messwert|wert|résultat|valeur)s?(value)?",
    r"reading|measurement|amount|conc|concentration|content|entry",
)
_RESULTS = r"(result|value|reading|measurement|response|outcome|output)s?"
_UNIT = (r"(result|reported|)(units?|uom|unitofmeasure|einheit|unité|unidad)",)
_PLACE = (
    r"(pull|sampling|)(time|timepoint|point|interval|hours?|minutes?|days?|weeks?|months?|age|at)"
    r"|wavelength|(sieve|particle|)size|sieve|shearrate|frequency|cycle|position|depth",
)


def long_layout(table: Table, outcomes: Sequence[Column] = ()) -> SheetLayout | None:
    """The `id` and `long` of a table that has a row for each sample and analyte; None for any other.

    With a campaign's `outcomes`, the analytes are the column that names them. Without, the headers have to
    say so, and a sample must have several rows. `id` is None where the samples are in a column `run`.
    """
    texts = [[shown(cell) for cell in cells[:_ROWS_SEEN]] for cells in table.columns]
    numeric = [j for j, cells in enumerate(texts) if table.headers[j] and _mostly_numbers(cells)]
    worded = [j for j, cells in enumerate(texts) if table.headers[j] and any(cells) and j not in numeric]
    matcher = Matcher(outcomes)
    naming = {j: len(matcher.match(list(set(texts[j])))) for j in worded if outcomes}
    sure = any(naming.values())
    name = max(naming, key=naming.__getitem__) if sure else _headed(table, _ANALYTE, worded)
    if name is None:
        return None
    free = [j for j, header in enumerate(table.headers) if header and j != name]
    value = _headed(table, _VALUE, numeric)
    if value is None and sure:
        value = _headed(table, _VALUE, free)
        value = next((j for j in numeric if j > name), None) if value is None else value
    unit = _headed(table, _UNIT, free)
    free = [j for j in free if j not in (value, unit)]
    sample = _headed(table, _SAMPLE, free)
    sample = next(iter(free), None) if sample is None and sure else sample
    if value is None or sample is None:
        return None
    pairs = list(zip(texts[sample], texts[name], strict=True))
    at = _headed(table, _PLACE, [j for j in free if j != sample and j in numeric])
    readings = set(pairs) if at is None else set(zip(pairs, texts[at], strict=True))
    if not sure:
        # A screen of compounds may have such headers too, but has neither units nor samples in its rows.
        telling = _headed(table, _ANALYTE[:2], [name]), _headed(table, _SAMPLE[:2], [sample]), unit
        if telling == (None, None, None) or len(readings) < 1.5 * len(set(texts[sample])):
            return None
    if len(readings) == len(set(pairs)):
        at = None
    places = {"name": name, "value": value, "unit": unit, "at": at}
    long = LongLayout(**{key: table.headers[j] for key, j in places.items() if j is not None})
    return SheetLayout(id=None if table.headers[sample] == "run" else table.headers[sample], long=long)


def curve_layout(table: Table, spec: Spec, taken: Collection[int]) -> SheetLayout | None:
    """The `id` and `long` of a table with a row for each point of one curve. `taken` columns are known."""
    free = [j for j, header in enumerate(table.headers) if header and j not in taken]
    points = [p for curve in spec.curves.values() if isinstance(p := spec.outcome(curve.points[0]), Point)]
    named = (j for j, header in enumerate(table.headers) if any(names_curve(header, p) for p in points))
    value, at = next(named, None), _headed(table, _PLACE, free)
    sample = _headed(table, _SAMPLE, free)
    sample = next((j for j in free if j not in (value, at)), None) if sample is None else sample
    if value is None or at is None or (sample is None and "run" not in table.headers):
        return None
    long = LongLayout(value=table.headers[value], at=table.headers[at])
    return SheetLayout(
        id=None if sample is None or "run" in table.headers else table.headers[sample], long=long
    )


def sample_header(table: Table) -> str | None:
    """The header that seems to be that of the lab's own names for its runs."""
    j = _headed(table, _SAMPLE[:2], range(len(table.headers)))
    return None if j is None else table.headers[j]


def unit_header(table: Table) -> str | None:
    """The header that seems to be that of a column of units."""
    j = _headed(table, _UNIT, range(len(table.headers)))
    return None if j is None else table.headers[j]


def analyte_header(table: Table) -> str | None:
    """The header that seems to be that of a column of what was measured."""
    j = _headed(table, _ANALYTE[:2], range(len(table.headers)))
    return None if j is None else table.headers[j]


def names_place(text: str) -> bool:
    """Whether it is a word such as Time or Wavelength, perhaps with a unit."""
    return bool(re.fullmatch(_PLACE[0], header_key(split_header(text)[0])))


def names_result(text: str) -> bool:
    """Whether it is a word such as Results, which says nothing of what was measured."""
    return bool(re.fullmatch(_RESULTS, header_key(split_header(text)[0])))


def proposal(table: Table, layout: SheetLayout) -> NextrunError:
    """The refusal of a table that needs these keys. Its fault has a remedy for each, for a page to apply."""
    long = layout.long.model_dump(exclude_none=True) if layout.long else {}
    lines = [f"id = {literal(layout.id)}"] if layout.id else []
    if long:
        lines.append("long = { " + ", ".join(f"{key} = {literal(h)}" for key, h in long.items()) + " }")
    roles = {"name": "analytes", "value": "results", "unit": "units", "at": "places on a curve"}
    parts = [f"the samples under '{layout.id}'"] if layout.id else []
    parts += [f"the {roles[key]} under '{header}'" for key, header in long.items()]
    each = "analyte" if "name" in long else "place"
    shape = f"a row for each sample and {each}" if long else "the names of samples, and no settings"
    message = f"Nothing was recorded: {table.title} seems to have {shape}. " + Wording(
        "To read it, add under [sheet] in the campaign file:\n  " + "\n  ".join(lines),
        f"The plan has to say so, with {', '.join(parts)}.",
    )
    keys = ({"id": layout.id} if layout.id else {}) | {f"long.{key}": header for key, header in long.items()}
    remedies = tuple(Remedy(f"sheet.{key}", header) for key, header in keys.items())
    return NextrunError(message, [Fault(message, remedies=remedies)])


def _headed(table: Table, patterns: Sequence[str], places: Collection[int]) -> int | None:
    keys = {j: header_key(split_header(table.headers[j])[0]) for j in places}
    return next((j for p in patterns for j, key in keys.items() if key and re.fullmatch(p, key)), None)


def _mostly_numbers(texts: Collection[str]) -> bool:
    different = {fold(text) for text in texts} - {""}
    return 2 * sum(is_number(split_sign(text)[1]) for text in different) >= max(len(different), 1)
