"""The batches that are being planned, one at a time, so that each takes account of the one before."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pandas as pd

from nextrun.campaign import Campaign
from nextrun.errors import NextrunError, on_page

_GLANCE = 0.2  # seconds


@dataclass
class Planning:
    """How far a batch has come, and what there is to say while it waits or once it has ended."""

    active: bool = False
    done: int = 0
    total: int = 0
    notes: list[str] = field(default_factory=list)


@dataclass(eq=False)
class _Request:
    key: str | None
    planning: Planning
    stopped: bool = False


class BatchQueue:
    """A batch is known by its request's key. Without a key, the one that is being planned is meant."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._latest = _Request(None, Planning())
        self._open: list[_Request] = []

    def suggest(self, campaign: Campaign, n: int, fixed: Mapping[str, Any], key: str | None) -> pd.DataFrame:
        request = _Request(key, Planning(active=True, total=n))
        self._open.append(request)
        try:
            with self._turn_of(request):
                runs = campaign.suggest(n, fixed, progress=partial(_advance, request), request_id=key)
            request.planning.notes = runs.attrs["notes"]
            return runs
        except NextrunError as error:
            request.planning.notes = [on_page(error.message)]  # for a page that was opened since
            raise
        finally:
            request.planning.active = False
            self._open.remove(request)

    def progress(self, key: str | None = None) -> Planning:
        return next((request.planning for request in self._meant(key)), Planning())

    def stop(self, key: str | None = None) -> None:
        for request in self._meant(key):
            request.stopped = True

    def stop_all(self) -> None:
        for request in self._open.copy():
            request.stopped = True

    @contextmanager
    def _turn_of(self, request: _Request) -> Iterator[None]:
        while not self._turn.acquire(timeout=_GLANCE):
            request.planning.notes = ["An earlier batch goes first."]
            _advance(request, 0, request.planning.total)  # it can be stopped while it waits
        try:
            request.planning.notes = []
            self._latest = request
            yield
        finally:
            self._turn.release()

    def _meant(self, key: str | None) -> list[_Request]:
        if key is None:
            return [self._latest]
        return [request for request in (*self._open, self._latest) if request.key == key]


def _advance(request: _Request, done: int, total: int) -> None:
    if request.stopped:
        raise NextrunError("Planning was stopped, and no runs were added.")
    request.planning.done, request.planning.total = done, total
