"""What only the form knows to ask about the stored runs, since it saw which row was typed over."""

from collections.abc import Iterator
from dataclasses import replace

from nextrun.errors import Fault, Remedy, did_you_mean
from nextrun.runs import Runs
from nextrun.sheets import conversion, fold, quoted
from nextrun.web.form_change import SECTIONS, Change
from nextrun.web.form_fields import ColumnRow, ParameterRow, lines_of


def questions(change: Change, runs: Runs) -> Iterator[Fault]:
    for section in SECTIONS:
        for number, row in change.rows[section].items():
            if (origin := change.origin(section, row)) is None:
                continue
            others = {other.key for other in getattr(change.shown, section)} - {row.key}
            if row.name in others and row.name in change.earlier_names(section, row):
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


def with_offers(fault: Fault, change: Change) -> Fault:
    """Between two common units, the conversion is filled in for the user to check."""
    if not (fault.remedies and fault.remedies[0].key == "convert" and fault.field and fault.row):
        return fault
    remedy, row = fault.remedies[0], change.rows[fault.field.partition(".")[0]][fault.row]
    return replace(fault, remedies=(replace(remedy, offer=conversion(remedy.about, row.unit) or ()),))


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
