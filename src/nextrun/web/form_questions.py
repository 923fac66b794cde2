"""What only the form knows to ask about the runs so far, since it saw which row was typed over."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from nextrun.errors import Fault, Remedy, did_you_mean
from nextrun.runs import Runs
from nextrun.sheets import conversion, fold, quoted
from nextrun.spec.scales import factor_text
from nextrun.web.form_change import SECTIONS, Change
from nextrun.web.form_fields import ColumnRow, ParameterRow, lines_of

_ANSWERS = {
    "convert": "Say how it converts.",
    "earlier": "Say what it was in those runs, or list its header under “More”.",
    "renamed": "Say which level it is, or add it to the values.",
}


def questions(change: Change, runs: Runs) -> Iterator[Fault]:
    for section in SECTIONS:
        for number, row in change.rows[section].items():
            if (origin := change.origin(section, row)) is None:
                continue
            others = {other.key for other in getattr(change.shown, section)} - {row.key}
            if row.name in others and row.name in lines_of(origin.was):
                # `was` is applied once for each name, so the values would stay where they are.
                message = (
                    f"It cannot take back the name {row.name}, which another has had since. Choose a third."
                )
                yield Fault(message, f"{section}.name", number)
            elif row.name != row.key and not row.identity:
                message = f"The stored runs have {row.key}. Is {row.name} the same thing under a new name?"
                yield Fault(message, f"{section}.identity", number, (Remedy("was", row.key), Remedy("was")))
            is_category = isinstance(row, ParameterRow) and row.kind == "categories"
            levels = lines_of(row.levels) if is_category else []
            for pair in row.renamed:
                if levels and pair.new and pair.new not in levels and pair not in origin.renamed:
                    message = f"'{pair.new}' is not one of the values.{did_you_mean(pair.new, levels)}"
                    yield Fault(message, f"{section}.renamed", number)
            if gone := _levels_gone(origin, row, runs):
                message = (
                    f"The stored runs have {quoted(gone)}. If that has a new name, give it. "
                    "If it is just no longer used, leave the field empty."
                )
                remedies = tuple(Remedy("renamed", level) for level in gone)
                yield Fault(message, f"{section}.renamed", number, remedies)


def sheet_questions(change: Change, faults: Iterable[Fault]) -> list[Fault]:
    """Those faults of a sheet that a row of the form can settle, each asked once."""
    places = {row.name: (section, n) for section in SECTIONS for n, row in change.rows[section].items()}
    asked = {}
    for fault in faults:
        section, number = places.get(fault.field or "", ("", 0))
        lacks_column = section == "parameters" and fault.row is None
        for remedy in (Remedy("earlier"),) if lacks_column else fault.remedies:
            if section and remedy.key in _ANSWERS:
                message = f"In the sheet, {fault.message} {_ANSWERS[remedy.key]}"
                asked[fault.field, remedy] = Fault(message, f"{section}.{remedy.key}", number, (remedy,))
    return list(asked.values())


def with_offers(fault: Fault, change: Change) -> Fault:
    """Between two common units, the conversion is filled in for the user to check."""
    if not (fault.remedies and fault.remedies[0].key == "convert" and fault.field and fault.row):
        return fault
    remedy, row = fault.remedies[0], change.rows[fault.field.partition(".")[0]][fault.row]
    offer = conversion(remedy.about, row.unit) or ()
    return replace(fault, remedies=(replace(remedy, offer=offer, offer_text=tuple(map(factor_text, offer))),))


def _levels_gone(origin: ColumnRow, row: ColumnRow, runs: Runs) -> list[str]:
    """Those in use that have left the list while others have joined it."""
    if not (isinstance(origin, ParameterRow) and isinstance(row, ParameterRow)):
        return []
    before, now = lines_of(origin.levels), set(map(fold, lines_of(row.levels)))
    if not origin.kind == row.kind == "categories" or now <= set(map(fold, before)):
        return []
    used = set(runs.settings[row.key].tolist()) if row.key in runs.settings else set()
    answered = {pair.old for pair in row.renamed}
    return [level for level in before if level in used and fold(level) not in now and level not in answered]
