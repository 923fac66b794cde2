"""Which runs count, and which of them are best. Everything else in this package starts from here."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from nextrun.analysis.cross_validation import Check, check_model, without_replicates
from nextrun.analysis.estimates import as_of_today, clearly_apart, without_luck
from nextrun.analysis.head_start import HeadStartSummary, answering, with_final
from nextrun.arrays import Bools, Floats, Ints
from nextrun.pareto import pareto_mask
from nextrun.readings import Readings
from nextrun.records import margin, stated_limits
from nextrun.safety import no_longer_safe
from nextrun.space.region import Region
from nextrun.space.space import Fixed
from nextrun.spec import Outcome
from nextrun.surrogates import Finding, Surrogates, findings

# How far from a fixed value a run may lie, as a share of the parameter's range.
SAME = 0.01  # where some run hit the value: labs record 54.8 for 55
NEAR = (0.1, 0.25)  # where none did: the first of these that holds a run

SAMPLE_SIZE = 2048


def thinned(rows: Ints, most: int) -> Ints:
    """Evenly spaced rows, the first and last among them."""
    return rows if len(rows) <= most else rows[np.linspace(0, len(rows) - 1, most).round().astype(int)]


class Ranking:
    """The runs at the fixed settings, ranked. Replicates stand as one, under their first done run.

    Arrays have an entry for each run, and a *row* is an index into them.
    """

    def __init__(self, surrogates: Surrogates, fixed: Fixed = None) -> None:
        self.whole, self.spec = surrogates, surrogates.spec
        self.fixed_features = surrogates.space.fixed_features(fixed)
        self.fixed = with_final(self.spec, fixed)
        self.surrogates = answering(surrogates, self.fixed)
        self.runs = self.surrogates.runs  # unlike in `whole`, those at other levels may count as cancelled
        self.head_starts = HeadStartSummary(surrogates, self.surrogates)

    @cached_property
    def distance(self) -> Floats:
        """From the fixed settings, in the parameter that is furthest off; a list must match exactly."""
        pinned = ~np.isnan(self.fixed_features)
        if not pinned.any():
            return np.zeros(len(self.runs))
        axes = self.surrogates.space.axes
        aim = axes.to_unit(np.where(pinned, self.fixed_features, axes.low))
        gaps = np.abs(axes.to_unit(self.surrogates.points) - aim)
        gaps[~self.surrogates.space.conditions.applies(self.surrogates.points)] = np.inf
        has_list = np.array([parameter.values is not None for parameter in self.spec.parameters])
        furthest: Floats = np.where(has_list & (gaps > 0), np.inf, gaps)[:, pinned].max(axis=1)
        return furthest

    @cached_property
    def reach(self) -> float:
        nearest = self.distance[self.runs.done].min(initial=np.inf)
        return SAME if nearest < 1e-9 else next((share for share in NEAR if nearest <= share), NEAR[-1])

    @cached_property
    def in_view(self) -> Bools:
        return self.distance <= self.reach

    @cached_property
    def leader(self) -> Ints:
        """For a done run in view, the row of the first one with the same settings; else its own row.

        A run with a reading that is set aside stands for the others only if they all have one.
        """
        leader, rows = np.arange(len(self.runs)), np.flatnonzero(self.runs.done & self.in_view)
        aside = [self.surrogates.set_aside(outcome.name) for outcome in self.spec.modelled]
        rows = rows[np.argsort(np.isin(rows, np.concatenate([rows[:0], *aside])), kind="stable")]
        keys = self.surrogates.space.keys(self.surrogates.points[rows])
        _, first, group = np.unique(keys, return_index=True, return_inverse=True)
        leader[rows] = rows[first][group]
        return leader

    @cached_property
    def replicates(self) -> Ints:
        """How many runs each one stands for."""
        return np.bincount(self.leader, minlength=len(self.runs))

    @cached_property
    def leads(self) -> Bools:
        """One run for each distinct setting that is done and in view."""
        leads: Bools = self.runs.done & self.in_view & (self.leader == np.arange(len(self.runs)))
        return leads

    @cached_property
    def readings(self) -> dict[str, Readings]:
        """By outcome, pooled over the runs at one setting. Those that are set aside are left out."""
        table = {outcome.name: self.surrogates.readings(outcome.name) for outcome in self.spec.operands}
        for outcome in (*self.spec.outcomes, *self.spec.modelled):
            table[outcome.name] = table[outcome.name].without(self.surrogates.set_aside(outcome.name))
        return {name: readings.pooled(self.leader) for name, readings in table.items()}

    @cached_property
    def values(self) -> dict[str, Floats]:
        """The numbers of those readings."""
        return {name: readings.value for name, readings in self.readings.items()}

    def _averaged(self, columns: dict[str, Floats]) -> dict[str, Floats]:
        return {name: Readings.of(values).pooled(self.leader).value for name, values in columns.items()}

    @cached_property
    def costs(self) -> Floats:
        return self.surrogates.proven_costs(self.readings)

    @cached_property
    def complete(self) -> Bools:
        """Whether every objective and limited outcome was measured."""
        needed = [self.readings[o.name].ends[:, 0] for o in self.spec.objectives + self.spec.limits]
        return np.asarray(~np.isnan(needed).any(axis=0))

    @cached_property
    def unproven(self) -> Bools:
        """Whether a bound leaves open how good a run is, or whether it meets a limit."""
        unknown = np.isnan(self.costs).any(axis=1)
        for outcome in self.spec.limits:
            unknown |= np.isnan(self.readings[outcome.name].margin(*stated_limits(outcome)))
        return np.asarray(unknown & self.complete)

    @cached_property
    def within_limits(self) -> Bools:
        """Judged on the mean, but one unsafe reading rules a setting out."""
        within, surrogates = np.ones(len(self.runs), dtype=bool), self.surrogates
        if surrogates.unsafe.any():
            keys = surrogates.space.keys(surrogates.points)
            within = ~np.isin(keys, keys[surrogates.unsafe])
        for outcome in self.spec.limits:
            within &= self.readings[outcome.name].margin(*stated_limits(outcome)) >= 0
        return within

    @cached_property
    def ranked(self) -> Bools:
        ranked: Bools = self.leads & self.complete & ~self.unproven & self.within_limits
        ranked &= self.surrogates.obeys_rules
        return ranked

    @cached_property
    def unsafe_now(self) -> Bools:
        """Ranked runs whose settings may break a safety limit today, at the context that is held.

        A category that is not given leaves each run its own.
        """
        space, rows, unsafe = self.surrogates.space, np.flatnonzero(self.ranked), np.zeros_like(self.ranked)
        if self.spec.safety_limits and len(rows):
            fixed_features = np.where(
                space.axes.categorical, self.fixed_features, space.fixed_features(self.held)
            )
            unsafe[rows] = no_longer_safe(self.surrogates, rows, fixed_features)
        return unsafe

    @cached_property
    def missed_now(self) -> Bools:
        """Ranked runs that would miss a limit today, after an established shift or drift."""
        missed = np.zeros_like(self.ranked)
        for outcome in (outcome for outcome in self.spec.limits if not outcome.safety):
            if (model := self.surrogates.model(outcome.name)) and model.corrected:
                today = self._averaged({outcome.name: as_of_today(self.surrogates, outcome)})
                missed |= margin(outcome, today[outcome.name]) < 0
        return np.asarray(missed & self.ranked & ~self.unsafe_now)

    @cached_property
    def eligible(self) -> Bools:
        """The ranked runs that may be named the best today."""
        return np.asarray(self.ranked & ~self.unsafe_now & ~self.missed_now)

    @cached_property
    def best(self) -> Ints:
        """The rows of the best run and its ties, or of the front in order of the first objective."""
        return self.best_among(np.flatnonzero(self.eligible))

    def best_among(self, rows: Ints) -> Ints:
        if not self.spec.objectives:
            return rows if self.spec.limits else rows[:0]
        if len(rows) and (estimates := self.estimates) is not None:
            costs = self._held_to_bounds(self.surrogates.costs(estimates))[rows, 0]
            rows = rows[np.argsort(costs, kind="stable")]
            top = rows[self._todays_costs[rows, 0].argmin()]
            if not clearly_apart(self.surrogates, self.spec.objectives[0], estimates, [rows[0], top]):
                rows = np.append(top, rows[rows != top])
            read, sides = self._todays_costs[rows, 0], self.readings[self.spec.objectives[0].name].side[rows]
            return np.compress((read == read[0]) & (sides == sides[0]), rows)
        rows = rows[pareto_mask(self._todays_costs[rows])]
        return rows[np.argsort(self.costs[rows, 0], kind="stable")]

    @cached_property
    def estimates(self) -> dict[str, Floats] | None:
        """Of a lone objective's true values, where its model can tell luck from merit."""
        objective, *others = self.spec.objectives
        values = None if others else without_luck(self.surrogates, objective)
        return None if values is None else self._averaged({objective.name: values})

    @cached_property
    def _todays_costs(self) -> Floats:
        today = {
            objective.name: as_of_today(self.surrogates, objective) for objective in self.spec.objectives
        }
        return self._held_to_bounds(self.surrogates.costs(self._averaged(today)))

    def _held_to_bounds(self, costs: Floats) -> Floats:
        """A model may think more of a bound than it proves, but only what it proves counts."""
        bounded = np.column_stack([self.readings[o.name].side != 0 for o in self.spec.objectives])
        return np.where(bounded, np.maximum(costs, self.costs), costs)

    @cached_property
    def ends(self) -> Ints:
        """The row that is best in each objective, each named once."""
        if not (len(self.best) and self.spec.objectives):
            return self.best[:1]
        ends: Ints = pd.unique(self.best[self.costs[self.best].argmin(axis=0)])
        return ends

    @cached_property
    def feasible(self) -> Bools:
        """Each run by its own readings: done, and within every limit and rule."""
        feasible: Bools = self.runs.done & self.surrogates.within_limits & self.surrogates.obeys_rules
        return feasible

    @cached_property
    def modelled(self) -> tuple[Outcome, ...]:
        """The outcomes that steer the search and have a model."""
        return tuple(outcome for outcome in self.spec.steering if self.surrogates.model(outcome.name))

    @property
    def unmeasured(self) -> tuple[Outcome, ...]:
        """Those that have no reading."""
        return self.surrogates.unmeasured

    @cached_property
    def informed(self) -> bool:
        """Whether every outcome that steers the search can be predicted."""
        return bool(self.runs.finished.any()) and not self.surrogates.unmeasured

    @cached_property
    def findings(self) -> list[Finding]:
        """In every measured outcome, with a goal or limit or without."""
        return findings(self.surrogates, self.spec.measured)

    @cached_property
    def run_checks(self) -> list[Check]:
        return [check_model(self.surrogates, outcome) for outcome in self.modelled]

    @cached_property
    def checks(self) -> list[Check]:
        """How well each model does at a new setting."""
        return [without_replicates(self.surrogates, check) for check in self.run_checks]

    @cached_property
    def assumed(self) -> dict[str, Any]:
        """The latest run's value of each context that was not given: a model needs one."""
        latest = self.whole.timeline.order[-1:]
        assumed = {}
        for parameter in self.spec.parameters:
            if parameter.context and parameter.name not in self.fixed:
                value = [*self.runs.settings[parameter.name][latest].tolist(), None][0]
                usable = value in parameter.values if parameter.values else value is not None
                assumed[parameter.name] = value if usable else (parameter.values or parameter.bounds)[0]
        return assumed

    @cached_property
    def held(self) -> dict[str, Any]:
        """The settings at which the models are asked."""
        return self.assumed | self.fixed

    @cached_property
    def at_held(self) -> "Ranking":
        """The runs at those settings."""
        return Ranking(self.whole, self.held) if self.assumed else self

    @cached_property
    def region(self) -> Region:
        """The settings that the rules allow there."""
        return Region.whole(self.surrogates.space, self.surrogates.space.fixed_features(self.held))

    def moved_to_held(self, points: Floats) -> Floats:
        fixed_features = self.surrogates.space.fixed_features(self.held)
        conditions = self.surrogates.space.conditions
        filled = conditions.filled_from(points, self.sample) if conditions else points
        return conditions.canonical(np.where(np.isnan(fixed_features), filled, fixed_features))

    @cached_property
    def sample(self) -> Floats:
        """Settings spread over the region, the same ones each time. It can be empty."""
        return self.region.sample(SAMPLE_SIZE, np.random.default_rng(0))
