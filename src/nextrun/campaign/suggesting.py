"""Plans a batch with no lock held, and stores it unless someone took the same settings meanwhile."""

from collections.abc import Callable
from functools import partial
from numbers import Integral

import numpy as np

from nextrun.campaign.frames import plain_settings
from nextrun.campaign.state import CampaignState
from nextrun.campaign.transactions import replayed
from nextrun.capacity import MAX_BATCH, check_capacity
from nextrun.editing import RunTable
from nextrun.errors import NextrunError
from nextrun.plan import Plan
from nextrun.planner import plan
from nextrun.recording import check_room
from nextrun.safety import safety_warnings
from nextrun.space.space import Fixed
from nextrun.storage import Event, Stamp, StoredRun, Transaction
from nextrun.surrogates import OddReading, Surrogates, findings
from nextrun.transfer.related import require_readable

Progress = Callable[[int, int], None]
# Told the numbers that the planned runs would get, inside the transaction. Returns how many to store.
Claim = Callable[[Transaction, RunTable, range], int]

NEAR = 0.01  # of each parameter's range


def suggest_runs(
    state: CampaignState,
    n: int,
    fixed: Fixed,
    progress: Progress | None,
    claim: Claim | None = None,
    request: str = "",
) -> tuple[list[StoredRun], Plan]:
    """The runs that are now pending, and the plan that they came from."""
    require_readable(state.spec)

    def planner(surrogates: Surrogates) -> Plan:
        planned = plan(surrogates, n, fixed, progress)
        used = planned.surrogates or surrogates
        # Safe mode has its own words for a drift.
        found = [
            each
            for each in findings(used, used.spec.modelled)
            if isinstance(each, OddReading) or not used.spec.bears_on_safety(each.outcome.name)
        ]
        if found:
            from nextrun.analysis.findings import finding_sentences  # slow to import

            planned.notes.extend(finding_sentences(used, found))
        return planned

    return _stored_plan(state, planner, claim, request)


def confirm_runs(
    state: CampaignState, n: int, run: int | None, fixed: Fixed, request: str
) -> tuple[list[StoredRun], Plan]:
    """Likewise for confirmation runs, which are stored with the record of what they are to confirm."""
    from nextrun.analysis.confirming import plan_confirmation

    if isinstance(n, bool) or not isinstance(n, Integral) or n < 1:
        raise NextrunError(f"The number of confirmation runs must be a whole number from 1 up, not {n!r}.")
    check_capacity(n, MAX_BATCH, "runs in one batch", "Ask for fewer.")
    row = None if run is None else state.view().run(run).number - 1
    return _stored_plan(state, partial(plan_confirmation, n=n, row=row, fixed=fixed), None, request)


def _stored_plan(
    state: CampaignState,
    planner: Callable[[Surrogates], Plan],
    claim: Claim | None,
    request: str,
) -> tuple[list[StoredRun], Plan]:
    patient = claim is None  # a closed loop does its own waiting
    replay, none = partial(replayed, request=request), list[tuple[StoredRun, Event]]()
    while True:
        view = state.view(patient)
        if request and (runs := [run for run, _ in state.store.read(replay, none)]):
            return runs, _plan_of(state.view(), runs)
        check_room(view, 0)  # a full campaign gets one last batch
        surrogates = state.surrogates(view)
        planned = planner(surrogates)
        if not len(planned):
            return [], planned
        store = partial(_store, state, surrogates, planned, claim, request)
        stored = state.store.write(store, patient)
        if stored is not None:
            return stored, planned


def _plan_of(view: RunTable, runs: list[StoredRun]) -> Plan:
    settings = plain_settings(view.spec, view.runs.settings, [run.number - 1 for run in runs])
    note = "This request had arrived before. These are the runs that it was given then."
    return Plan(
        settings={name: column.tolist() for name, column in settings.items()}, margins={}, notes=[note]
    )


def _store(
    state: CampaignState,
    surrogates: Surrogates,
    planned: Plan,
    claim: Claim | None,
    request: str,
    transaction: Transaction,
) -> list[StoredRun] | None:
    view = state.view_of(surrogates.spec, transaction.snapshot)
    if transaction.applied(request) or _overtaken(state, surrogates, view, planned):
        return None
    numbers = range(len(view.stored) + 1, len(view.stored) + 1 + len(planned))
    count = claim(transaction, view, numbers) if claim else len(planned)
    stamp, batch = Stamp(view.snapshot), int(view.runs.batch.max(initial=0)) + 1
    rows = [
        dict(zip(planned.settings, row, strict=True)) for row in zip(*planned.settings.values(), strict=True)
    ]
    record = planned.confirmation.model_dump() if planned.confirmation else None
    runs = [
        stamp.new_run("pending", view.data(row), {}, batch, None if i else record)
        for i, row in enumerate(rows[:count])
    ]
    if runs:
        transaction.save(runs, view.version, request)
    return runs


def _alarms(surrogates: Surrogates) -> int:
    """Grows with each unsafe run, and with each kind of warning, such as a drift."""
    return int(surrogates.unsafe.sum()) + len(safety_warnings(surrogates))


def _overtaken(state: CampaignState, before: Surrogates, view: RunTable, planned: Plan) -> bool:
    """Whether what was written during the planning makes the plan a repeat, or no longer allowed."""
    if view.runs is before.runs:
        return False
    now, known = state.surrogates(view), len(before.runs)
    if len(view.runs) < known or _alarms(now) > _alarms(before):
        return True
    added = now.points[known:]
    if len(added) and any(parameter.max_change is not None for parameter in view.spec.parameters):
        return True
    axes = now.space.axes
    reach = np.where(axes.categorical, 0.0, NEAR)
    theirs, ours = axes.to_unit(added), axes.to_unit(now.space.points(planned.settings))
    return any((np.abs(theirs - point) <= reach).all(axis=1).any() for point in ours)
