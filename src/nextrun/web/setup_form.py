"""The set-up form as a campaign file. Whether the file makes sense is for the loader to say."""

import re
from typing import Any, Literal

import tomlkit
from pydantic import BaseModel, ConfigDict

from nextrun.errors import Fault, NextrunError
from nextrun.sheets import parse_number


class _Typed(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, coerce_numbers_to_str=True)


class ParameterRow(_Typed):
    name: str
    unit: str = ""
    kind: Literal["range", "numbers", "categories"] = "range"
    low: str = ""
    high: str = ""
    step: str = ""
    log: bool = False
    levels: str = ""
    role: Literal["free", "per_batch", "context"] = "free"


class OutcomeRow(_Typed):
    name: str
    unit: str = ""
    goal: Literal["max", "min", "target", "none"] = "max"
    target: str = ""
    min: str = ""
    max: str = ""
    safety: bool = False


class SetupForm(_Typed):
    parameters: list[ParameterRow]
    outcomes: list[OutcomeRow]
    rules: str = ""


class _Reader:
    """Reads one row, and notes each mistake where the form can show it."""

    def __init__(
        self, section: str, position: int, row: ParameterRow | OutcomeRow, faults: list[Fault]
    ) -> None:
        self._section, self._position, self._row, self._faults = section, position, row, faults

    def fault(self, key: str, message: str) -> None:
        self._faults.append(Fault(message, f"{self._section}.{key}", self._position))

    def number(self, key: str, text: str | None = None) -> float | None:
        text = getattr(self._row, key) if text is None else text
        try:
            number = parse_number(text)
        except NextrunError as error:
            self.fault(key, str(error) if text else "Enter a number.")
            return None
        return int(number) if number.is_integer() and abs(number) < 2**53 else number

    def optional(self, *keys: str) -> dict[str, Any]:
        return {key: self.number(key) for key in keys if getattr(self._row, key)}


def form_text(form: SetupForm) -> str:
    faults: list[Fault] = []
    sections: dict[str, dict[str, Any]] = {"parameters": {}, "outcomes": {}}
    for section, entries in sections.items():
        for position, row in enumerate(getattr(form, section), 1):
            read = _Reader(section, position, row, faults)
            if not row.name or row.name in entries:
                read.fault("name", "This name is used twice." if row.name else "Give it a name.")
            keys = _parameter(row, read) if isinstance(row, ParameterRow) else _outcome(row, read)
            entries[row.name] = keys | ({"unit": row.unit} if row.unit else {})
    if faults:
        raise NextrunError("The campaign was not created. Put the marked fields right.", faults)
    return _toml(_lines(form.rules), sections)


def _parameter(row: ParameterRow, read: _Reader) -> dict[str, Any]:
    role = {} if row.role == "free" else {row.role: True}
    if row.kind == "range":
        scale = {"log": True} if row.log else {}
        return {"range": [read.number("low"), read.number("high")]} | read.optional("step") | scale | role
    levels = _lines(row.levels)
    # Commas cannot part them: they are in 2,6-lutidine, and in 0,5.
    if not levels or (len(levels) == 1 and re.search("[,;]", levels[0])):
        read.fault("levels", "Put each value on a line of its own.")
        return {}
    return {
        "values": levels if row.kind == "categories" else [read.number("levels", x) for x in levels]
    } | role


def _outcome(row: OutcomeRow, read: _Reader) -> dict[str, Any]:
    goal = {} if row.goal == "none" else {"goal": read.number("target") if row.goal == "target" else row.goal}
    return goal | read.optional("min", "max") | ({"safety": True} if row.safety else {})


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _toml(rules: list[str], sections: dict[str, dict[str, Any]]) -> str:
    document = tomlkit.document()
    if rules:
        document["rules"] = tomlkit.item(rules).multiline(True)
    for section, entries in sections.items():
        document[section] = table = tomlkit.table()
        for name, keys in entries.items():
            table[name] = line = tomlkit.inline_table()
            line.update(keys)
    return document.as_string()
