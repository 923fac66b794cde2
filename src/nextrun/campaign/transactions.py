"""Stores what a verb has decided, once, however often the request for it arrives."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from hashlib import sha256
from typing import Any, TypeAlias

import pandas as pd

from nextrun.campaign.state import CampaignState
from nextrun.editing import RunTable
from nextrun.errors import NextrunError
from nextrun.recording import Receipt, tally
from nextrun.sheets import Results
from nextrun.storage import Event, StoredRun, Transaction

Decide = Callable[[RunTable], tuple[Sequence[StoredRun], Receipt]]
Seen: TypeAlias = "pd.DataFrame | Iterable[Mapping[str, Any]] | Mapping[str, Any] | None"


def commit(
    state: CampaignState,
    view: RunTable,
    decide: Decide,
    request: str = "",
    units: Mapping[str, str] | None = None,
) -> Receipt:
    """Store the runs that `decide` makes. It runs unlocked, and again only if someone else wrote.

    `units` are those that only the sheet gives. They are stored with its runs.
    """

    def repeat(transaction: Transaction) -> Receipt | None:
        if not (events := replayed(transaction, request)):
            return None
        receipt = tally((run.number, event.old_status, event.status) for run, event in events)
        return replace(receipt, notes=("This request had arrived before, and was applied only once.",))

    if request and (earlier := state.store.read(repeat, None)):
        return earlier
    decided = decide(view)

    def write(transaction: Transaction) -> Receipt:
        current = state.view_of(view.spec, transaction.snapshot)
        overtaken = current.snapshot.token != view.snapshot.token
        if overtaken and (earlier := repeat(transaction)):
            return earlier
        runs, receipt = decide(current) if overtaken else decided
        if runs:
            transaction.save(runs, current.version_with(units or {}), request)
        return receipt

    return state.store.write(write) if decided[0] else decided[1]


def replayed(transaction: Transaction, request: str) -> list[tuple[StoredRun, Event]]:
    """What this request did to each run, if it has been applied."""
    if (revision := transaction.applied(request)) is None:
        return []
    runs = (run for run in transaction.snapshot.runs if run.revision >= revision)
    return [(run, event) for run in runs for event in run.events() if event.revision == revision]


def request_digest(request_id: str | None, *content: object) -> str:
    """The content counts too, so that an id which is used again by mistake loses nothing."""
    if not request_id:
        return ""
    try:
        return sha256(ascii([request_id, *map(_cells, content)]).encode()).hexdigest()[:32]
    except ValueError:  # a whole number too long to print, which the verb goes on to refuse
        return ""


def _cells(content: object) -> object:
    if not isinstance(content, Results):
        return content
    columns = {"run": content.run, "status": content.status, **content.settings, **content.outcomes}
    return sorted((name, column.tolist()) for name, column in (columns | content.extras).items())


def seen_by_run(view: RunTable, seen: Seen) -> dict[int, dict[str, Any]] | None:
    """Rows of `runs()` as their reader saw them, with None for each empty cell."""
    if seen is None:
        return None
    given: Any = seen.to_dict("records") if isinstance(seen, pd.DataFrame) else seen
    rows = list(given) if pd.api.types.is_list_like(given) and not hasattr(given, "keys") else [given]
    if not all(hasattr(row, "keys") and "run" in row for row in rows):
        raise NextrunError("`seen` takes rows as `runs` gives them, each with its run number.")
    return {
        view.run(row["run"]).number: {
            name: None if pd.isna(value) or value == "" else value
            for name, value in row.items()
            if pd.api.types.is_scalar(value)
        }
        for row in rows
    }
