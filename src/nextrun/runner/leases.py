"""The pending runs that closed-loop drivers hold, so that a dead driver's runs can be taken up by another."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from nextrun.editing import RunTable
from nextrun.recording import complete_run
from nextrun.runner.attempt import Settings
from nextrun.runner.budget import affordable, allowance
from nextrun.runner.protocols import State, Suggest
from nextrun.sheets import Results
from nextrun.space.space import Fixed
from nextrun.storage import Lease, Transaction


@dataclass(frozen=True)
class LeasedRun:
    number: int
    owner: str
    expired: bool
    attempts: int
    settings: Settings


class Leases:
    """One driver's verbs. None waits for a server that is down: each raises StorageUnavailable at once.

    `total` is the number of finished runs to reach. No verb leases more runs than that leaves room for,
    or than the budget pays for.
    """

    def __init__(
        self, state: State, suggest: Suggest, owner: str, seconds: float, budget: float | None
    ) -> None:
        self._budget = budget
        self._state = state
        self._suggest = suggest
        self._owner = owner
        self._seconds = seconds

    def survey(self) -> tuple[int, list[LeasedRun]]:
        """How many runs are finished, and every pending run that has an owner."""

        def look(transaction: Transaction) -> tuple[int, list[LeasedRun]]:
            view = self._state.last_good_view(transaction.snapshot)
            return int(view.runs.finished.sum()), _held(view, transaction.leases.current())

        return self._state.store.read(look, (0, list[LeasedRun]()), patient=False)

    def suggest(
        self, n: int, total: int, fixed: Fixed, progress: Callable[[int, int], None]
    ) -> tuple[list[LeasedRun], list[str]]:
        """New runs, held by this owner, and the planner's notes."""

        def claim(transaction: Transaction, view: RunTable, numbers: range) -> int:
            leases = transaction.leases.current()
            paid = allowance(self._budget, view.spec, view.runs, _live(leases), len(numbers), fixed)
            # Another driver may have spent so much meanwhile that only a final run is in order.
            kept = numbers[: min(_room(view, leases, total), paid.count if paid.fixed == fixed else 0)]
            transaction.leases.add(kept, self._owner, self._seconds)
            return len(kept)

        runs, planned = self._suggest(n, fixed, progress, claim)
        held = [
            LeasedRun(
                run.number,
                self._owner,
                False,
                0,
                {name: column[i] for name, column in planned.settings.items()},
            )
            for i, run in enumerate(runs)
        ]
        return held, planned.notes

    def take_over(self, numbers: Collection[int], total: int) -> list[LeasedRun]:
        """Those of these runs that are still pending with an expired lease."""

        def take(transaction: Transaction) -> list[LeasedRun]:
            view, leases = self._state.last_good_view(transaction.snapshot), transaction.leases.current()
            free = [lease for lease in leases if lease.expired and lease.run in numbers]
            taken: list[Lease] = []
            for lease in free[: _room(view, leases, total)]:
                if affordable(self._budget, view.spec, view.runs, [*_live([*leases, *taken]), lease.run]):
                    taken.append(lease._replace(owner=self._owner, expired=False))
            transaction.leases.assign([lease.run for lease in taken], self._owner, self._seconds)
            return _held(view, taken)

        return self._state.store.write(take, patient=False)

    def renew(self) -> None:
        self._lease_for(self._owner, self._seconds)

    def release(self, owner: str) -> None:
        """Let that owner's leases expire now."""
        self._lease_for(owner, -self._seconds)

    def count_attempt(self, number: int) -> None:
        self._state.store.write(lambda transaction: transaction.leases.count_attempt(number), patient=False)

    def finish(self, results: Results) -> bool:
        """Record one numbered row, if its run is still pending."""

        def complete(transaction: Transaction) -> bool:
            view = self._state.last_good_view(transaction.snapshot)
            if runs := complete_run(view, results):
                transaction.save(runs, view.version_with(results.units))
                # Should it ever go back to pending, it is then free for any driver.
                transaction.leases.assign([run.number for run in runs], "", -self._seconds)
            return bool(runs)

        return self._state.store.write(complete, patient=False)

    def _lease_for(self, owner: str, seconds: float) -> None:
        def assign(transaction: Transaction) -> None:
            numbers = {lease.run for lease in transaction.leases.current() if lease.owner == owner}
            transaction.leases.assign(numbers, owner, seconds)

        self._state.store.write(assign, patient=False)


def _live(leases: Sequence[Lease]) -> list[int]:
    return [lease.run for lease in leases if not lease.expired]


def _room(view: RunTable, leases: Sequence[Lease], total: int) -> int:
    return max(0, total - int(view.runs.finished.sum()) - len(_live(leases)))


def _held(view: RunTable, leases: Sequence[Lease]) -> list[LeasedRun]:
    return [LeasedRun(*lease, _settings(view, lease.run)) for lease in leases]


def _settings(view: RunTable, number: int) -> Settings:
    settings = {}
    for parameter in view.spec.parameters:
        value = view.runs.settings[parameter.name].item(number - 1)
        whole = parameter.integer and value % 1 == 0
        settings[parameter.name] = int(value) if whole else value if value == value else None
    return settings
