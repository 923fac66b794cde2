"""Fit the model's prior to the generated problems, and print it as it goes.

Each case is an outcome part of the way through a campaign, with new measurements around the best
runs. The score is the log probability that the model gives them, where only the side of a limit,
or the value of a good result, counts. That is far less noisy than the regret of whole campaigns.
All constants move at once, by regressing the scores of mirrored random changes on those changes.
"""

import argparse
from dataclasses import asdict, dataclass, replace

import numpy as np
from scipy.special import ndtr

from benchmarks.training.campaigns import campaign
from benchmarks.training.generator import generate
from benchmarks.training.problem import Problem
from benchmarks.workers import mapped
from nextrun.models import Layout, Measurements, Prior, fitting, plain_scale, regress
from nextrun.planner.surrogates import Surrogates, sign_of

PROBES = 48
CHANGES = {"length_growth": 0.1, "length_spread_growth": 0.15, "local": 0.4, "noise": 0.6}
CHANGES |= dict.fromkeys(["linear", "quadratic", "curved", "listed_noise"], 0.7)
CHANGES |= dict.fromkeys(["screen_linear", "screen_quadratic", "screen_noise"], 0.7)
USUAL_CHANGE = 0.25


@dataclass(frozen=True)
class Case:
    kind: str
    layout: Layout
    data: Measurements
    sign: float
    limit: float | None
    new_x: np.ndarray
    new_values: np.ndarray


def cases(index: int) -> list[Case]:
    problem, rng, found = generate(index), np.random.default_rng(index), []
    surrogates = Surrogates(problem.spec(0), campaign(problem, seed=7)[1])
    for share in rng.uniform([0.12, 0.25, 0.45], [0.25, 0.45, 0.8]):
        made = max(5, int(share * problem.budget))
        probes = _probes(problem, surrogates, made, rng)
        new = problem.truth(probes) + problem.noise_sd * rng.standard_normal((PROBES, len(problem.outcomes)))
        for outcome, values in zip(problem.outcomes, new.T, strict=True):
            rows, worked = surrogates.measured(outcome.name), ~np.isnan(values)
            rows = rows[rows < made]
            data = Measurements(surrogates.x[rows], surrogates.values(outcome.name)[rows], rows)
            if len(rows) > 3 and worked.any() and np.ptp(data.values) and rng.random() < 1.3 / new.shape[1]:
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
    fitting.PRIOR, values, sign, new = prior, case.data.values, case.sign, case.new_values
    model = regress(case.layout, case.data, plain_scale(values, []), warped=True)
    mean, sd = model.surrogate.predict(case.new_x)

    def below(value: np.ndarray | float) -> np.ndarray:
        return ndtr((model.scale.to_latent(np.asarray(value)) - mean) / np.sqrt(sd**2 + model.noise))

    cut = sign * np.quantile(sign * values, 0.3) if sign else case.limit
    side = np.where(new < cut, below(cut), 1 - below(cut)) + 2.5e-3  # so that no one surprise decides
    within = below(new + 0.02 * values.std()) - below(new - 0.02 * values.std()) + 3e-4
    return np.where(sign * new < sign * cut, within, side)


def score(case: Case, prior: Prior) -> float:
    return np.log(chances(case, prior)).mean() * (1 if case.sign else 3)


def improved(prior: Prior, sample: list[Case], rate: float, rng: np.random.Generator) -> Prior:
    names = list(asdict(prior))
    centre, changes = (
        np.array(list(asdict(prior).values())),
        np.array([CHANGES.get(n, USUAL_CHANGE) for n in names]),
    )
    changes *= np.where([name.endswith("_sd") for name in names], centre, 1)

    def moved(steps: np.ndarray) -> Prior:
        return replace(prior, **dict(zip(names, (centre + steps * changes).round(3).tolist(), strict=True)))

    signs = rng.choice([-1, 1], (len(sample), len(names)))
    gains = [score(case, moved(s)) - score(case, moved(-s)) for case, s in zip(sample, signs, strict=True)]
    gains = np.clip(gains, -0.6, 0.6)
    certainty = np.linalg.lstsq(signs, gains)[0] / (gains.std() / np.sqrt(len(gains)))
    return moved(rate * np.clip(certainty / 3, -1, 1))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.training.priors", description=__doc__)
    parser.add_argument("--problems", type=int, default=420)
    parser.add_argument("--rounds", type=int, default=12)
    parser.add_argument("--jobs", type=int, default=1, help="processes")
    args = parser.parse_args()
    known = [case for some in mapped(cases, range(args.problems), args.jobs) for case in some]
    prior, rng = Prior(), np.random.default_rng(0)
    for turn in range(args.rounds):
        prior = improved(prior, known, 0.7 - 0.5 * turn / args.rounds, rng)
        print(f"{np.mean([score(case, prior) for case in known]):.4f} {prior}", flush=True)


if __name__ == "__main__":
    main()
