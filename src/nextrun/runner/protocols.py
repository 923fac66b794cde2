"""What a closed loop needs of a campaign. The campaign passes these in."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from nextrun.editing import RunTable
from nextrun.plan import Plan
from nextrun.space.space import Fixed
from nextrun.spec import Spec
from nextrun.storage import Snapshot, Store, StoredRun, Transaction
from nextrun.surrogates import Surrogates


class State(Protocol):
    """The campaign file and its store."""

    path: Path | None
    store: Store

    @property
    def spec(self) -> Spec: ...

    def view(self) -> RunTable: ...

    def last_good_view(self, snapshot: Snapshot) -> RunTable: ...

    def surrogates(self, view: RunTable) -> Surrogates: ...


# Plans so many runs, and stores as many of them as the last argument claims inside the transaction.
Suggest = Callable[
    [int, Fixed, Callable[[int, int], None], Callable[[Transaction, RunTable, range], int]],
    tuple[list[StoredRun], Plan],
]
