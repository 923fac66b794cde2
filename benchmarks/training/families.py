"""Head starts for generated problems: relatives, guesses, formulas and cheap versions, good and bad."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import lru_cache

import numpy as np
from numpy.random import Generator
from scipy.spatial import KDTree

from benchmarks.training.problem import Problem
from nextrun.readings import Readings
from nextrun.runs import Runs
from nextrun.spec import Parameter, Spec
from nextrun.spec.head_starts import Expectation, Fidelity

Response = Callable[[np.ndarray], np.ndarray]  # from points to a column for each outcome

COST = 10  # of a final run, in cheap ones
SHIFT = 0.15  # of each range, for a difference of 1


@dataclass(frozen=True)
class Start:
    spec: Spec
    cheap: Response | None = None
    problem: Problem | None = None  # in place of the one that was given


@dataclass(frozen=True)
class Reshaped(Problem):
    """A problem's settings, goal and noise, with another response."""

    response: Response

    def truth(self, points: np.ndarray) -> np.ndarray:
        return self.response(points)


Case = Callable[[Problem, Spec, Generator], Start]


def relative(problem: Problem, truth: Response, difference: float, rng: Generator) -> Response:
    """With its optimum moved, and its gains and levels bent. A difference of 1 leaves little in common."""
    process, signs = problem.process, [1 if outcome.goal == "max" else -1 for outcome in problem.outcomes]
    worst = signs * np.quantile(signs * problem.sample, 0.02, axis=0)
    spread, bend, tilt = (
        problem.sample.std(axis=0),
        _random_effect(problem, rng),
        _random_effect(problem, rng),
    )
    shift = SHIFT * difference * rng.standard_normal(len(process.parameters))

    def respond(points: np.ndarray) -> np.ndarray:
        gain = (truth(_shifted(problem, points, shift)) - worst) * np.exp(0.35 * difference * bend(points))
        return worst + gain + 0.5 * difference * spread * tilt(points)

    return respond


def related(difference: float, spoil: Callable | None = None) -> Case:
    """One to four sources, as far from each other as from the problem. Some are on another scale."""

    def start(problem: Problem, spec: Spec, rng: Generator) -> Start:
        parent, sources = relative(problem, problem.truth, difference * 0.7, rng), {}
        count = rng.choice([1, 1, 2, 3, 3, 4])
        for i in range(count):
            points = _anywhere(problem, int(rng.integers(25, 50) * (1.5 if count == 1 else 1)), rng)
            values = relative(problem, parent, difference * 0.7, rng)(points) * np.exp(0.4 * rng.normal())
            # In a table each row has quirks, which a relative's does not share.
            quirks = 0.6 * difference * values.std(axis=0) * (problem.process.rows is not None)
            values += (problem.noise_sd + quirks) * rng.standard_normal(values.shape)
            sources[f"earlier{i}"] = as_runs(spec, points, spoil(values, rng) if spoil else values)
        return Start(replace(spec, related=sources))

    return start


def unrelated(problem: Problem, spec: Spec, rng: Generator) -> Start:
    """Sources that agree with each other, and have nothing to do with the problem."""
    effect, points = _random_effect(problem, rng), [_anywhere(problem, 40, rng) for _ in range(3)]
    values = [np.tile(effect(some) + 0.1 * rng.normal(size=(40, 1)), len(spec.outcomes)) for some in points]
    return Start(
        replace(spec, related={f"earlier{i}": as_runs(spec, points[i], values[i]) for i in range(3)})
    )


def lesser_peak(own_peaks: bool) -> Case:
    """The sources' peak is ours too, but we have a higher one. With `own_peaks`, so has each of them."""

    def start(problem: Problem, spec: Spec, rng: Generator) -> Start:
        sign, height = 1 if problem.outcomes[0].goal == "max" else -1, rng.uniform(0.55, 0.85)
        shared = _hill(problem, rng)

        def member(own_height: float) -> Response:
            own = _hill(problem, rng)
            return lambda points: sign * np.maximum(height * shared(points), own_height * own(points))

        ours = Reshaped(**{f.name: getattr(problem, f.name) for f in fields(Problem)}, response=member(1))
        sources = [member(1.0 * own_peaks) for _ in range(rng.integers(1, 5))]
        return Start(_with_sources(ours, spec, sources, rng), problem=ours)

    return start


def correlated(problem: Problem, spec: Spec, rng: Generator) -> Start:
    """Sources that correlate with the problem at 0 to 0.6, and with each other somewhat more."""
    correlation, common = rng.uniform(0, 0.6), _random_effect(problem, rng)
    centre, spread = problem.sample.mean(axis=0), problem.sample.std(axis=0)

    def member() -> Response:
        own, rest = _random_effect(problem, rng), spread * np.sqrt((1 - correlation**2) / 2)
        return lambda x: centre + correlation * (problem.truth(x) - centre) + rest * (common(x) + own(x))

    return Start(_with_sources(problem, spec, [member() for _ in range(rng.integers(1, 5))], rng))


def _with_sources(problem: Problem, spec: Spec, responses: list[Response], rng: Generator) -> Spec:
    sources = {}
    for i, response in enumerate(responses):
        points = _anywhere(problem, int(rng.integers(30, 70)), rng)
        noise = problem.noise_sd * rng.standard_normal((len(points), 1))
        sources[f"earlier{i}"] = as_runs(spec, points, response(points) + noise)
    return replace(spec, related=sources)


def guessed(error: float | None) -> Case:
    """Off by `error` of each range; with None, at random."""

    def start(problem: Problem, spec: Spec, rng: Generator) -> Start:
        guess = _anywhere(problem, 1, rng)[0]
        if error is not None:
            points = problem.best_points()
            best = points[[np.nanargmin(problem.costs(problem.truth(points))[:, 0])]]
            guess = _moved(problem, best, error * rng.standard_normal(best.shape[1]))[0]
        parameters = (
            p.model_copy(update={"guess": p.values[int(value)] if p.categorical else float(value)})
            for p, value in zip(spec.parameters, guess, strict=True)
        )
        return Start(replace(spec, parameters=tuple(parameters)))

    return start


def expected(difference: float | None) -> Case:
    """A relative as the formula, with constants that move it along up to three parameters."""

    def start(problem: Problem, spec: Spec, rng: Generator) -> Start:
        truth = (
            _wrong(problem, rng) if difference is None else relative(problem, problem.truth, difference, rng)
        )
        size = len(spec.parameters)
        count = min(3, size)
        low = rng.uniform(-0.5, 0, count)

        def function(table: np.ndarray) -> np.ndarray:
            shift = np.pad(table[:, size:], ((0, 0), (0, size - count)))
            return truth(_shifted(problem, table[:, :size], shift))[:, 0]

        return _expecting(spec, function, low, low + 0.5)

    return start


def partial_formula(problem: Problem, spec: Spec, rng: Generator) -> Start:
    """A poor relative that leaves out a third of the parameters, and holds them near their best."""
    size, points = len(spec.parameters), problem.best_points()
    best = points[[np.nanargmin(problem.costs(problem.truth(points))[:, 0])]]
    held, left_out = _moved(problem, best, 0.1 * rng.standard_normal(size)), rng.permutation(size) < size / 3
    truth = relative(problem, problem.truth, 1.0, rng)

    def function(table: np.ndarray) -> np.ndarray:
        shift = np.pad(table[:, size:], ((0, 0), (0, size - 2)))
        return truth(_shifted(problem, np.where(left_out, held, table[:, :size]), shift))[:, 0]

    low = rng.uniform(-0.8, 0, 2)
    return _expecting(spec, function, low, low + 0.8)


def trend_formula(problem: Problem, spec: Spec, rng: Generator) -> Start:
    """A power law, which points to a corner at random."""
    size = len(spec.parameters)
    powers = rng.choice([-1, 1], size) * (rng.permutation(size) < 3)

    def function(table: np.ndarray) -> np.ndarray:
        return table[:, size] * np.prod((0.4 + problem.process.to_unit(table[:, :size])) ** powers, axis=1)

    return _expecting(spec, function, np.array([0.1]), np.array([10.0]))


def _expecting(spec: Spec, function: Response, low: np.ndarray, high: np.ndarray) -> Start:
    names, constants = tuple(p.name for p in spec.parameters), tuple(f"c{i}" for i in range(len(low)))
    expectation = Expectation(function, names, constants, low, high)
    return Start(replace(spec, expectations={spec.outcomes[0].name: expectation}))


def cheaply(difference: float | None) -> Case:
    def start(problem: Problem, spec: Spec, rng: Generator) -> Start:
        cheap = (
            _wrong(problem, rng) if difference is None else relative(problem, problem.truth, difference, rng)
        )
        scale, rows = Parameter(name="scale", values=("bench", "pilot")), spec.candidates
        if rows is not None:
            rows = np.vstack([np.column_stack([rows, np.full(len(rows), level)]) for level in (0, 1)])
        fidelity = Fidelity("scale", len(spec.parameters), np.arange(2.0), np.array([1.0, COST]), 1.0)
        return Start(
            replace(spec, parameters=(*spec.parameters, scale), candidates=rows, fidelity=fidelity), cheap
        )

    return start


CASES: dict[str, Case] = {
    "cold": lambda problem, spec, rng: Start(spec),
    "alike": related(0.2),
    "related": related(0.5),
    "distant": related(1.0),
    "correlated": correlated,
    "own-peaks": lesser_peak(own_peaks=True),
    "lesser-peak": lesser_peak(own_peaks=False),
    "shuffled": related(0.2, lambda values, rng: rng.permutation(values)),
    "reversed": related(0.2, lambda values, rng: values.max(axis=0) + values.min(axis=0) - values),
    "unrelated": unrelated,
    "guess": guessed(0.12),
    "bad-guess": guessed(None),
    "formula": expected(0.5),
    "part-formula": partial_formula,
    "bad-formula": expected(None),
    "trend": trend_formula,
    "cheap": cheaply(0.35),
    "bad-cheap": cheaply(None),
}
TWO_PEAKS = ("own-peaks", "lesser-peak")  # both put the same two hills in place of the problem's response


def as_runs(spec: Spec, points: np.ndarray, values: np.ndarray, batch: int = 1) -> Runs:
    place = np.arange(len(points))
    return Runs(
        number=place + 1,
        status=np.where(np.isnan(values[:, 0]), "failed", "done").astype(object),
        batch=place // batch + 1,
        settings={
            p.name: np.array(p.values, dtype=object)[column.astype(int)] if p.categorical else column
            for p, column in zip(spec.parameters, points.T.copy(), strict=True)
        },
        readings={
            o.name: Readings.of(column) for o, column in zip(spec.outcomes, values.T.copy(), strict=True)
        },
        just_cancelled=np.zeros(len(points), dtype=bool),
    )


def _anywhere(problem: Problem, count: int, rng: Generator) -> np.ndarray:
    rows = problem.process.rows
    return problem.process.sample(count, rng) if rows is None else rng.permutation(rows)[:count]


def _shifted(problem: Problem, points: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """A table has no values between its rows."""
    if (rows := problem.process.rows) is None:
        return _moved(problem, points, shift)
    return rows[_tree(rows.tobytes(), rows.shape[1]).query(points)[1]]


@lru_cache(maxsize=1)
def _tree(rows: bytes, width: int) -> KDTree:
    return KDTree(np.frombuffer(rows).reshape(-1, width))


def _moved(problem: Problem, points: np.ndarray, shift: np.ndarray) -> np.ndarray:
    parameters = problem.process.parameters
    low, high = np.array([p.bounds for p in parameters]).T
    return (points + shift * (high - low) * [not p.categorical for p in parameters]).clip(low, high)


def _wrong(problem: Problem, rng: Generator) -> Response:
    effect = _random_effect(problem, rng)
    return lambda points: problem.sample.mean(axis=0) + problem.sample.std(axis=0) * effect(points)


def _hill(problem: Problem, rng: Generator) -> Response:
    """A column that is 1 at a random setting. Its widths, and the weight of its tails, are random too."""
    to_unit, size = problem.process.to_unit, len(problem.process.parameters)
    top, tails = 0.1 + 0.8 * to_unit(_anywhere(problem, 1, rng)), rng.uniform(0.7, 3)
    narrowness = 20 / size * np.exp(0.5 * rng.standard_normal((size, 1)))
    return lambda points: (1 + (to_unit(points) - top) ** 2 @ narrowness / tails) ** -tails


def _random_effect(problem: Problem, rng: Generator) -> Response:
    """A smooth column with a variance of 1. Each level of a category stands for a random number."""
    parameters = problem.process.parameters
    places = {j: 1.5 * rng.random(len(p.values)) for j, p in enumerate(parameters) if p.categorical}
    used = rng.random((len(parameters), 12)) < 1.5 / len(parameters)
    waves, phases = 3 * rng.standard_normal(used.shape) * used, rng.uniform(0, 2 * np.pi, 12)
    waves[0, 0] += 1

    def raw(points: np.ndarray) -> np.ndarray:
        unit = problem.process.to_unit(points)
        for j, place in places.items():
            unit[:, j] = place[points[:, j].astype(int)]
        return np.cos(unit @ waves + phases).sum(axis=1, keepdims=True)

    probe = raw(_anywhere(problem, 150, rng))
    return lambda points: (raw(points) - probe.mean()) / probe.std()
