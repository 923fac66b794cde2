"""What a closed loop needs of a campaign. The campaign passes these in."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from nextrun.editing import View
from nextrun.planner import Plan, Surrogates
from nextrun.space.space import Fixed
from nextrun.spec import Spec
from nextrun.storage import Snapshot, Store, StoredRun, Transaction


class State(Protocol):
    """The campaign file and its store."""

    path: Path | None
    store: Store

    @property
    def spec(self) -> Spec: ...

    def view(self) -> View: ...

    def last_good_view(self, snapshot: Snapshot) -> View: ...

    def surrogates(self, view: View) -> Surrogates: ...


# Plans so many runs, and stores as many of them as the last argument claims inside the transaction.
Suggest = Callable[
    [int, Fixed, Callable[[int, int], None], Callable[[Transaction, View, range], int]],
    tuple[list[StoredRun], Plan],
]
