"""One parameter or outcome through all edits of the file, and how to read its stored values today."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal
from zlib import crc32

from pydantic import AliasChoices, BaseModel, Field

from nextrun.editing.conversions import Conversion, scales_into
from nextrun.errors import Fault, NextrunError, Remedy, Wording
from nextrun.sheets import NOT_MEASURED, fold
from nextrun.spec import Value
from nextrun.spec.scales import Scale, converted
from nextrun.spec.stored_reading import as_reading, grade_meant, not_detected, side_and_number
from nextrun.storage import StoredRun
from nextrun.wording import text_of


class ColumnVersion(BaseModel):
    """A column between two edits of its unit or levels. Values entered then are stored under `key`."""

    key: str
    unit: str | None = None
    levels: dict[str, Value] = {}  # today's value for each level that was renamed since


class ColumnHistory(BaseModel):
    """The names, units and levels that a parameter or an outcome has had. Its fields are stored as JSON."""

    name: str
    names: list[str]  # every name that it has had or has claimed
    section: Literal["parameters", "outcomes"]
    listed: bool = True  # in today's file
    levels: list[str] | None = None  # None for numbers
    versions: list[ColumnVersion] = Field(
        validation_alias=AliasChoices("eras", "versions"), serialization_alias="eras"
    )  # newest first
    conversions: list[Conversion] = []  # newest first
    renamed: dict[str, Value] = {}  # as the file last said, so that each renaming is applied once
    earlier: tuple[str, Value] | None = None  # a version's key, and the value for runs that have none
    extras: dict[str, str | None] = {}  # the extra columns that held its values, with their units
    detection_limit: float | None = Field(None, exclude=True)  # today's, for an n.d. that was kept as a word
    curve: str | None = None  # of which it is a point
    at_unit: str | None = None  # of its place

    @property
    def entry(self) -> str:
        """The name of its line in the campaign file."""
        return self.curve or self.name

    @property
    def key(self) -> str:
        return self.versions[0].key

    @property
    def unit(self) -> str | None:
        return self.versions[0].unit

    @property
    def stored_unit(self) -> str | None:
        """Its unit or, failing that, the one in the header of an extra column that held its values."""
        return self.unit or next(filter(None, self.extras.values()), None)

    def in_unit(self, unit: str) -> "ColumnHistory":
        """A copy in which the values that had no unit have this one."""
        versions = [
            version.model_copy(update={"unit": unit}) if version.unit is None else version
            for version in self.versions
        ]
        return ColumnHistory(
            **{**{name: getattr(self, name) for name in ColumnHistory.model_fields}, "versions": versions}
        )

    @property
    def unit_mark(self) -> str:
        """The ending of a sheet's id that shows it is in today's unit. Empty if the unit never changed."""
        changed = any(version.unit and version.unit != self.unit for version in self.versions)
        return f"+{crc32(f'{self.versions[-1].key} {self.unit}'.encode()) % 65536:04x}" if changed else ""

    def read(self, run: StoredRun) -> Value | None:
        """The run's value in today's terms."""
        for version in self.versions:
            if version.key in run.data:
                return self.translate(version.key, run.data[version.key])
        if (header := self.adopted_extra(run)) is not None:
            return self._translate(self._adopted_version(header), self._bare(header, run.extras[header]))
        return self.translate(*self.earlier) if self.earlier and self.listed else None

    def adopted_extra(self, run: StoredRun) -> str | None:
        """The extra column that held this one's value before the file listed it."""
        for header, value in run.extras.items():
            named = header in self.extras or header.casefold() in self._headers
            if named and self._fits(self._bare(header, value)):
                return header
        return None

    def translate(self, key: str, stored: Any) -> Value:
        return self._translate(self._versions[key], stored)

    def mistake(self, message: str, *remedies: Remedy) -> NextrunError:
        return edit_mistake(f"{self.section}.{self.entry}.{remedies[0].key}", message, *remedies)

    def _fits(self, value: Any) -> bool:
        side, number = side_and_number(value)
        if self.section == "parameters":
            return bool(self.levels) or not (side or math.isnan(number))
        if self.levels:
            return text_of(value) in self.levels or fold(text_of(value)) not in NOT_MEASURED
        return self._undetected(value) or not math.isnan(number)

    def _undetected(self, value: Any) -> bool:
        return self.detection_limit is not None and isinstance(value, str) and not_detected(value)

    def _adopted_version(self, header: str) -> ColumnVersion:
        unit, oldest = self.extras.get(header), self.versions[-1]
        return ColumnVersion(key=header, unit=unit, levels=oldest.levels) if unit and self.unit else oldest

    def _bare(self, header: str, value: Any) -> Any:
        """An extra column keeps a cell such as 85% as text."""
        unit = self._adopted_version(header).unit or self.extras.get(header)
        return value.removesuffix(unit) if unit and isinstance(value, str) and not self.levels else value

    def _translate(self, version: ColumnVersion, stored: Any) -> Value:
        value: Value = version.levels.get(text_of(stored), stored) if version.levels else stored
        outcome = self.section == "outcomes"
        if self.levels:
            return (outcome and grade_meant(text_of(value), self.levels)) or text_of(value)
        side, number = side_and_number(value)
        if math.isnan(number) and outcome:  # a word, from when the outcome was only kept
            return as_reading(-1, self.detection_limit or 0) if self._undetected(value) else value
        if math.isnan(number) or (side and not outcome):
            raise self.mistake(
                f"{self.name} is now a number, but earlier runs have '{value}'. Say what number that is"
                + Wording(f': add renamed = {{ "{value}" = ... }} to {self.name}.', "."),
                Remedy("renamed", text_of(value)),
            )
        if version.unit == self.unit:
            return as_reading(side, number)
        return converted(side, number, self._scale(version.unit or ""))

    def _scale(self, unit: str) -> Scale:
        if unit not in self.scales:
            remedy = (
                f'Put the unit back, or add convert = {{ "{unit}" = FACTOR }} to {self.entry}, where '
                f"1 {unit} is FACTOR {self.unit}. Write [FACTOR, OFFSET] for a temperature, and 1 if only "
                "the spelling changed."
                + "".join(
                    f' If the stored column is something else, add extras = ["{header}"] under [sheet].'
                    for header in self.extras
                    if self.extras[header] == unit
                )
            )
            raise self.mistake(
                f"The unit of {self.entry} is now {self.unit}, but earlier runs are in {unit}. "
                + Wording(remedy, "Say how they convert."),
                Remedy("convert", unit),
            )
        return self.scales[unit]

    @cached_property
    def scales(self) -> dict[str, Scale]:
        """From each unit that it has had into today's."""
        return scales_into(self.unit or "", self.conversions)

    @cached_property
    def _versions(self) -> dict[str, ColumnVersion]:
        return {version.key: version for version in self.versions}

    @cached_property
    def _headers(self) -> set[str]:
        return {name.casefold() for name in self.names}


def edit_mistake(field: str, message: str, *remedies: Remedy) -> NextrunError:
    return edit_mistakes([Fault(message, field, remedies=remedies)])


def edit_mistakes(faults: Sequence[Fault]) -> NextrunError:
    faults = list({fault.message: fault for fault in faults}.values())  # a curve's points all ask the same
    return NextrunError("\n".join(fault.message for fault in faults) + " No run was changed.", faults)
