"""The public verbs. Each joins parts that are described in their own modules.

Those that need the models import them when called, so that recording a result does not wait for SciPy.
"""

from __future__ import annotations

import logging
from collections.abc import Callable, Collection, Iterable, Mapping
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

import pandas as pd

from nextrun.campaign import frames
from nextrun.campaign.state import CampaignState, PathLike
from nextrun.campaign.transactions import Seen, commit, request_digest, seen_by_run
from nextrun.editing import RunTable
from nextrun.recording import ID_COLUMN, Receipt, RecordOptions, holds_unrecorded, reconcile
from nextrun.runs import Runs, Status
from nextrun.sheets import TableSource, read_results
from nextrun.space.space import Fixed
from nextrun.spec import Spec
from nextrun.storage import Location, Transaction

if TYPE_CHECKING:
    from nextrun import runner
    from nextrun.analysis import Summary
    from nextrun.campaign.suggesting import Progress
    from nextrun.report import Figures
    from nextrun.surrogates import Surrogates

Noted = TypeVar("Noted", "pd.DataFrame", frames.Handout)

logger = logging.getLogger("nextrun")


class Campaign:
    """A series of experiments: the campaign file, or a dict like it, and the runs stored for it.

    `storage` is a SQLite file, a postgresql:// URL or ":memory:". By default it is the variable
    NEXTRUN_STORAGE, then the file's `storage`, then NAME.db beside NAME.toml.
    """

    def __init__(self, source: PathLike | Mapping[str, Any], storage: PathLike | None = None) -> None:
        self._state = CampaignState(source, storage)
        self._noted: tuple[str, ...] = ()
        self._note(self._state.spec)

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

    @property
    def id(self) -> str | None:
        """Tells it from another campaign with the same file. It has none until its first run."""
        return self._sheet_ids().get(1)

    def suggest(
        self,
        n: int = 1,
        fixed: Fixed = None,
        progress: Progress | None = None,
        *,
        request_id: str | None = None,
    ) -> pd.DataFrame:
        """The next n runs, which are pending from now on. `fixed` gives the context, or pins any setting."""
        return self.hand_out(n, fixed, progress, request_id).frame()

    def hand_out(
        self, n: int, fixed: Fixed, progress: Progress | None, request_id: str | None = None
    ) -> frames.Handout:
        """As `suggest`, in plain arrays."""
        from nextrun.campaign.suggesting import suggest_runs

        self._view()
        request = request_digest(request_id, n, fixed)
        return _logged(frames.suggested(*suggest_runs(self._state, n, fixed, progress, request=request)))

    def confirm(
        self, n: int = 3, run: int | None = None, fixed: Fixed = None, *, request_id: str | None = None
    ) -> pd.DataFrame:
        """n pending repeats of a run or of the recommended setting, or a window's riskiest corners.

        The set-point, window, predictions and limits are stored with them. `confirmations` has the verdict.
        """
        from nextrun.campaign.suggesting import confirm_runs

        self._view()
        request = request_digest(request_id, "confirm", n, run, fixed)
        return _logged(frames.suggested(*confirm_runs(self._state, n, run, fixed, request))).frame()

    def confirmations(self) -> pd.DataFrame:
        """Each confirmation's verdict and set-point. `attrs["notes"]` has the grounds of each."""
        from nextrun.analysis.verdicts import confirmation_table

        return confirmation_table(self.surrogates())

    def record(
        self,
        results: TableSource,
        *,
        sheet: str | None = None,
        dry_run: bool = False,
        correct: bool = False,
        new: bool = False,
        skip_unknown: bool = False,
        confirm: str | None = None,
        seen: Seen = None,
        erase: Mapping[int, Collection[str]] | None = None,
        request_id: str | None = None,
    ) -> Receipt:
        """Store a DataFrame, a list of dicts or a sheet of results, whole or not at all.

        A stored value is replaced only with one of these: `seen`, rows of `runs()` that still hold it;
        `confirm`, the code of a Conflict that listed it; or `correct`, which replaces whatever is there.
        `new` says that rows which look familiar are other experiments. `skip_unknown` leaves out samples
        that no run is named after. `erase` gives columns to empty, by run. Calls with the same `request_id`
        and the same rows are applied once.
        """
        view = self._view()
        table = read_results(
            results, view.spec, sheet=sheet, known_levels=view.levels, known_samples=view.runs_by_sample
        )
        view.version_with(table.units)  # refuses a second unit before its values are compared
        ids = set(self._sheet_ids().values()) if ID_COLUMN in map(str.casefold, table.extras) else ()
        erase = {view.run(n).number: [c] if isinstance(c, str) else c for n, c in (erase or {}).items()}
        erase = {number: view.spec.with_points(names) for number, names in erase.items()}
        options = RecordOptions(
            correct, new, dry_run, confirm, seen_by_run(view, seen), erase, ids, skip_unknown
        )
        decide = partial(reconcile, results=table, options=options)
        if dry_run:
            return decide(view)[1]
        return commit(self._state, view, decide, request_digest(request_id, table, erase, new), table.units)

    def cancel(self, *numbers: int, seen: Seen = None, request_id: str | None = None) -> Receipt:
        """Set runs aside, pending or finished. They stay on record and teach the model nothing."""
        return self._mark(numbers, "cancelled", seen, request_id)

    def reopen(self, *numbers: int, seen: Seen = None, request_id: str | None = None) -> Receipt:
        """Make runs pending again. Their outcomes are removed, and stay in the history."""
        return self._mark(numbers, "pending", seen, request_id)

    def erase(self, run: int, *columns: str, seen: Seen = None, request_id: str | None = None) -> Receipt:
        """Remove outcomes, a note or extra columns from a run. They stay in the history."""
        rows = [{"run": self._view().run(run).number}]
        return self.record(rows, correct=True, seen=seen, erase={run: columns}, request_id=request_id)

    def runs(self) -> pd.DataFrame:
        """Every run: its number, status, batch and date, then parameters, outcomes and extra columns."""
        view = self._view()
        return frames.runs_frame(view, self._state.surrogates(view))

    def pending(self) -> pd.DataFrame:
        """The runs that wait for a result, as `suggest` gave them."""
        return self.handed_out().frame()

    def handed_out(self) -> frames.Handout:
        """As `pending`, in plain arrays."""
        return _logged(frames.pending(self._view()))

    def as_sheet(self, runs: pd.DataFrame, blank: bool = False) -> pd.DataFrame:
        """Runs with the column that ties a sheet to this campaign. `blank` leaves room for the results."""
        return frames.sheet_frame(self._view(), runs, self._sheet_ids(), blank)

    def history(self, run: int | None = None) -> pd.DataFrame:
        """Who did what and when, oldest first, with every value that was replaced."""
        return frames.history_frame(self._view(), run)

    def predict(
        self, settings: TableSource, fixed: Fixed = None, *, sheet: str | None = None
    ) -> pd.DataFrame:
        """The settings with NAME_predicted and NAME_sd for each outcome, and p_feasible."""
        return _logged(frames.prediction_frame(self._view(), self.surrogates(), settings, fixed, sheet))

    def best(self, fixed: Fixed = None, model: bool = False) -> pd.DataFrame:
        """The best run or the Pareto front, within all limits. With `model`, tried or not."""
        from nextrun.analysis import best_table

        return best_table(self.surrogates(), fixed, model)

    def effects(self, outcome: str | None = None, fixed: Fixed = None) -> pd.DataFrame:
        """Main effects, curvature and interactions, each with a 90% interval and whether it matters."""
        from nextrun.analysis import Ranking
        from nextrun.analysis.effects import Effects

        return _logged(Effects(Ranking(self.surrogates(), fixed)).table(outcome))

    def window(self, fixed: Fixed = None, *, run: int | None = None) -> pd.DataFrame:
        """Ranges around the set-point, or around a run, within which the limits hold.

        With no rows, `attrs["notes"]` says why.
        """
        from nextrun.analysis import Ranking
        from nextrun.analysis.operating import OperatingPoint

        row = None if run is None else self._view().run(run).number - 1
        table = OperatingPoint(Ranking(self.surrogates(), fixed)).window_table(row)
        return table if len(table) else _logged(table)

    def status(self, fixed: Fixed = None, *, beside: Mapping[str, Campaign] | None = None) -> Summary:
        """Where the campaign stands, and plain advice. `beside` names other campaigns to compare it with."""
        from nextrun.analysis import summarize

        return summarize(self.surrogates(), fixed, _runs_of(beside))

    def figures(self, fixed: Fixed = None, *, run: int | None = None) -> Figures:
        """An object with a method for each figure. With `run`, the window is the one around that run."""
        from nextrun.report import Figures

        return Figures(
            self.surrogates(), fixed, row=None if run is None else self._view().run(run).number - 1
        )

    def report(
        self,
        path: PathLike,
        fixed: Fixed = None,
        *,
        title: str | None = None,
        beside: Mapping[str, Campaign] | None = None,
    ) -> Path:
        """Write one HTML file that opens offline."""
        from nextrun.report import write_report

        title = title or (self.path.stem if self.path else "Campaign")
        return write_report(path, self.surrogates(), title, fixed, _runs_of(beside))

    def handover(self, path: PathLike, confirmation: int | None = None) -> Path:
        """Write the document to sign for that confirmation, or the latest, as one offline HTML file."""
        from nextrun.report.page import write_page

        return write_page(path, self.handover_html(confirmation), "document")

    def handover_html(self, confirmation: int | None = None) -> str:
        """As `handover`, as text."""
        from nextrun.analysis import Ranking
        from nextrun.handover.verdict import verdict_on
        from nextrun.report.handover import Subject, render_handover

        surrogates = self._state.surrogates(view := self._view())
        tables = frames.runs_frame(view, surrogates), frames.history_frame(view, None)
        subject = Subject(verdict_on(surrogates, confirmation), Ranking(surrogates), *tables)
        return render_handover(subject, self.path.stem if self.path else "Campaign")

    def run(
        self,
        function: Callable[[dict[str, Any]], Any],
        runs: int | None = None,
        workers: int | None = None,
        executor: Executor | None = None,
        **options: Any,
    ) -> runner.Progress:
        """Call `function` on suggested settings and record its outcomes, up to `runs` or a `budget`."""
        from nextrun.campaign.suggesting import suggest_runs
        from nextrun.runner import run_loop

        suggest = partial(suggest_runs, self._state)
        return run_loop(
            self._state, suggest, function, runs=runs, workers=workers, executor=executor, **options
        )

    def surrogates(self) -> Surrogates:
        """The runs as they are now, and the models of them."""
        return self._state.surrogates(self._view())

    def check(self, spec: Spec) -> None:
        """Raise the error, if any, that the stored runs would give under this edit of the file."""
        RunTable(spec, self._state.store.snapshot())

    def holds_unrecorded(self, path: PathLike) -> bool:
        """Whether replacing this file could lose something that the campaign does not have."""
        from nextrun.analysis.effects import EFFECT_COLUMNS
        from nextrun.analysis.verdicts import confirmation_columns
        from nextrun.handover import WINDOW_COLUMNS

        digests = (
            frames.SUMMARY_COLUMNS,
            frames.HISTORY_COLUMNS,
            WINDOW_COLUMNS,
            EFFECT_COLUMNS,
            confirmation_columns(self.spec),
        )
        return holds_unrecorded(self._view(), Path(path), set(self._sheet_ids().values()), digests)

    def copy_to(self, storage: PathLike) -> int:
        """Copy the runs and their history into an empty store. Returns the number of runs."""
        return self._state.store.copy_to(Location.parse(storage))

    def close(self) -> None:
        """Let go of the storage. `with Campaign(...) as campaign:` does it for you."""
        self._state.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Campaign({str(self.path) if self.path else '{...}'!r}, storage={self.storage!r})"

    def _view(self) -> RunTable:
        view = self._state.view()
        self._note(view.spec)
        return view

    def _note(self, spec: Spec) -> None:
        """Say once how the campaign's files were read."""
        for note in spec.notes:
            if note not in self._noted:
                logger.warning("%s", note)
        self._noted = spec.notes

    def _mark(self, numbers: Iterable[int], status: Status, seen: Seen, request_id: str | None) -> Receipt:
        view = self._view()
        rows = [{"run": n, "status": status} for n in dict.fromkeys(view.run(n).number for n in numbers)]
        return self.record(rows, correct=True, seen=seen, request_id=request_id)

    def _sheet_ids(self) -> dict[int, str]:
        """By revision. A copy of the campaign shares them only for the runs from before it was made."""
        tokens = self._state.store.read(Transaction.tokens, dict[int, str]())
        return {revision: f"nr-{token[:10]}" for revision, token in tokens.items()}


def _logged(table: Noted) -> Noted:
    for note in table.notes if isinstance(table, frames.Handout) else table.attrs.get("notes", ()):
        logger.warning("%s", note)
    return table


def _runs_of(campaigns: Mapping[str, Campaign] | None) -> dict[str, Runs]:
    return {label: campaign.surrogates().runs for label, campaign in (campaigns or {}).items()}
