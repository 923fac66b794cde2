"""The `[sheet]` section: how the lab's own sheets are to be read."""

from typing import Literal

from pydantic import BaseModel, ConfigDict


class SheetLayout(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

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
        """The names under which runs keep their blocks and then their date."""
        headers = (*self.blocks, *([self.date] if self.date else []))
        return tuple(f"{h.lower()} (sheet)" if h.lower() in ("batch", "date") else h for h in headers)
