"""The `[sheet]` section: how the lab's own sheets are to be read."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

JOINER = "; "  # between a sample's different entries in a column of a long table, such as its analysts


class LongLayout(BaseModel):
    """The headers of a table that has a row for each reading."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str | None = None  # what was measured: the analyte. Without it, all rows are points of one curve
    value: str
    unit: str | None = None
    at: str | None = None  # the place on a curve

    @property
    def key(self) -> str:
        """The header of what tells a sample's rows apart."""
        return self.name or self.at or ""


class SheetLayout(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    id: str | None = None  # the header of the lab's own name for a run
    long: LongLayout | None = None
    pattern: str | None = None  # which sheets of a workbook to read, where several have the columns
    decimal: Literal[".", ","] | None = None  # settles every number that reads two ways, such as 1,250
    status: str | None = None  # the lab's own header for it
    done: tuple[bool | float | str, ...] = ()  # the lab's own words in that column
    failed: tuple[bool | float | str, ...] = ()
    # What a cell stands for: a number, a level, "failed" or "". A table within holds for one column.
    cells: dict[str, float | str | dict[str, float | str]] = {}
    rows: dict[str, Literal["run", "skip"]] = {}  # by label, for rows such as "Max" that may be a summary
    extras: tuple[str, ...] = ()  # headers that are only kept, whatever they look like
    blocks: tuple[str, ...] = ()  # headers whose levels may shift the results
    date: str | None = None  # the header that says when a run was done
    day_first: bool | None = None  # settles every date that reads two ways, such as 01/02/2024
    other_levels: dict[str, tuple[str, ...]] = {}  # by parameter: may be recorded, never suggested

    @property
    def labels(self) -> tuple[str, ...]:
        """The names under which runs keep their blocks, their sample's name and then their date."""
        return tuple(map(_label, (*self.blocks, *filter(None, (self.id, self.date)))))

    @property
    def id_label(self) -> str | None:
        """The name under which runs keep their sample's name."""
        return _label(self.id) if self.id else None


def _label(header: str) -> str:
    return f"{header.lower()} (sheet)" if header.lower() in ("run", "batch", "date") else header
