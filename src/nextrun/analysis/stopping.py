"""How much more is likely to be gained, and whether to stop."""

from dataclasses import dataclass, replace

import numpy as np

from nextrun.analysis.best import where_text
from nextrun.analysis.gain_draws import GainDraws
from nextrun.analysis.operating import operating_point
from nextrun.analysis.ranking import SAMPLE_SIZE, Ranking
from nextrun.analysis.understanding import understanding
from nextrun.arrays import Floats
from nextrun.models import LocalDrift
from nextrun.space.space import Fixed
from nextrun.spec import Outcome
from nextrun.surrogates import Surrogates, TimeEffectFinding
from nextrun.wording import change_text, listed, percent

USABLE = ("good", "rough")
TOO_EARLY = "Keep going: it is too early to say how much more can be gained."
WILD_LEAD = 10.0  # a larger one says only that the runs set no bound, as where a divisor may be near 0

# Chosen on the training problems: python -m benchmarks.calibration --training N
SMALL_LEAD, SMALL_FRONT_LEAD = 0.05, 0.04
FEWEST_RUNS, RUNS_PER_PARAMETER = 20, 3
WIDENING, UNSEEN_LEAD = 2.0, 0.02  # a model misses the peaks that no run hints at
RECENT_RUNS, RECENT_LEAD = 12, 0.03  # a best that moved by more than this in these is still moving


@dataclass(frozen=True)
class Gain:
    """By objective, in its own units; both are empty where there is no estimate yet."""

    likely: dict[str, float]  # the mean
    at_most: dict[str, float]  # exceeded about one time in ten
    stop: bool
    sentence: str


def remaining_gain(surrogates: Surrogates, fixed: Fixed = None) -> Gain:
    return estimate_gain(Ranking(surrogates, fixed))


def estimate_gain(ranking: Ranking) -> Gain:
    """Nobody is told to stop while a question about the readings is open, or the optimum is moving."""
    gain = _gain(ranking)
    if gain.stop and (reason := _open_question(ranking)):
        return replace(gain, stop=False, sentence=f"Do not stop yet: {reason}.")
    return gain


def _open_question(ranking: Ranking) -> str:
    for finding in ranking.findings:
        name = finding.outcome.name
        if (
            isinstance(finding, TimeEffectFinding)
            and isinstance(finding.effect, LocalDrift)
            and finding.established
        ):
            return f"the best settings may be moving, as {name} changes with time"
        if isinstance(finding, TimeEffectFinding) and not finding.established:
            return f"first settle whether {name} has changed with time"
        if not finding.established:
            place = f"{name} in run {ranking.runs.number[finding.rows[0]]}"
            if ranking.spec.bears_on_safety(name):  # a repeat might be unsafe
                return f"first check {place}, since a mistake there would hold safe mode back"
            return f"first correct {place}, or repeat that run"
    return ""


def _gain(ranking: Ranking) -> Gain:
    if ranking.spec.aim == "window":
        return Gain({}, {}, *operating_point(ranking).window_gain())
    if ranking.spec.aim == "learn":
        if _all_tried(ranking) and not ranking.spec.repeats:
            return Gain({}, {}, True, "You can stop: every allowed setting has been run.")
        return Gain({}, {}, *understanding(ranking).verdict())
    ranking = ranking.at_held  # the best run at another context is no measure of what is left at this one
    if plain := _without_estimate(ranking):
        return Gain({}, {}, *plain)
    objectives, draws = ranking.spec.objectives, GainDraws(ranking)
    gains = np.minimum(draws.drawn_gains(), draws.room)
    likely, at_most = (
        dict(zip((outcome.name for outcome in objectives), gain.tolist(), strict=True))
        for gain in (gains.mean(axis=0), _upper_bound(ranking, draws, gains))
    )
    if (np.array(list(at_most.values())) > WILD_LEAD * draws.span).any():
        return Gain({}, {}, False, TOO_EARLY)
    lead = (gains / draws.span).max(axis=1).mean()
    small = bool(lead <= (SMALL_LEAD if len(objectives) == 1 else SMALL_FRONT_LEAD))
    estimate = _estimate_text(objectives, likely, at_most, draws.span)
    if reason := _reason_to_go_on(ranking, draws.span, small):
        return Gain(likely, at_most, False, f"Keep going: {reason}. {estimate}")
    verdict = "You can stop" if small else "Keep going, if the gain is worth it"
    return Gain(likely, at_most, small, f"{verdict}. {estimate}")


def _upper_bound(ranking: Ranking, draws: GainDraws, gains: Floats) -> Floats:
    drawn: Floats = np.quantile(gains, 0.9, axis=0)
    objective, *others = ranking.spec.objectives
    if others or objective.name in ranking.spec.formulas:
        return drawn
    return np.clip(draws.room, drawn, WIDENING * drawn + UNSEEN_LEAD * draws.span)


def _without_estimate(ranking: Ranking) -> tuple[bool, str] | None:
    """Whether to stop, and why, where no gain can be estimated or none is needed."""
    if len(ranking.best) and not ranking.spec.objectives:
        return True, "You can stop: a run is within all the limits, and no outcome has a goal."
    if not len(ranking.sample):
        return False, "No setting could be found that the rules and the fixed values allow."
    if _all_tried(ranking):
        return True, "You can stop: every allowed setting has been run."
    if ranking.runs.failed.any() and not ranking.runs.done.any():
        return False, "Failed runs teach too, but a run that is known to work would help most: record one."
    if not len(ranking.best) and ranking.spec.limits and ranking.informed:
        return False, _feasibility_text(ranking)
    early = any(c.verdict in ("early", "constant") and c.outcome.goal is not None for c in ranking.checks)
    if early or not (len(ranking.best) and ranking.informed):
        return False, TOO_EARLY
    return None


def _all_tried(ranking: Ranking) -> bool:
    region, keys = ranking.region, ranking.surrogates.space.keys
    if ranking.spec.repeats or region.size > len(ranking.runs) + SAMPLE_SIZE:
        return False
    return bool(np.isin(keys(region.listed()), keys(ranking.surrogates.points[ranking.runs.finished])).all())


def _reason_to_go_on(ranking: Ranking, span: Floats, small: bool) -> str:
    """Why the estimate is no reason to stop, even if it is small."""
    shaky = [c.outcome.name for c in ranking.checks if c.outcome.goal is not None and c.verdict not in USABLE]
    if shaky:
        return f"{listed(shaky)} cannot be predicted well enough yet to judge"
    if not small:
        return ""
    if untried := _untried_levels(ranking):
        return f"no run has had {listed(untried)}"
    finished = ranking.surrogates.timeline.order
    if len(finished) < FEWEST_RUNS + RUNS_PER_PARAMETER * len(ranking.spec.parameters):
        return "there are too few runs to rule out a surprise"
    if len(span) == 1:
        earlier = finished[:-RECENT_RUNS]
        before = ranking.costs[earlier[ranking.ranked[earlier]], 0].min(initial=np.inf)
        if before - ranking.costs[ranking.best[0], 0] > RECENT_LEAD * span[0]:
            return f"the best improved within the last {RECENT_RUNS} runs"
    return ""


def _untried_levels(ranking: Ranking) -> list[str]:
    """Those that are allowed. With descriptors, a level can be judged without a run."""
    tried, untried = ranking.surrogates.points[ranking.runs.finished], []
    for j, parameter in enumerate(ranking.spec.parameters):
        if parameter.categorical and parameter.values and parameter.name not in ranking.spec.descriptors:
            levels = np.setdiff1d(ranking.sample[:, j], tried[:, j]).astype(int)
            untried += [f"{parameter.name} = {parameter.values[level]}" for level in levels[levels >= 0]]
    return untried


def _feasibility_text(ranking: Ranking) -> str:
    chance = float(ranking.surrogates.feasibility(ranking.sample).max())
    remedy = " If that stays low, check the limits or widen the ranges." if chance < 0.5 else ""
    best = f"The most promising setting has a chance of {percent(chance)}."
    when = "would still be feasible today" if ranking.missed_now.any() else "is feasible yet"
    return f"No run{where_text(ranking)} {when}. {best}{remedy}"


def _estimate_text(
    objectives: tuple[Outcome, ...], likely: dict[str, float], at_most: dict[str, float], span: Floats
) -> str:
    if not any(at_most.values()):
        return "The model sees no setting that is likely to do better."
    mean, upper = ([change_text(gain[o.name], o) for o in objectives] for gain in (likely, at_most))
    if len(objectives) == 1:
        name = objectives[0].name
        if likely[name] < at_most[name] / 100:
            return f"More runs would probably improve {name} by no more than {upper[0]}."
        return (
            f"The model expects that more runs would improve {name} by about {mean[0]}, "
            f"and probably by no more than {upper[0]}."
        )
    shares = np.array(list(likely.values())) / span
    largest = [j for j in np.argsort(-shares)[:3] if shares[j] > shares.max() / 20]
    each = listed(f"{mean[j]} in {objectives[j].name}" for j in largest)
    return f"The models expect that a new run could beat its neighbour on the front by about {each}."
