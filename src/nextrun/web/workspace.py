"""What the app holds between requests: the open campaign, and the batch being planned."""

import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Annotated, TypeVar, cast

from fastapi import Depends, Request

from nextrun.campaign import Campaign
from nextrun.errors import NextrunError
from nextrun.sheets import read_text
from nextrun.web.planning import BatchQueue

T = TypeVar("T")

_MOST_ANSWERS = 12


class Workspace:
    def __init__(self, path: Path, folder: Path | None = None) -> None:
        self.path = path
        self.folder = folder or path.parent  # the one whose files an edit from the browser may name
        self.batches = BatchQueue()
        self._campaign: Campaign | None = None
        self._answers: tuple[object, Callable[..., object]] = None, _answer
        self._file_lock = threading.RLock()

    @property
    def campaign(self) -> Campaign:
        """Opened on first use, since the file may be missing or broken when the app starts."""
        with self._file_lock:
            if self._campaign is None:
                self._campaign = Campaign(self.path)
            return self._campaign

    def answer(self, verb: Callable[..., T], fixed: Mapping[str, str], **options: int | None) -> T:
        """What a method of `Campaign` gives. It is worked out again only once the runs or the file change."""
        campaign = self.campaign
        surrogates, (known_for, remembered) = campaign.surrogates(), self._answers
        if surrogates is not known_for:
            remembered = lru_cache(_MOST_ANSWERS)(_answer)
            self._answers = surrogates, remembered
        return cast(T, remembered(verb, campaign, tuple(fixed.items()), **options))

    def problem(self) -> NextrunError | None:
        """Why the campaign cannot be used as its file stands."""
        try:
            self.campaign.surrogates()
        except NextrunError as error:
            return error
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

    def stop_planning(self) -> None:
        self.batches.stop_all()


def _answer(
    verb: Callable[..., T], campaign: Campaign, fixed: Iterable[tuple[str, str]], **options: bool
) -> T:
    return verb(campaign, dict(fixed), **options)


async def _workspace(request: Request) -> Workspace:
    workspace: Workspace = request.app.state.served
    return workspace


Open = Annotated[Workspace, Depends(_workspace)]


def _campaign(workspace: Open) -> Campaign:
    return workspace.campaign


OpenCampaign = Annotated[Campaign, Depends(_campaign)]
