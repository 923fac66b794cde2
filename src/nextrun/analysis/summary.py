"""A campaign at a glance: the same facts and advice for the terminal, the report and the app."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from nextrun.analysis import facts
from nextrun.analysis.advice import advice, next_step
from nextrun.analysis.best import measured_table
from nextrun.analysis.best_so_far import reference_point, volume
from nextrun.analysis.findings import finding_table
from nextrun.analysis.operating import operating_point
from nextrun.analysis.ranking import Ranking
from nextrun.analysis.stopping import Gain, estimate_gain
from nextrun.analysis.understanding import understanding
from nextrun.planner import safe_set
from nextrun.runs import Runs
from nextrun.space.space import Fixed
from nextrun.surrogates import Surrogates, with_words

Comparisons = Mapping[str, Runs] | None

CHANCES = (0.5, 0.9, 0.99)


@dataclass(frozen=True, eq=False, repr=False)
class Summary:
    headline: str
    next_step: str
    advice: list[str]
    best: pd.DataFrame
    ends: pd.DataFrame  # the rows of `best` that lead in an objective
    batches: pd.DataFrame
    counts: dict[str, int]
    hypervolume: float | None
    feasible_share: dict[float, float]  # of the allowed settings, by the least chance of being feasible
    gain: Gain
    facts: tuple[tuple[str, str], ...]
    findings: pd.DataFrame  # a row for each thing that is said about the readings
    head_starts: pd.DataFrame  # a row for each outcome and head start
    constants: pd.DataFrame  # of `expect`, with 90% intervals
    spent: float | None  # where runs have a cost

    def rows(self) -> list[tuple[str, str]]:
        """The facts, as a label and a value each."""
        return list(self.facts)

    @property
    def other_advice(self) -> list[str]:
        return [sentence for sentence in self.advice if sentence != self.next_step]

    def __repr__(self) -> str:
        width = max(len(label) for label, _ in self.facts)
        lines = [f"{label:<{width}}  {value}" for label, value in self.facts]
        rest = [f"- {sentence}" for sentence in self.other_advice]
        return "\n".join([self.headline, self.next_step, "", *lines, "", *rest]).rstrip()


def summarize(surrogates: Surrogates, fixed: Fixed = None, comparisons: Comparisons = None) -> Summary:
    return summary_of(Ranking(surrogates, fixed), compared(surrogates, fixed, comparisons))


def compared(surrogates: Surrogates, fixed: Fixed, comparisons: Comparisons) -> dict[str, Ranking]:
    """Other campaigns' runs, judged by this campaign's goals and limits."""
    return {
        label: Ranking(Surrogates(surrogates.spec, runs), fixed)
        for label, runs in (comparisons or {}).items()
    }


def summary_of(ranking: Ranking, others: Mapping[str, Ranking]) -> Summary:
    gain = estimate_gain(ranking)
    best = measured_table(ranking)
    counts, shares = _counts(ranking), _feasible_share(ranking)
    several = len(ranking.spec.objectives) > 1 and len(ranking.best) > 0
    reference = reference_point([ranking, *others.values()]) if several else None
    hypervolume = None if reference is None else volume(ranking.costs[ranking.best], reference)
    learnt = understanding(ranking) if ranking.spec.aim == "learn" else None
    rows = [
        *(learnt.facts() if learnt else ()),
        *(facts.best_facts(ranking) if ranking.spec.objectives or ranking.spec.aim == "best" else ()),
        *operating_point(ranking).facts(),
        *facts.count_facts(ranking, counts),
        *facts.size_facts(ranking, hypervolume, reference, shares),
        *ranking.head_starts.facts(),
        *facts.comparison_facts(others, reference),
    ]
    return Summary(
        headline=(learnt or operating_point(ranking)).headline() or facts.headline(ranking),
        next_step=next_step(ranking, gain),
        advice=advice(ranking, gain),
        best=best,
        ends=best[best["run"].isin(ranking.runs.number[ranking.ends])],
        batches=_batches(ranking),
        counts=counts,
        hypervolume=hypervolume,
        feasible_share=shares,
        gain=gain,
        facts=tuple(rows),
        findings=finding_table(ranking.surrogates, ranking.findings),
        head_starts=ranking.head_starts.diagnostic_table(),
        constants=ranking.head_starts.constant_table(),
        spent=ranking.head_starts.spent,
    )


def _counts(ranking: Ranking) -> dict[str, int]:
    whole, runs = ranking.whole, ranking.whole.runs
    masks = {
        "done": runs.done,
        "feasible": runs.done & whole.within_limits & whole.obeys_rules,
        "failed": runs.failed,
        "unsafe": whole.unsafe,
        "pending": runs.pending,
        "cancelled": runs.status == "cancelled",
    }
    return {name: int(mask.sum()) for name, mask in masks.items()}


def _feasible_share(ranking: Ranking) -> dict[float, float]:
    if not (ranking.runs.failed.any() or ranking.spec.limits):
        return {}
    if (ranking.spec.limits and not ranking.informed) or not len(ranking.sample):
        return {}
    # A hazard can rise faster than its model expects, so only what safe mode allows is counted.
    chance = ranking.surrogates.feasibility(ranking.sample) * safe_set(ranking.surrogates, ranking.sample)
    return {least: float(np.mean(chance >= least)) for least in CHANCES}


def _batches(ranking: Ranking) -> pd.DataFrame:
    """For each batch, its finished and feasible runs, and each objective's best, ranked as in `best`."""
    runs, objectives = ranking.runs, ranking.spec.objectives
    rows = np.flatnonzero(runs.finished & ranking.in_view)
    batches, group = np.unique(runs.batch[rows], return_inverse=True)
    feasible = ranking.feasible[rows]
    columns: dict[str, Any] = {
        "batch": batches,
        "finished runs": np.bincount(group),
        "feasible runs": np.bincount(group[feasible], minlength=len(batches)),
    }
    counts = ranking.ranked[ranking.leader[rows]]
    values = {o.name: np.where(counts, ranking.values[o.name][rows], np.nan) for o in objectives}
    for name, costs in zip(values, ranking.surrogates.costs(values).T if values else (), strict=True):
        order = np.lexsort((costs, group))  # NaN sorts last
        columns[f"best {name}"] = values[name][order[np.searchsorted(group[order], np.arange(len(batches)))]]
    return pd.DataFrame(with_words(ranking.spec, columns))
