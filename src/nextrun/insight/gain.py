"""How much more is likely to be gained, and whether to stop.

Each draw from the models is one process that fits the runs. In a draw, the *lead* of a setting is the
least by which the best runs would have to improve, in every objective, for one of them to match it.
With one objective, that is by how much it beats the best run. Leads are shares of each objective's
*span*: the way from a typical setting to the best.
"""

from dataclasses import dataclass

import numpy as np

from nextrun.arrays import Floats
from nextrun.insight.standing import SAMPLE_SIZE, Standing, thinned
from nextrun.planning import Belief
from nextrun.space.space import Fixed
from nextrun.spec import Outcome
from nextrun.wording import SPREAD_DIGITS, amount, listed, percent

DRAWS = 128
MOST_BEST = 64  # runs of a long front that stand for it
FAR_RIVALS, NEAR_RIVALS = 160, 32  # settings drawn jointly with them: from anywhere, and for each step size
STEPS, NEIGHBOURS = (0.2, 0.07, 0.02), 256
OPTIMISM = 2.0  # standard deviations
LEAST_CHANCE = 0.05  # of being feasible, for a rival
USABLE = ("good", "rough")

# Chosen on the training problems: python -m benchmarks.calibration --training 210
SMALL_LEAD, SMALL_FRONT_LEAD = 0.035, 0.1
FEWEST_RUNS, RUNS_PER_PARAMETER = 20, 3
RECENT_RUNS, RECENT_LEAD = 5, 0.002  # a best that moved by more than this in these is still moving


@dataclass(frozen=True)
class Gain:
    """By objective, in its own units; both are empty where there is no estimate yet."""

    likely: dict[str, float]  # the mean
    at_most: dict[str, float]  # exceeded in one draw out of ten
    stop: bool
    sentence: str


def remaining_gain(belief: Belief, fixed: Fixed = None) -> Gain:
    return estimate_gain(Standing(belief, fixed))


def estimate_gain(standing: Standing) -> Gain:
    objectives = standing.spec.objectives
    if len(standing.best) and not objectives:
        return Gain({}, {}, True, "You can stop: a run is within all the limits, and no outcome has a goal.")
    if not len(standing.sample):
        return Gain({}, {}, False, "No setting could be found that the rules and the fixed values allow.")
    if _all_tried(standing):
        return Gain({}, {}, True, "You can stop: every allowed setting has been run.")
    if not len(standing.best) and standing.spec.limits and standing.informed:
        return Gain({}, {}, False, _feasibility_text(standing))
    if not len(standing.best) or any(
        c.verdict == "early" and c.outcome.goal is not None for c in standing.checks
    ):
        return Gain({}, {}, False, "Keep going: it is too early to say how much more can be gained.")
    contest = Contest(standing)
    gains = contest.drawn_gains()
    likely, at_most = (
        dict(zip((outcome.name for outcome in objectives), gain.tolist(), strict=True))
        for gain in (gains.mean(axis=0), np.quantile(gains, 0.9, axis=0))
    )
    lead = np.quantile((gains / contest.span).max(axis=1), 0.9)
    small = bool(lead <= (SMALL_LEAD if len(objectives) == 1 else SMALL_FRONT_LEAD))
    doubt = _doubt(standing, contest.span, small)
    verdict = (
        f"Keep going: {doubt}"
        if doubt
        else "You can stop"
        if small
        else "Keep going, if the gain is worth it"
    )
    return Gain(
        likely,
        at_most,
        small and not doubt,
        f"{verdict}. {_estimate_text(objectives, likely, at_most, contest.span)}",
    )


class Contest:
    """The best runs against the settings most likely to beat them."""

    def __init__(self, standing: Standing) -> None:
        self._standing, self._belief = standing, standing.belief
        self._rng = np.random.default_rng(0)
        self._best = standing.moved_to_held(self._belief.points[thinned(standing.best, MOST_BEST)])
        self._best_costs = self._costs(self._best)
        typical = np.concatenate([self._costs(standing.sample), self._best_costs[:1]])
        typical = typical[np.isfinite(typical).all(axis=1)]  # a formula can be undefined
        span = np.maximum(np.median(typical, axis=0) - self._best_costs.min(axis=0), typical.std(axis=0))
        self.span: Floats = np.where(span > 0, span, 1.0)

    def drawn_gains(self) -> Floats:
        """For each draw and objective, by how much the leading rival beats the best run closest to it."""
        rivals = self._rivals()
        if not len(rivals):
            return np.zeros((DRAWS, len(self.span)))
        best, others = np.split(
            self._drawn_costs(np.concatenate([self._best, rivals])), [len(self._best)], axis=1
        )
        # One threshold for a whole draw: neighbours are feasible together, not each by its own luck.
        feasible = self._belief.feasibility(rivals) > np.linspace(0, 1, DRAWS + 2)[1:-1, None]
        draws, leader = (
            np.arange(DRAWS),
            np.where(feasible, self._leads(best, others), -np.inf).argmax(axis=1),
        )
        gaps = best - others[draws, leader, None]
        closest = (gaps / self.span).max(axis=2).argmin(axis=1)
        gains: Floats = gaps[draws, closest].clip(min=0) * feasible[draws, leader, None]
        return gains

    def _drawn_costs(self, points: Floats) -> Floats:
        drawn = {}
        for outcome in self._standing.spec.objectives:
            values = self._belief.draws(outcome.name, points, DRAWS, self._rng)
            drawn[outcome.name] = values.ravel().clip(*_natural_bounds(self._belief, outcome))
        return self._belief.costs(drawn).reshape(DRAWS, len(points), -1)

    def _rivals(self) -> Floats:
        found = [self._most_promising(self._standing.sample, FAR_RIVALS)]
        if self._standing.spec.candidates is None:
            for step in STEPS:
                parents = np.concatenate([self._best, found[-1][:8]])
                found.append(self._most_promising(self._neighbours(parents, step), NEAR_RIVALS))
        return np.unique(np.concatenate(found), axis=0)

    def _neighbours(self, parents: Floats, step: float) -> Floats:
        region, rng = self._standing.region, self._rng
        starts = parents[rng.integers(len(parents), size=NEIGHBOURS)]
        return region.near(starts, region.moves(np.full(NEIGHBOURS, step), rng), rng)

    def _most_promising(self, points: Floats, count: int) -> Floats:
        if not len(points):
            return points
        costs = self._costs(points, OPTIMISM)
        chance = np.where(np.isfinite(costs).all(axis=1), self._belief.feasibility(points), np.nan)
        leads = self._leads(self._best_costs, costs)
        order = np.argsort(-np.where(leads > 0, leads * chance, leads))
        return points[order[chance[order] > LEAST_CHANCE][:count]]

    def _leads(self, best: Floats, rivals: Floats) -> Floats:
        """From costs of shape [..., points, objectives] to leads of shape [..., rivals]."""
        best, rivals = (np.ascontiguousarray(np.moveaxis(c / self.span, -1, 0)) for c in (best, rivals))
        leads = np.full(rivals.shape[1:], np.inf)
        for i in range(best.shape[-1]):
            np.minimum(leads, (best[..., i, None] - rivals).max(axis=0), out=leads)
        return leads

    def _costs(self, points: Floats, optimism: float = 0.0) -> Floats:
        estimates = {o.name: self._belief.outcome(o.name, points) for o in self._standing.spec.objectives}
        costs = self._belief.costs({name: mean for name, (mean, _) in estimates.items()})
        hoped: Floats = costs - optimism * np.column_stack([sd for _, sd in estimates.values()])
        return hoped


def _natural_bounds(belief: Belief, outcome: Outcome) -> tuple[float, float]:
    """A model does not know that a cost stays above 0 and a yield below 100%, but the readings suggest it."""
    readings = belief.values(outcome.name)[belief.measured(outcome.name)]
    low, high = readings.min(), readings.max()
    if outcome.formula or not isinstance(outcome.goal, str):
        return -np.inf, np.inf
    ceiling = 100 if outcome.unit == "%" and high <= 100 else np.inf
    return 0 if low >= 0 else -np.inf, 0 if high <= 0 else ceiling


def _all_tried(standing: Standing) -> bool:
    region, keys = standing.region, standing.belief.space.keys
    if standing.spec.repeats or region.size > len(standing.runs) + SAMPLE_SIZE:
        return False
    return bool(np.isin(keys(region.listed()), keys(standing.belief.points[standing.runs.finished])).all())


def _doubt(standing: Standing, span: Floats, small: bool) -> str:
    """Why the estimate is no reason to stop, even if it is small."""
    shaky = [
        c.outcome.name for c in standing.checks if c.outcome.goal is not None and c.verdict not in USABLE
    ]
    if shaky:
        return f"{listed(shaky)} cannot be predicted well enough yet to judge"
    if not small:
        return ""
    finished = np.flatnonzero(standing.runs.finished)
    if len(finished) < FEWEST_RUNS + RUNS_PER_PARAMETER * len(standing.spec.parameters):
        return "there are too few runs to rule out a surprise"
    if len(span) == 1:
        recent = finished[-RECENT_RUNS]
        before = standing.costs[:recent, 0][standing.ranked[:recent]].min(initial=np.inf)
        if before - standing.costs[standing.best[0], 0] > RECENT_LEAD * span[0]:
            return f"the best improved within the last {RECENT_RUNS} runs"
    return ""


def _feasibility_text(standing: Standing) -> str:
    chance = float(standing.belief.feasibility(standing.sample).max())
    remedy = " If that stays low, check the limits or widen the ranges." if chance < 0.5 else ""
    return f"No run is feasible yet. The most promising setting has a chance of {percent(chance)}.{remedy}"


def _estimate_text(
    objectives: tuple[Outcome, ...], likely: dict[str, float], at_most: dict[str, float], span: Floats
) -> str:
    if not any(at_most.values()):
        return "The model sees no setting that is likely to do better."
    mean, upper = ([amount(gain[o.name], o, SPREAD_DIGITS) for o in objectives] for gain in (likely, at_most))
    if len(objectives) == 1:
        return (
            f"The model expects that more runs would improve {objectives[0].name} by about {mean[0]}, "
            f"and probably by no more than {upper[0]}."
        )
    shares = np.array(list(likely.values())) / span
    largest = [j for j in np.argsort(-shares)[:3] if shares[j] > shares.max() / 20]
    each = listed(f"{mean[j]} in {objectives[j].name}" for j in largest)
    return f"The models expect that a new run could beat its neighbour on the front by about {each}."
