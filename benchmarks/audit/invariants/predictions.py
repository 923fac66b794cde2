"""Predictions agree with each other, and with what is possible."""

import math
import re
from collections.abc import Iterator
from typing import Any

from benchmarks.audit.invariants.table import Breaks, of_answers, of_play
from benchmarks.audit.player import Answers, Play
from benchmarks.audit.readings import Interval, image, latest, mean, reading, same, singles
from benchmarks.audit.truth import Case

SAMPLING_ERROR = 0.05  # of a chance, or of a standard deviation: either may be worked out from samples
NUMBER = r"[-−]?\d[\d,]*(?:\.\d+)?(?:e[-+]?\d+)?"


def _predictions(answers: Answers) -> Iterator[dict[str, Any]]:
    yield from (*answers.probes, *answers.best, *answers.model_best, *answers.again.get("window", ()))


def _estimate(row: dict[str, Any], outcome: str) -> tuple[float, float] | None:
    """The prediction and its standard deviation. None where it is not known yet."""
    value, sd = row.get(f"{outcome}_predicted"), row.get(f"{outcome}_sd")
    return None if value is None or sd is None else (value, sd)


def disagreements(case: Case, first: dict[str, Any], second: dict[str, Any], share: float) -> Breaks:
    """The numbers in both rows that differ by more than this share of a standard deviation, or of 1."""
    for key in (key for key in first if key in second and re.search("_(predicted|sd|margin|feasible)$", key)):
        one, other, name = first[key], second[key], key.rpartition("_")[0]
        if same(one, other):
            continue
        if name in case.outcomes and "values" in case.outcomes[name] and share > SAMPLING_ERROR:
            continue  # the likeliest grade can turn on a hair, and its chance is in p_feasible
        scale = 1 if key == "p_feasible" else max(row.get(f"{name}_sd") or 0 for row in (first, second))
        if not all(isinstance(n, int | float) for n in (one, other)) or abs(one - other) > share * scale:
            yield f"{key} is {one} and {other}"


@of_answers
def every_verb_predicts_the_same(case: Case, answers: Answers) -> Breaks:
    for verb in ("best", "model_best"):
        for row, again in zip(getattr(answers, verb), answers.again.get(verb, ()), strict=False):
            yield from (f"{verb} and predict: {t}" for t in disagreements(case, row, again, SAMPLING_ERROR))


@of_answers
def status_gives_the_models_set_point(case: Case, answers: Answers) -> Breaks:
    if (text := dict(answers.status.rows()).get("Set-point")) and answers.model_best:
        for name, value in re.findall(rf"(\w+) = ({NUMBER}|\w+)", text):
            theirs = answers.model_best[0][name]
            if not (value == theirs or math.isclose(_number(value), theirs, rel_tol=1e-3)):
                yield f"status has {name} = {value}, and best(model=True) has {theirs}"


@of_answers
def the_assumed_context_is_the_latest(case: Case, answers: Answers) -> Breaks:
    for name in case.having("context"):
        now = latest(answers.made.values()).setting[name]
        for row in (*answers.model_best[:1], *answers.again.get("window", ())):
            if not same(row[name], now):
                yield f"the answer is for {name} = {row[name]}, and the latest run had {now}"


@of_answers
def a_measurement_is_never_certain(case: Case, answers: Answers) -> Breaks:
    for row in _predictions(answers):
        for name in case.responses.keys() - case.having("values"):
            if (estimate := _estimate(row, name)) and not 1e-6 * abs(estimate[0]) < estimate[1] < math.inf:
                yield f"{name} is predicted as {estimate[0]} ± {estimate[1]}"


@of_answers
def a_formula_agrees_with_its_parts(case: Case, answers: Answers) -> Breaks:
    """Its mean is what its parts' means give or, where the formula bends, within their doubt of that."""
    for name, formula in case.formulas.items():
        for row in _predictions(answers):
            parts = {part: _estimate(row, part) for part in formula.parts}
            if not (own := _estimate(row, name)) or not all(parts.values()):
                continue

            def reach(sds: float, row: dict = row, formula: Any = formula, parts: dict = parts) -> Interval:
                box = {part: Interval(m - sds * sd, m + sds * sd) for part, (m, sd) in parts.items()}
                return image(lambda values: formula.value(row | values), box)

            middle, wide = reach(0).low, reach(3)
            is_straight = math.isclose(wide.high - middle, middle - wide.low, rel_tol=1e-3)
            if not Interval(own[0], own[0]).within(*reach(0.25 if is_straight else 1)):
                yield f"{name} is predicted as {own[0]:.4g}, and its parts give {middle:.4g}: {parts}"


@of_answers
def p_feasible_is_within_what_each_prediction_allows(case: Case, answers: Answers) -> Breaks:
    """By Cantelli's inequality, which holds for any distribution. Of grades, only the likeliest is told."""
    for row in (*answers.probes, *answers.model_best):
        for name in case.having("min", "max"):
            if row["p_feasible"] is None or not (estimate := _estimate(row, name)):
                continue
            (low, high), value, sd = case.limits(name), case.number(name, estimate[0]), estimate[1]
            if (miss := max(low - value, value - high)) > 0:
                most = 2 / 3 if "values" in case.outcomes[name] else sd**2 / (sd**2 + miss**2)
                if row["p_feasible"] > most + SAMPLING_ERROR:
                    yield f"p_feasible is {row['p_feasible']:.2f} with {name} {estimate}, limits {low, high}"


@of_play
def chances_of_limits_multiply(play: Play) -> Breaks:
    """Against campaigns that have one of the limits each. The chance of a failure is in all of those.

    The points of one curve go together, so only the least of their chances counts.
    """
    if not play.chances:
        return
    combine = min if any(run.status == "failed" for run in play.case.history) else math.prod
    for row, *chances in zip(play.answers[0].probes, *play.chances.values(), strict=False):
        least = {}
        for name, chance in zip(play.chances, chances, strict=True):
            curve = play.case.outcomes[name].get("curve", name)
            least[curve] = min(chance, least.get(curve, 1))
        if row["p_feasible"] is not None and row["p_feasible"] > combine(least.values()) + SAMPLING_ERROR:
            yield f"p_feasible is {row['p_feasible']:.2f}, and {list(play.chances)} alone give {chances}"


@of_answers
def no_table_goes_beyond_what_is_possible(case: Case, answers: Answers) -> Breaks:
    for name in case.outcomes.keys() - case.having("values"):
        low, high = case.extent(name)
        for row in _predictions(answers):
            if (estimate := _estimate(row, name)) and not (
                low <= estimate[0] <= high and estimate[1] <= high - low
            ):
                yield f"{name} is predicted as {estimate[0]:.4g} ± {estimate[1]:.4g}"


@of_answers
def no_gain_goes_beyond_what_is_possible(case: Case, answers: Answers) -> Breaks:
    """With several goals or a context, the run that a gain starts from is not known, so any may be."""
    for name, gain in answers.status.gain.at_most.items():
        low, high = (0, math.inf) if case.outcomes[name].get("log") else case.extent(name)
        starts = [end for run in answers.made.values() for end in reading(case, run, name) or ()]
        if len(case.having("goal")) == 1 and not case.having("context") and answers.best:
            value, sd = _estimate(answers.best[0], name) or (answers.best[0][name], 0)
            starts = [value - sd, value + sd, *reading(case, answers.made[answers.best[0]["run"]], name)]
        goal = case.outcomes[name]["goal"]
        room = {"max": high - min(starts), "min": max(starts) - low}.get(goal, high - low)
        if gain > max(room, 0) * (1 + SAMPLING_ERROR):
            yield f"{name} may gain {gain:.4g}, where there is room for {room:.4g}"


@of_answers
def no_sentence_goes_beyond_what_is_possible(case: Case, answers: Answers) -> Breaks:
    """An amount is known by its unit. A reading may lie beyond, and may be quoted."""
    for name in case.having("possible"):
        (low, high), unit = case.extent(name), case.outcomes[name]["unit"]
        read = [end for run in answers.made.values() for one in singles(case, run, name) for end in one]
        read += [row[name] for row in (*answers.runs, *answers.best) if row[name] is not None]
        read += mean(reading(case, run, name) for run in answers.confirming) or ()
        amounts = rf"(?:({NUMBER}) (?:±|to) )?({NUMBER}) {unit}\b"
        predicted = rf"{unit}, where ({NUMBER}) to ({NUMBER})"
        for sentence in answers.sentences:
            for pair in re.findall(amounts, sentence) + re.findall(predicted, sentence):
                for value in map(_number, filter(None, pair)):
                    is_quoted = any(math.isclose(value, one, rel_tol=0.005) for one in read)
                    if not low <= value <= high and not is_quoted:
                        yield f"{value} in: {sentence}"


def _number(text: str) -> float:
    return float(text.replace(",", "").replace("−", "-"))
