"""The public verbs. Each joins parts that are described in their own modules."""

import logging
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from nextrun.campaign import frames
from nextrun.campaign.leases import Leases
from nextrun.campaign.state import CampaignState, PathLike
from nextrun.campaign.suggesting import Progress, suggest_runs
from nextrun.editing import View
from nextrun.planner import Surrogates
from nextrun.recording import Receipt, cancel_runs, holds_unrecorded, reconcile
from nextrun.sheets import Source, read_results
from nextrun.space.space import Fixed
from nextrun.spec import Spec
from nextrun.storage import Location

if TYPE_CHECKING:
    from nextrun import runner
    from nextrun.analysis import Summary
    from nextrun.report import Figures

logger = logging.getLogger("nextrun")


class Campaign:
    """A series of experiments: the campaign file, or a dict like it, and the runs stored for it.

    `storage` is a SQLite file, a postgresql:// URL or ":memory:". By default it is the variable
    NEXTRUN_STORAGE, then the file's `storage`, then NAME.db beside NAME.toml.
    """

    def __init__(self, source: PathLike | Mapping[str, Any], storage: PathLike | None = None) -> None:
        self._state = CampaignState(source, storage)

    @property
    def spec(self) -> Spec:
        """What the campaign file says now."""
        return self._state.spec

    @property
    def path(self) -> Path | None:
        """The campaign file, if there is one."""
        return self._state.path

    @property
    def database(self) -> Path | None:
        """The SQLite file, if there is one."""
        return self._state.store.location.path

    @property
    def storage(self) -> str:
        """Where the runs are kept, with no password."""
        return str(self._state.store.location)

    def suggest(self, n: int = 1, fixed: Fixed = None, progress: Progress | None = None) -> pd.DataFrame:
        """The next n runs, which are pending from now on. `fixed` gives the context, or pins any setting."""
        runs, planned = suggest_runs(self._state, n, fixed, progress)
        for note in planned.notes:
            logger.warning("%s", note)
        return frames.suggestion_frame(runs, planned)

    def record(
        self,
        results: Source,
        *,
        sheet: str | None = None,
        dry_run: bool = False,
        correct: bool = False,
        new: bool = False,
    ) -> Receipt:
        """Store a DataFrame, a list of dicts or a sheet of results, whole or not at all.

        `correct` lets values replace stored ones. `new` says that rows which look familiar are other
        experiments: replicates, or old data with its own run numbers.
        """
        view = self._state.view()
        table = read_results(results, view.spec, sheet=sheet, known_levels=view.levels)
        decide = partial(reconcile, results=table, correct=correct, new=new)
        return replace(decide(view)[1], dry_run=True) if dry_run else self._state.commit(view, decide)

    def cancel(self, *numbers: int) -> Receipt:
        """Set runs aside, pending or finished. They stay on record and teach the model nothing."""
        return self._state.commit(self._state.view(), partial(cancel_runs, numbers=numbers))

    def runs(self) -> pd.DataFrame:
        """Every run: its number, status, batch and date, then parameters, outcomes and extra columns."""
        view = self._state.view()
        return frames.runs_frame(view, self._state.surrogates(view))

    def pending(self) -> pd.DataFrame:
        """The runs that wait for a result, as `suggest` gave them."""
        return frames.pending_frame(self._state.view())

    def history(self, run: int | None = None) -> pd.DataFrame:
        """Who did what and when, oldest first, with every value that was replaced."""
        return frames.history_frame(self._state.view(), run)

    def predict(self, settings: Source, fixed: Fixed = None, *, sheet: str | None = None) -> pd.DataFrame:
        """The settings with NAME_predicted and NAME_sd for each outcome, and p_feasible."""
        return frames.prediction_frame(self.surrogates(), settings, fixed, sheet)

    def best(self, fixed: Fixed = None, model: bool = False) -> pd.DataFrame:
        """The best run or the Pareto front, within all limits. With `model`, tried or not."""
        from nextrun.analysis import best_table

        view = self._state.view()
        return frames.best_frame(view, best_table(self._state.surrogates(view), fixed, model))

    def status(self, fixed: Fixed = None) -> "Summary":
        """Where the campaign stands, and plain advice."""
        from nextrun.analysis import summarize

        return summarize(self.surrogates(), fixed)

    def figures(self, fixed: Fixed = None) -> "Figures":
        """An object with a method for each figure."""
        from nextrun.report import Figures

        return Figures(self.surrogates(), fixed)

    def report(self, path: PathLike, fixed: Fixed = None) -> Path:
        """Write one HTML file that opens offline."""
        from nextrun.report import write_report

        return write_report(path, self.surrogates(), self.path.stem if self.path else "Campaign", fixed)

    def run(
        self,
        function: Callable[[dict[str, Any]], Any],
        runs: int,
        workers: int | None = None,
        executor: Executor | None = None,
        **options: Any,
    ) -> "runner.Progress":
        """Call `function` on suggested settings, and record its outcomes, until `runs` runs are finished."""
        from nextrun.runner import run_campaign

        return run_campaign(self, function, runs=runs, workers=workers, executor=executor, **options)

    def surrogates(self) -> Surrogates:
        """The runs as they are now, and the models of them."""
        return self._state.surrogates(self._state.view())

    def leases(self, owner: str, seconds: float) -> Leases:
        """The verbs with which a closed-loop driver holds its runs."""
        return Leases(self._state, owner, seconds)

    def check(self, spec: Spec) -> None:
        """Raise the error, if any, that the stored runs would give under this edit of the file."""
        View(spec, self._state.store.snapshot())

    def holds_unrecorded(self, path: PathLike) -> bool:
        """Whether replacing this file could lose something that the campaign does not have."""
        return holds_unrecorded(self._state.view(), Path(path))

    def copy_to(self, storage: PathLike) -> int:
        """Copy the runs and their history into an empty store. Returns the number of runs."""
        return self._state.store.copy_to(Location.parse(storage))

    def close(self) -> None:
        self._state.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Campaign({str(self.path) if self.path else '{...}'!r}, storage={self.storage!r})"
