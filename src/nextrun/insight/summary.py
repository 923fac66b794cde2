"""A campaign at a glance: the same facts and advice for the terminal, the report and the app."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from nextrun.arrays import Floats
from nextrun.insight.best import measured_table, no_best_reason, settings_text
from nextrun.insight.checks import trust_sentences
from nextrun.insight.gain import Gain, estimate_gain
from nextrun.insight.progress import EXACT_OBJECTIVES, reference_point, volume
from nextrun.insight.standing import Standing
from nextrun.insight.wording import (
    amount,
    counted,
    listed,
    number,
    percent,
    runs_named,
    setting_text,
    with_unit,
)
from nextrun.planning import Belief
from nextrun.runs import Runs
from nextrun.space.space import Fixed
from nextrun.spec import Outcome

Comparisons = Mapping[str, Runs] | None

CHANCES = (0.5, 0.9, 0.99)
SETTINGS_SHOWN = 12


@dataclass(frozen=True, eq=False, repr=False)
class Summary:
    headline: str
    advice: list[str]
    best: pd.DataFrame
    ends: pd.DataFrame  # the rows of `best` that lead in an objective
    batches: pd.DataFrame
    counts: dict[str, int]
    hypervolume: float | None
    feasible_share: dict[float, float]  # of the allowed settings, by the least chance of being feasible
    gain: Gain
    facts: tuple[tuple[str, str], ...]

    def rows(self) -> list[tuple[str, str]]:
        """The facts, as a label and a value each."""
        return list(self.facts)

    def __repr__(self) -> str:
        width = max(len(label) for label, _ in self.facts)
        facts = [f"{label:<{width}}  {value}" for label, value in self.facts]
        return "\n".join([self.headline, "", *facts, "", *(f"- {sentence}" for sentence in self.advice)])


def summarize(belief: Belief, fixed: Fixed = None, comparisons: Comparisons = None) -> Summary:
    return summary_of(Standing(belief, fixed), compared(belief, fixed, comparisons))


def compared(belief: Belief, fixed: Fixed, comparisons: Comparisons) -> dict[str, Standing]:
    """Other campaigns' runs, judged by this campaign's goals and limits."""
    return {label: Standing(Belief(belief.spec, runs), fixed) for label, runs in (comparisons or {}).items()}


def summary_of(standing: Standing, others: Mapping[str, Standing]) -> Summary:
    gain = estimate_gain(standing)
    best = measured_table(standing)
    counts, shares = _counts(standing), _feasible_share(standing)
    several = len(standing.spec.objectives) > 1 and len(standing.best) > 0
    reference = reference_point([standing, *others.values()]) if several else None
    hypervolume = None if reference is None else volume(standing.costs[standing.best], reference)
    facts = [*_best_facts(standing), *_count_facts(standing, counts)]
    if reference is not None and hypervolume is not None:
        facts.append(("Hypervolume", _hypervolume_text(standing, hypervolume, reference)))
    if shares:
        parts = (f"{percent(share)} with probability {chance}" for chance, share in shares.items())
        facts.append(("Feasible share of the space", ", ".join(parts)))
    facts += [
        (label[:1].upper() + label[1:], _comparison(other, reference)) for label, other in others.items()
    ]
    advice = [
        *_safety_sentences(standing),
        *(typo.sentence for typo in standing.typos),
        gain.sentence if standing.runs.finished.any() else _first_step(standing),
        *trust_sentences(standing.checks),
    ]
    if standing.assumed and standing.informed:
        advice.append(f"Estimates are for {settings_text(standing.assumed)}, as in the latest run.")
    ends = best[best["run"].isin(standing.runs.number[standing.ends])]
    return Summary(
        _headline(standing),
        advice,
        best,
        ends,
        _batches(standing),
        counts,
        hypervolume,
        shares,
        gain,
        tuple(facts),
    )


def _headline(standing: Standing) -> str:
    best, objectives = standing.best, standing.spec.objectives
    if not len(best):
        return no_best_reason(standing)
    where = f" at {settings_text(standing.fixed)}" if standing.fixed else ""
    if not objectives:
        return f"All limits are met by {runs_named(standing.runs.number[best])}{where}."
    if len(standing.ends) == 1:
        run = standing.runs.number[best[0]]
        return f"The best so far{where} is run {run}, with {_results(standing, best[0])}."
    spans = [_span(standing, outcome) for outcome in objectives]
    detail = listed(spans) if len(spans) <= 3 else f"{len(spans)} objectives"
    return f"{counted(len(best), 'run')} give the best trade-offs{where}, across {detail}."


def _span(standing: Standing, outcome: Outcome) -> str:
    values = standing.values[outcome.name][standing.best]
    return f"{outcome.name} from {number(values.min())} to {amount(values.max(), outcome)}"


def _results(standing: Standing, row: int) -> str:
    outcomes = standing.spec.objectives or standing.spec.limits
    return listed(f"{o.name} {amount(standing.values[o.name][row], o)}" for o in outcomes)


def _settings(standing: Standing, row: int) -> str:
    parameters = standing.spec.parameters
    texts = [
        f"{p.name} {with_unit(setting_text(standing.runs.settings[p.name][row]), p)}" for p in parameters
    ]
    return listed(texts, SETTINGS_SHOWN)


def _best_facts(standing: Standing) -> list[tuple[str, str]]:
    best, numbers = standing.best, standing.runs.number
    if len(standing.ends) == 1:
        row = standing.ends[0]
        return [
            ("Best run", f"run {numbers[row]}: {_results(standing, row)}"),
            ("Its settings", _settings(standing, row)),
        ]
    if not len(best):
        return []
    ends = zip(standing.spec.objectives, best[standing.costs[best].argmin(axis=0)], strict=True)
    return [
        *((f"Best {o.name}", f"run {numbers[row]}: {_end_text(standing, o, row)}") for o, row in ends),
        ("Runs on the front", f"{len(best):,}"),
    ]


def _end_text(standing: Standing, outcome: Outcome, row: int) -> str:
    if len(standing.spec.objectives) <= 3:
        return _results(standing, row)
    return amount(standing.values[outcome.name][row], outcome)


def _counts(standing: Standing) -> dict[str, int]:
    runs = standing.runs
    masks = {
        "done": runs.done,
        "feasible": standing.feasible,
        "failed": runs.failed,
        "unsafe": standing.belief.unsafe,
        "pending": runs.pending,
        "cancelled": runs.status == "cancelled",
    }
    return {name: int(mask.sum()) for name, mask in masks.items()}


def _count_facts(standing: Standing, counts: dict[str, int]) -> list[tuple[str, str]]:
    statuses = [name for name in ("done", "failed", "pending", "cancelled") if counts[name] or name == "done"]
    facts = [("Runs", ", ".join(f"{counts[name]:,} {name}" for name in statuses))]
    finished = counts["done"] + counts["failed"]
    if finished and (standing.spec.limits or counts["feasible"] < finished):
        facts.append(("Feasible runs", f"{counts['feasible']:,} of {finished:,}"))
    if finished and standing.spec.safety_limits:
        facts.append(("Unsafe runs", f"{counts['unsafe']:,} of {finished:,}"))
    return facts


def _feasible_share(standing: Standing) -> dict[float, float]:
    if not (standing.runs.failed.any() or standing.spec.limits):
        return {}
    if (standing.spec.limits and not standing.informed) or not len(standing.sample):
        return {}
    chance = standing.belief.feasibility(standing.sample)
    return {least: float(np.mean(chance >= least)) for least in CHANCES}


def _hypervolume_text(standing: Standing, hypervolume: float, reference: Floats) -> str:
    objectives = standing.spec.objectives
    about = "about " if len(objectives) > EXACT_OBJECTIVES else ""
    corner = listed(map(_cost_text, objectives, reference), 4)
    return f"{about}{number(hypervolume)}, measured from {corner}"


def _cost_text(objective: Outcome, cost: float) -> str:
    text = f"{objective.name} {amount(-cost if objective.goal == 'max' else cost, objective)}"
    return text if isinstance(objective.goal, str) else f"{text} off target"


def _comparison(other: Standing, reference: Floats | None) -> str:
    finished = int(other.runs.finished.sum())
    if not len(other.best):
        text = "no feasible run"
    elif reference is None:
        text = _results(other, other.best[0])
    else:
        text = f"hypervolume {number(volume(other.costs[other.best], reference))}"
    unsafe = f", {other.belief.unsafe.sum():,} of them unsafe" if other.spec.safety_limits else ""
    return f"{text} in {counted(finished, 'run')}{unsafe}"


def _safety_sentences(standing: Standing) -> list[str]:
    unsafe = standing.runs.number[standing.belief.unsafe]
    if not len(unsafe):
        return []
    return [f"Unsafe: {runs_named(unsafe)} broke a safety limit, or failed with no safety reading."]


def _first_step(standing: Standing) -> str:
    if pending := int(standing.runs.pending.sum()):
        return f"Do the {counted(pending, 'pending run')} and record the results."
    if standing.spec.safety_limits:
        return "Record at least one run that is known to be safe, then ask for suggestions."
    return "Record any earlier data that you have, then ask for suggestions."


def _batches(standing: Standing) -> pd.DataFrame:
    """For each batch, its finished and feasible runs, and the best feasible value of each objective."""
    runs, objectives = standing.runs, standing.spec.objectives
    rows = np.flatnonzero(runs.finished & standing.in_view)
    batches, group = np.unique(runs.batch[rows], return_inverse=True)
    feasible = standing.feasible[rows]
    columns: dict[str, Any] = {
        "batch": batches,
        "finished runs": np.bincount(group),
        "feasible runs": np.bincount(group[feasible], minlength=len(batches)),
    }
    values = {o.name: np.where(feasible, standing.belief.values(o.name)[rows], np.nan) for o in objectives}
    for name, costs in zip(values, standing.belief.costs(values).T if values else (), strict=True):
        order = np.lexsort((costs, group))  # NaN sorts last
        columns[f"best {name}"] = values[name][order[np.searchsorted(group[order], np.arange(len(batches)))]]
    return pd.DataFrame(columns)
