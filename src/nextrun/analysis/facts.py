"""The headline and the facts of a summary, in words."""

from collections.abc import Mapping

from nextrun.analysis.best import no_best_reason, value_text, where_text
from nextrun.analysis.best_so_far import EXACT_OBJECTIVES, volume
from nextrun.analysis.ranking import Ranking
from nextrun.analysis.waiting import lacking_points
from nextrun.arrays import Floats
from nextrun.spec import CurveScore, Outcome
from nextrun.wording import (
    amount,
    counted,
    listed,
    number,
    percent,
    runs_named,
    setting_text,
    with_unit,
)

Facts = list[tuple[str, str]]

SETTINGS_SHOWN = 20


def headline(ranking: Ranking) -> str:
    best, objectives = ranking.best, ranking.spec.objectives
    if not len(best):
        return no_best_reason(ranking)
    where = where_text(ranking)
    if not objectives:
        return f"All limits are met by {runs_named(ranking.runs.number[best])}{where}."
    if len(ranking.ends) == 1:
        run = ranking.runs.number[best[0]]
        return f"The best so far{where} is run {run}, with {_results(ranking, best[0])}."
    spans = [_span(ranking, outcome) for outcome in objectives]
    detail = listed(spans) if len(spans) <= 3 else f"{len(spans)} objectives"
    return f"{counted(len(best), 'run')} give the best trade-offs{where}, across {detail}."


def _span(ranking: Ranking, outcome: Outcome) -> str:
    values = ranking.values[outcome.name][ranking.best]
    if outcome.worded:
        return f"{outcome.name} from {outcome.word(values.min())} to {outcome.word(values.max())}"
    return f"{outcome.name} from {number(values.min())} to {amount(values.max(), outcome)}"


def _results(ranking: Ranking, row: int) -> str:
    outcomes = ranking.spec.objectives or ranking.spec.limits
    text = listed(_result(ranking, outcome, row) for outcome in outcomes)
    return text if ranking.replicates[row] == 1 else f"{text} (the mean of {ranking.replicates[row]:,} runs)"


def _result(ranking: Ranking, outcome: Outcome, row: int) -> str:
    name, readings = outcome.name, ranking.readings[outcome.name]
    if isinstance(outcome, CurveScore) and outcome.goal:
        distance, lacking = amount(readings.value[row], outcome, 3), lacking_points(ranking, outcome, row)
        without = f", leaving out {listed(lacking)}" if lacking else ""
        return f"{name} at a distance of {distance} from the wanted curve{without}"
    return f"{name} = {value_text(readings.value[row], outcome, readings.side[row])}"


def _settings(ranking: Ranking, row: int) -> str:
    applies = ranking.surrogates.space.conditions.applies(ranking.surrogates.points[[row]])[0]
    parameters = [p for p, has in zip(ranking.spec.parameters, applies, strict=True) if has]
    texts = [
        f"{p.name} = {with_unit(setting_text(ranking.runs.settings[p.name][row]), p)}" for p in parameters
    ]
    return listed(texts, SETTINGS_SHOWN)


def best_facts(ranking: Ranking) -> Facts:
    best, numbers = ranking.best, ranking.runs.number
    if len(ranking.ends) == 1:
        row = ranking.ends[0]
        return [
            ("Best run", f"run {numbers[row]}: {_results(ranking, row)}"),
            ("Its settings", _settings(ranking, row)),
            *([("As good", runs_named(numbers[best[best != row]]))] if len(best) > 1 else []),
        ]
    if not len(best):
        return []
    ends = zip(ranking.spec.objectives, best[ranking.costs[best].argmin(axis=0)], strict=True)
    return [
        *((f"Best {o.name}", f"run {numbers[row]}: {_end_text(ranking, o, row)}") for o, row in ends),
        ("Runs on the front", f"{len(best):,}"),
    ]


def _end_text(ranking: Ranking, outcome: Outcome, row: int) -> str:
    if len(ranking.spec.objectives) <= 3:
        return _results(ranking, row)
    return value_text(ranking.values[outcome.name][row], outcome, ranking.readings[outcome.name].side[row])


def count_facts(ranking: Ranking, counts: dict[str, int]) -> Facts:
    statuses = [name for name in ("done", "failed", "pending", "cancelled") if counts[name] or name == "done"]
    facts = [("Runs", ", ".join(f"{counts[name]:,} {name}" for name in statuses))]
    finished = counts["done"] + counts["failed"]
    if finished and (ranking.spec.limits or counts["feasible"] < finished):
        text = f"{counts['feasible']:,} of {finished:,}"
        if (shown := ranking.runs.finished & ranking.in_view).sum() < finished:
            here = f"{ranking.feasible[shown].sum():,} of {shown.sum():,}{where_text(ranking)}"
            text = f"{here}, and {text} in all"
        facts.append(("Feasible runs", text))
    if finished and ranking.spec.safety_limits:
        facts.append(("Unsafe runs", f"{counts['unsafe']:,} of {finished:,}"))
    return facts


def size_facts(
    ranking: Ranking, hypervolume: float | None, reference: Floats | None, shares: dict[float, float]
) -> Facts:
    """Of the front, and of the feasible part of the space."""
    facts, objectives = [], ranking.spec.objectives
    if hypervolume is not None and reference is not None:
        about = "about " if len(objectives) > EXACT_OBJECTIVES else ""
        corner = listed(map(_cost_text, objectives, reference), 4)
        facts.append(("Hypervolume", f"{about}{number(hypervolume)}, measured from {corner}"))
    if shares:
        likely, sure = (percent(max(shares[chance], 0.001)) for chance in (0.5, 0.99))  # it is only a sample
        text = f"{likely} of the allowed settings are likely to be feasible"
        if ranking.spec.safety_limits:
            text = f"{likely} of the allowed settings are known to be safe so far, and likely to be feasible"
        elif shares[0.5]:
            text += f", and {sure} nearly sure to be"
        facts.append(("Feasible space", text))
    return facts


def comparison_facts(others: Mapping[str, Ranking], reference: Floats | None) -> Facts:
    return [(label[:1].upper() + label[1:], _comparison(other, reference)) for label, other in others.items()]


def _cost_text(objective: Outcome, cost: float) -> str:
    text = f"{objective.name} = {amount(-cost if objective.goal == 'max' else cost, objective)}"
    return text if isinstance(objective.goal, str) else f"{text} off target"


def _comparison(other: Ranking, reference: Floats | None) -> str:
    finished = int(other.runs.finished.sum())
    if not len(other.best):
        text = "no feasible run"
    elif reference is None:
        text = _results(other, other.best[0])
    else:
        text = f"hypervolume {number(volume(other.costs[other.best], reference))}"
    unsafe = f", {other.surrogates.unsafe.sum():,} of them unsafe" if other.spec.safety_limits else ""
    return f"{text} in {counted(finished, 'run')}{unsafe}"
