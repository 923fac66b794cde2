"""The form as a change to a campaign file: a key is written only where its fields were changed."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from nextrun.drafting import in_rule
from nextrun.editing import NAME_IN_RULE, ask_about_numbers, unconverted
from nextrun.errors import Fault, Remedy, on_page
from nextrun.loader import parse_toml
from nextrun.loader.rewriting import rewritten
from nextrun.sheets import is_number, quoted
from nextrun.spec.scales import UNCHANGED, Scale
from nextrun.web.form_curves import FIELD_OF_CURVE_KEY
from nextrun.web.form_fields import NEW, WAS, ColumnRow, Mixture, ParameterRow, SetupForm, lines_of
from nextrun.web.form_keys import Keys, Place, is_blank, keys_of, stated
from nextrun.web.form_reading import form_of, listed, mixture_in, rule_texts
from nextrun.web.form_units import change_of_unit, in_new_unit

SECTIONS = ("parameters", "outcomes")

_HISTORY = ("was", "columns", "convert", "numbers_in", "renamed", "earlier")
_FIELD_OF_KEY = {
    "range": "low",
    "values": "levels",
    "per_batch": "role",
    "context": "role",
    "possible": "lowest",
    "was": "identity",
    "numbers_in": "unit",
}
_WORD = re.compile(rf"""'[^']*'|"[^"]*"|(?<![\w.])({NAME_IN_RULE})(?![\w(])""")


class Change:
    """`old_names` is the key that keeps a renamed row's old name, where runs or a sheet still use it."""

    def __init__(self, base: str, form: SetupForm, old_names: str | None = None) -> None:
        self.form, self.faults = form, list[Fault]()
        self._old_names = old_names
        self._document = before = parse_toml(base, "the campaign file")
        self.shown = form_of(before)
        self.rows = {section: self._named_rows(section) for section in SECTIONS}
        self._kept = {
            (s, row.key): row.name for s in SECTIONS for row in self.rows[s].values() if self.origin(s, row)
        }
        self._names = {old: new for (_, old), new in self._kept.items() if old != new}
        self._mixtures: dict[str, int] = {}  # each one's row, by its rule
        self._scales: dict[tuple[str, int], Scale] = {}  # of each row whose unit has changed
        self._rules = self._all_rules()
        after = _merged(before, _top(self.shown, []), _top(form, self.faults))
        if self._rules != rule_texts(before):
            after = _merged(after, {"rules": None}, stated(rules=self._rules))
        after |= {section: self._entries(section) for section in SECTIONS}
        after = _merged(after, stated(sheet=before.get("sheet")), stated(sheet=self._sheet()))
        self._ask_about_numbers(after)
        places = {place: name for place, name in self._kept.items() if name != place[1]}
        # Dropped first, since a renamed row may take the name of one that is gone.
        gone = {
            s: {k: v for k, v in before[s].items() if (s, k) in self._kept} for s in SECTIONS if s in before
        }
        taken = any(name in before[s] and name not in gone[s] for (s, _), name in places.items())
        self.text = rewritten(rewritten(base, before | gone) if taken else base, after, dict(places.items()))

    def origin(self, section: str, row: ColumnRow) -> ColumnRow | None:
        """The row as it was shown, unless it is new."""
        replaced = row.name != row.key and row.identity not in ("", WAS + row.key)
        rows: Sequence[ColumnRow] = getattr(self.shown, section)
        return None if replaced else next((old for old in rows if old.key == row.key), None)

    def placed(self, faults: Iterable[Fault]) -> list[Fault]:
        """The text's faults at the form's fields, but for those that follow from the form's own."""
        own = {
            ((fault.field or "").partition(".")[0], fault.row) for fault in self.faults if not fault.remedies
        }
        asked = {(fault.field, fault.row) for fault in self.faults if fault.remedies}
        found = []
        for fault in faults:
            field, number = self._place(fault.field or "")
            section = field.partition(".")[0]
            follows = (section, number) in own or (number is None and any(s == section for s, _ in own))
            if not (follows or (field, number) in asked):
                message = on_page(fault.message) if field else f"{fault.field}: {fault.message}"
                found.append(Fault(message, field or None, number, fault.remedies))
        return found

    def _place(self, key: str) -> tuple[str, int | None]:
        section, _, rest = key.partition(".")
        if section == "rules" and rest:
            number = self._mixtures.get(self._rules[int(rest) - 1])
            return ("mixtures.total", number) if number else ("rules", None)
        if section == "related":
            names = [source.name or _stem(source.file) for source in self.form.related]
            return ("related.file", names.index(rest) + 1) if rest in names else ("related", None)
        if section not in SECTIONS or not rest:
            field = {"long": "long_name"}.get(rest, rest) if section == "sheet" else key
            return field if field in SetupForm.model_fields else "", None
        owners = [(n, row) for n, row in self.rows[section].items() if f"{rest}.".startswith(f"{row.name}.")]
        if not owners:
            return "", None
        number, row = max(owners, key=lambda owner: len(owner[1].name))
        field = rest[len(row.name) + 1 :] or "name"
        if getattr(row, "kind", "") == "curve":
            field = FIELD_OF_CURVE_KEY.get(field, field)
        from_file = isinstance(row, ParameterRow) and row.kind == "file"
        field = "file" if field == "values" and from_file else _FIELD_OF_KEY.get(field, field)
        return (f"{section}.{field}", number) if field in type(row).model_fields else ("", None)

    def _named_rows(self, section: str) -> dict[int, ColumnRow]:
        """By their number on the form, without those that are blank or lack a name of their own."""
        rows: list[tuple[int, ColumnRow]] = list(enumerate(getattr(self.form, section), 1))
        named: dict[str, tuple[int, ColumnRow]] = {}
        if not rows:
            self.faults.append(Fault("Add at least one.", section))
        for number, row in [(n, row) for n, row in rows if not is_blank(row)] or rows[:1]:
            if row.name and row.name not in named:
                named[row.name] = number, row
                continue
            place = Place(section, number, self.faults)
            place.fault("name", "This name is used twice." if row.name else "Give it a name.")
            keys_of(row, place)
        return dict(named.values())

    def _entries(self, section: str) -> Keys:
        entries = {}
        for number, row in self.rows[section].items():
            origin = self.origin(section, row)
            shown = origin or next((old for old in getattr(self.shown, section) if old.key == row.key), None)
            before = keys_of(shown, Place(section, number, [])) if shown else {}
            keys = keys_of(row, Place(section, number, self.faults), lines_of(shown.levels) if shown else ())
            if origin:
                entry = _merged(self._document[section][row.key], before, keys)
            else:  # typed over another, whose past is not its own
                entry = {
                    key: value
                    for key, value in keys.items()
                    if key not in _HISTORY or value != before.get(key)
                }
            for key in ("only_if", "formula", "expect"):
                if key in entry and keys.get(key) == before.get(key):
                    entry[key] = self._followed(entry[key])
            if origin and "renamed" in before and "renamed" in keys:
                entry["renamed"] = _chained(before["renamed"], entry["renamed"])
            if origin and (scale := change_of_unit(origin, row, entry, Place(section, number, self.faults))):
                entry = in_new_unit(self._document[section][row.key], entry, scale)
                self._scales[section, number] = scale
                if scale == UNCHANGED and not (self._old_names or self.form.related):
                    entry["convert"].pop(origin.unit, None)  # a wrong label, which no run has
                entry = {key: value for key, value in entry.items() if value != {}}
            entries[row.name] = entry | self._old_name(row, entry, origin is not None)
        return entries

    def _ask_about_numbers(self, after: Keys) -> None:
        for (section, number), scale in self._scales.items():
            row = self.rows[section][number]
            kept = unconverted(self._document[section][row.key], after[section][row.name], scale)
            if fault := ask_about_numbers(self._document, after, section, row.name, kept, scale, row.unit):
                Place(section, number, self.faults).fault("unit", on_page(fault.message), *fault.remedies)

    def _old_name(self, row: ColumnRow, entry: Keys, continues: bool) -> Keys:
        key, old = (self._old_names, row.key) if continues else ("was", row.identity.removeprefix(WAS))
        if row.identity == NEW and not continues:
            return {"was": []}
        if not key or old in ("", row.name):
            return {}
        names = [name for name in listed(entry.get(key)) if name not in (old, row.name)]
        return {key: [*names, old] if names else old}

    def _followed(self, expression: str) -> str:
        """With today's names."""

        def today(word: re.Match[str]) -> str:
            name = self._names.get(old := (word[1] or "").strip("`"))
            curve, _, place = old.rpartition("_")
            if curve in self._names and "at" in self._document.get("outcomes", {}).get(curve, {}):
                name = name or (f"{self._names[curve]}_{place}" if is_number(place) else None)
            return word[0] if name is None else in_rule(name)

        return _WORD.sub(today, expression)

    def _all_rules(self) -> list[str]:
        """In the file's order and spelling, as far as they still stand."""
        before = rule_texts(self._document)
        wanted = [self._followed(rule) if rule in before else rule for rule in lines_of(self.form.rules)]
        names = [row.key for row in self.shown.parameters]
        for number, mixture in enumerate(self.form.mixtures, 1):
            if mixture.parts and (
                rule := self._mixture_rule(mixture, Place("mixtures", number, self.faults))
            ):
                spelt = (self._followed(old) for old in before if mixture_in(old, names) == mixture)
                whole = rule.count(" + ") + 1 >= len(lines_of(mixture.parts))
                wanted.append(next(spelt, rule) if whole else rule)
                self._mixtures[wanted[-1]] = number
            elif not mixture.parts:
                Place("mixtures", number, self.faults).fault(
                    "total", "Tick its parts, or remove the mixture."
                )
        new = [rule for rule in wanted if rule not in before]
        in_place = [rule if rule in wanted else new.pop(0) for rule in before if rule in wanted or new]
        return in_place + new

    def _mixture_rule(self, mixture: Mixture, place: Place) -> str | None:
        keys, total = lines_of(mixture.parts), place.number("total", mixture.total)
        parts = [
            in_rule(row.name) for row in self.rows["parameters"].values() if (row.key or row.name) in keys
        ]
        if len(parts) < 2:
            place.fault("total", "A mixture needs two or more parts.")
        elif len(parts) < len(keys) and mixture in self.shown.mixtures:
            left = {row.key for row in self.rows["parameters"].values()}
            gone = quoted(key for key in keys if key not in left)
            message = f"You have removed {gone}. Do the other parts still add up to {total}?"
            place.fault("total", f"{message} If not, give their total.", Remedy("parts"))
        within = place.number("within", mixture.within.removeprefix("±").strip()) if mixture.within else 0
        if not isinstance(within, str) and within < 0:
            place.fault("within", "Give it without a minus sign.")
        if len(parts) < 2 or isinstance(total, str) or isinstance(within, str):
            return None
        return f"{' + '.join(parts)} == {total}" + (f" ± {abs(within)}" if within else "")

    def _sheet(self) -> Keys:
        sheet = _merged(
            self._document.get("sheet", {}), _layout(self.shown, []), _layout(self.form, self.faults)
        )
        if "cells" in sheet:  # a table in it is for one column
            cells = sheet["cells"].items()
            sheet["cells"] = {self._names.get(k, k) if isinstance(v, dict) else k: v for k, v in cells}
        return sheet


def _merged(entry: Mapping[str, Any], before: Keys, now: Keys) -> Keys:
    """The file's entry, with what the user has changed from `before` to `now`."""
    kept = {key: value for key, value in entry.items() if key in now or key not in before}
    return kept | {key: value for key, value in now.items() if key not in before or value != before[key]}


def _chained(before: Keys, now: Keys) -> Keys:
    """A level that is renamed a second time: its first name too must lead to today's."""
    fresh = {old: new for old, new in now.items() if old not in before}
    today = {old: new if old in fresh else fresh.get(new, new) for old, new in now.items()}
    return {old: new for old, new in today.items() if old != new or new == now[old]}


def _top(form: SetupForm, faults: list[Fault]) -> Keys:
    related = {}
    for number, source in ((n, source) for n, source in enumerate(form.related, 1) if not is_blank(source)):
        place, name = Place("related", number, faults), source.name or _stem(source.file)
        if not source.file:
            place.fault("file", "Choose a campaign or a sheet.")
        elif name in related:
            place.fault("name", "This name is used twice.")
        else:
            related[name] = source.file
    aim = form.aim != "best" and form.aim
    return stated(aim=aim, repeats=form.repeats, candidates=form.candidates, related=related)


def _stem(file: str) -> str:
    return file.rpartition("/")[2].rpartition(".")[0] or file


def _layout(form: SetupForm, faults: list[Fault]) -> Keys:
    cells: Keys = {}
    for number, row in ((n, row) for n, row in enumerate(form.cells, 1) if not is_blank(row)):
        place, table = (
            Place("cells", number, faults),
            cells.setdefault(row.column, {}) if row.column else cells,
        )
        if not row.meaning:
            place.fault("meaning", "Say what it stands for, or remove the line.")
        elif not isinstance(table, dict) or row.cell in table:
            place.fault("cell", "It has a meaning already.")
        else:
            table[row.cell] = place.meaning("meaning", row.meaning)
    keys = stated(date=form.date, decimal=form.decimal, status=form.status, pattern=form.pattern)
    long = stated(name=form.long_name, value=form.long_value, unit=form.long_unit, at=form.long_at)
    needed = ("value",) if "at" in long else ("name", "value")
    for key in needed if long else ():
        if key not in long:
            faults.append(Fault("An export with a row for each reading needs this header.", f"long_{key}"))
    keys |= stated(id=form.id, long=long if set(needed) <= long.keys() else None)
    keys |= stated(**{key: lines_of(getattr(form, key)) for key in ("blocks", "extras", "done", "failed")})
    worded = (row for row in form.parameters if row.kind in ("categories", "file"))
    keys |= stated(other_levels={row.name: lines_of(row.other_levels) for row in worded if row.other_levels})
    keys |= stated(cells=cells, rows={row.label: row.kind for row in form.rows if row.label})
    return keys | ({"day_first": form.day_first == "day"} if form.day_first else {})
