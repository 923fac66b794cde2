"""What the app holds between requests: the open campaign, and the batch being planned."""

import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast

import pandas as pd
from fastapi import Depends, Request

from nextrun.campaign import Campaign
from nextrun.errors import NextrunError
from nextrun.sheets import read_text

T = TypeVar("T")

_MOST_ANSWERS = 12


@dataclass
class Planning:
    """How far the latest batch has come, and what there is to say about it once it has ended."""

    active: bool = False
    done: int = 0
    total: int = 0
    notes: list[str] = field(default_factory=list)


class Workspace:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.planning = Planning()
        self._campaign: Campaign | None = None
        self._answers: tuple[object, Callable[..., object]] = None, _answer
        self._file_lock = threading.RLock()
        self._plan_lock = threading.Lock()
        self._stop = threading.Event()

    @property
    def campaign(self) -> Campaign:
        """Opened on first use, since the file may be missing or broken when the app starts."""
        with self._file_lock:
            if self._campaign is None:
                self._campaign = Campaign(self.path)
            return self._campaign

    def answer(self, verb: Callable[..., T], fixed: Mapping[str, str], **options: bool) -> T:
        """What a method of `Campaign` gives. It is worked out again only once the runs or the file change."""
        campaign = self.campaign
        surrogates, (known_for, remembered) = campaign.surrogates(), self._answers
        if surrogates is not known_for:
            remembered = lru_cache(_MOST_ANSWERS)(_answer)
            self._answers = surrogates, remembered
        return cast(T, remembered(verb, campaign, tuple(fixed.items()), **options))

    def problem(self) -> str | None:
        """Why the campaign cannot be used as its file stands."""
        try:
            self.campaign.surrogates()
        except NextrunError as error:
            return str(error)
        return None

    def notes(self) -> Sequence[str]:
        """How the campaign's files were read, if it is open."""
        with suppress(NextrunError):
            return self._campaign.spec.notes if self._campaign else ()
        return ()

    def close(self) -> None:
        if self._campaign is not None:
            self._campaign.close()

    def text(self) -> str:
        return read_text(self.path) if self.path.exists() else ""

    def suggest(self, n: int, fixed: Mapping[str, Any], request_id: str | None) -> pd.DataFrame:
        """Plans one batch at a time, so that each takes account of the one before."""
        with self._plan_lock:
            self._stop.clear()
            self.planning = planning = Planning(active=True, total=n)
            try:
                runs = self.campaign.suggest(n, fixed, progress=self._advance, request_id=request_id)
                planning.notes = runs.attrs["notes"]
                return runs
            except NextrunError as error:
                planning.notes = [str(error)]  # for a page that was opened after the request was sent
                raise
            finally:
                planning.active = False

    def stop_planning(self) -> None:
        self._stop.set()

    def _advance(self, done: int, total: int) -> None:
        if self._stop.is_set():
            raise NextrunError("Planning was stopped, and no runs were added.")
        self.planning.done, self.planning.total = done, total


def _answer(
    verb: Callable[..., T], campaign: Campaign, fixed: Iterable[tuple[str, str]], **options: bool
) -> T:
    return verb(campaign, dict(fixed), **options)


async def _workspace(request: Request) -> Workspace:
    workspace: Workspace = request.app.state.workspace
    return workspace


Open = Annotated[Workspace, Depends(_workspace)]


def _campaign(workspace: Open) -> Campaign:
    return workspace.campaign


OpenCampaign = Annotated[Campaign, Depends(_campaign)]
