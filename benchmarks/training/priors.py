"""Fit the priors of the hyperparameters to the generated problems.

Each case is an outcome part of the way through a campaign, with new measurements around the best
runs. The score is the log probability that the model gives them, where only the side of a limit,
or the value of a good result, counts. That is far less noisy than the regret of whole campaigns.
All constants move at once, by regressing the scores of mirrored random changes on those changes.
"""

import json
from dataclasses import asdict, dataclass, replace

import numpy as np
from scipy.special import ndtr

from benchmarks.training.campaigns import campaign
from benchmarks.training.generator import generate, sometimes_noisy
from benchmarks.training.problem import Problem
from benchmarks.workers import mapped
from nextrun.models import FitRequest, Layout, Observations, model_outcome
from nextrun.models.prior import NUMBERS, Prior, fitted_prior
from nextrun.records import sign_of
from nextrun.surrogates import Surrogates

START = Prior(
    length=-0.6,
    length_growth=0.6,
    category_length=0.2,
    level_length=-0.25,
    length_sd=0.7,
    length_spread_growth=0.2,
    shared_length_sd=0.55,
    matern=0.3,
    matern_sd=0.7,
    linear=-1.0,
    quadratic=-2.5,
    curved=-3.0,
    trend_sd=2.0,
    noise=-4.5,
    noise_sd=2.2,
    skew_sd=1.3,
    listed_noise=1.5,
)
PROBES = 48
CHANGES = {"length_growth": 0.1, "length_spread_growth": 0.15, "matern": 0.4, "noise": 0.6}
CHANGES |= dict.fromkeys(["linear", "quadratic", "curved", "listed_noise"], 0.7)
USUAL_CHANGE = 0.25


@dataclass(frozen=True)
class Case:
    kind: str
    layout: Layout
    data: Observations
    sign: float
    limit: float | None
    new_x: np.ndarray
    new_values: np.ndarray


def cases(index: int) -> list[Case]:
    rng, found = np.random.default_rng(index), []
    problem = sometimes_noisy(generate(index), rng)
    surrogates = Surrogates(problem.spec(0), campaign(problem, seed=7)[1])
    for share in rng.uniform([0.12, 0.25, 0.45], [0.25, 0.45, 0.8]):
        made = max(5, int(share * problem.budget))
        probes = _probes(problem, surrogates, made, rng)
        new = problem.truth(probes) + problem.noise_sd * rng.standard_normal((PROBES, len(problem.outcomes)))
        for outcome, values in zip(problem.outcomes, new.T, strict=True):
            rows, worked = surrogates.measured(outcome.name), ~np.isnan(values)
            rows = rows[rows < made]
            data = Observations.plain(surrogates.x[rows], surrogates.values(outcome.name)[rows])
            if len(rows) > 3 and worked.any() and np.ptp(data.y) and rng.random() < 1.3 / new.shape[1]:
                limit = outcome.max if outcome.min is None else outcome.min
                x = surrogates.space.features(probes[worked])
                found.append(
                    Case(problem.kind, surrogates.layout, data, sign_of(outcome), limit, x, values[worked])
                )
    return found


def _probes(problem: Problem, surrogates: Surrogates, made: int, rng: np.random.Generator) -> np.ndarray:
    """Untried points from near to far around the best runs so far."""
    process, space, tried = problem.process, surrogates.space, surrogates.points[:made]
    best = tried[np.argsort(surrogates.rank[:made])[:4]]
    if process.rows is None:
        unit = process.to_unit(rng.choice(best, PROBES))
        sizes = np.geomspace(0.04, 0.6, PROBES)[:, None] * min(1, (4 / unit.shape[1]) ** 0.25)
        return process.from_unit((unit + sizes * rng.standard_normal(unit.shape)).clip(0, 0.9999))
    rows = process.rows[~np.isin(space.keys(process.rows), space.keys(tried))]
    apart = ((space.features(rows)[:, None] - space.features(best)) ** 2).sum(axis=2).min(axis=1)
    places = np.geomspace(1, len(rows), PROBES) - 1 + 5 * rng.random(PROBES)
    return rows[np.argsort(apart)[places.astype(int).clip(0, len(rows) - 1)]]


def chances(case: Case, prior: Prior) -> np.ndarray:
    """The probability of each new measurement: its side of the limit, a poor result, or its value."""
    values, sign, new = case.data.y, case.sign, case.new_values
    model = model_outcome(FitRequest(case.layout, case.data, warped=True, prior=prior))
    mean, sd = model.surrogate.predict(case.new_x)

    def below(value: np.ndarray | float) -> np.ndarray:
        return ndtr(
            (model.scale.to_latent(np.asarray(value)) - mean) / np.sqrt(sd**2 + model.surrogate.noise)
        )

    cut = sign * np.quantile(sign * values, 0.3) if sign else case.limit
    side = np.where(new < cut, below(cut), 1 - below(cut)) + 2.5e-3  # so that no one surprise decides
    within = below(new + 0.02 * values.std()) - below(new - 0.02 * values.std()) + 3e-4
    return np.where(sign * new < sign * cut, within, side)


def score(case: Case, prior: Prior) -> float:
    return np.log(chances(case, prior)).mean() * (1 if case.sign else 3)


def _gains(trials: list[tuple[Case, Prior, Prior]]) -> np.ndarray:
    return np.array([score(case, one) - score(case, other) for case, one, other in trials])


def improved(prior: Prior, sample: list[Case], rate: float, rng: np.random.Generator, jobs: int) -> Prior:
    names = list(asdict(prior))
    centre, changes = (
        np.array(list(asdict(prior).values())),
        np.array([CHANGES.get(n, USUAL_CHANGE) for n in names]),
    )
    changes *= np.where([name.endswith("_sd") for name in names], centre, 1)

    def moved(steps: np.ndarray) -> Prior:
        return replace(prior, **dict(zip(names, (centre + steps * changes).round(3).tolist(), strict=True)))

    signs = rng.choice([-1, 1], (len(sample), len(names)))
    trials = [(case, moved(s), moved(-s)) for case, s in zip(sample, signs, strict=True)]
    parts = mapped(_gains, [trials[first::jobs] for first in range(jobs)], jobs)
    signs = np.concatenate([signs[first::jobs] for first in range(jobs)])
    gains = np.concatenate(list(parts)).clip(-0.6, 0.6)
    certainty = np.linalg.lstsq(signs, gains)[0] / (gains.std() / np.sqrt(len(gains)))
    return moved(rate * np.clip(certainty / 3, -1, 1))


def save(prior: Prior) -> None:
    NUMBERS.write_text(json.dumps(asdict(prior), indent=0) + "\n")
    fitted_prior.cache_clear()


def fit_priors(problems: int, rounds: int, jobs: int) -> None:
    """From the same start each time, so that the result does not depend on what the package holds."""
    prior, rng = START, np.random.default_rng(0)
    save(prior)
    known = [case for some in mapped(cases, range(problems), jobs) for case in some]
    for turn in range(rounds):
        prior = improved(prior, known, 0.7 - 0.5 * turn / rounds, rng, jobs)
    before, after = (np.mean([score(case, each) for case in known]) for each in (START, prior))
    print(f"Priors: a score of {after:.4f} on {len(known):,} cases, from {before:.4f}", flush=True)
    save(prior)
