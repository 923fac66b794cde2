"""Two endless, seeded lists of problems: one to tune on and one held out."""

import itertools
from collections.abc import Collection
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from benchmarks.scoring import gain
from benchmarks.training import functions, physical, shapes, tables
from benchmarks.training.problem import Problem
from benchmarks.training.process import Family, Process, box
from benchmarks.training.surfaces import shaped, standard_function
from nextrun.spec import Outcome

FAMILIES: dict[str, Family] = {
    "batch": physical.batch_reaction,
    "ligands": physical.ligand_choice,
    "flow": physical.flow_reaction,
    "equilibrium": physical.equilibrium_reactor,
    "fermentation": physical.fermentation,
    "design": physical.power_laws,
    "surface": shaped(shapes.polynomial, sides=(shapes.polynomial, shapes.polynomial, shapes.slope)),
    "slope": shaped(shapes.slope, sides=(shapes.waves, shapes.waves, shapes.bowl, shapes.polynomial)),
    "bowl": shaped(shapes.bowl),
    "peaks": shaped(shapes.peaks),
    "ridge": shaped(shapes.ridge),
    "cliff": shaped(shapes.cliff),
    "threshold": shaped(shapes.threshold),
    "waves": shaped(shapes.waves),
    "function": standard_function,
    "front": functions.standard_front,
    "screen": tables.screen,
    "grid": tables.grid,
    "scattered": tables.scattered,
    "mixture": tables.mixture,
}

# The families that each kind takes in turn.
KINDS = {
    "single": "function batch peaks ridge function fermentation cliff bowl function threshold ligands waves",
    "limits": "design slope batch function design surface flow peaks design equilibrium bowl fermentation",
    "multi": "flow surface bowl front batch design function surface equilibrium peaks fermentation ridge",
    "multi+limits": "design function batch surface flow bowl equilibrium",
    "failures": "function batch bowl peaks flow waves fermentation ridge",
    "high-dimensional": "peaks function fermentation bowl batch ridge waves",
    "table": "screen grid mixture screen scattered screen grid screen mixture scattered screen",
}

# Each stretch of the list has the kinds in the proportions of the comparison with peers.
ROUND = (
    *("single", "table", "multi", "limits", "table", "failures", "multi"),
    *("high-dimensional", "table", "single", "multi+limits", "limits", "multi", "table"),
)
NOISES = (0, 0.002, 0.002, 0.01, 0.01, 0.01, 0.02, 0.05, 0.05, 0.1, 0.2)
NOISY_SHARE, NOISY_SD = 0.3, (0.03, 0.12)  # of the campaigns; of the possible gain
LEAST_FEASIBLE = 0.03  # share of the space
LEAST_RANDOM_REGRET = 0.03  # if random runs do better than this, there is nothing to learn


def indices(count: int, kinds: Collection[str] = KINDS) -> list[int]:
    """The places in the list of its first `count` problems of these kinds."""
    if unknown := set(kinds) - set(KINDS):
        raise ValueError(f"No such kind: {', '.join(unknown)}. The kinds are {', '.join(KINDS)}.")
    return list(itertools.islice((i for i in itertools.count() if ROUND[i % len(ROUND)] in kinds), count))


def generate(index: int, holdout: bool = False) -> Problem:
    rounds, place = divmod(index, len(ROUND))
    kind = ROUND[place]
    families = KINDS[kind].split()
    family = families[(rounds * ROUND.count(kind) + ROUND[:place].count(kind)) % len(families)]
    name, rng = f"{'holdout' if holdout else 'train'}{index}", np.random.default_rng([holdout, index])
    while True:
        problem = _drawn(rng, name, kind, family)
        if _worthwhile(problem):
            return problem


def sometimes_noisy(problem: Problem, rng: Generator) -> Problem:
    """For fitting. The lists' noise goes by the interquartile range, which is small beside a narrow peak."""
    if rng.random() > NOISY_SHARE or problem.kind == "table" or len(problem.scale["reference"]) > 1:
        return problem
    lower, upper = np.nanquantile(problem.sample[:, 0], [0.25, 0.75])
    noise = rng.uniform(*NOISY_SD) * problem.scale["gain"] / (upper - lower or np.inf)
    return replace(problem, noise=noise if len(problem.outcomes) == 1 else min(noise, 0.2))


def _drawn(rng: Generator, name: str, kind: str, family: str) -> Problem:
    process = FAMILIES[family](rng)
    budget, batch = _effort(rng, kind, len(process.parameters))
    main, *others = process.goals
    others = rng.permutation(others).tolist()
    extra = {
        "multi": rng.choice([1, 1, 2]),
        "multi+limits": rng.choice([1, 1, 1, 2]),
        "table": rng.choice([0, 0, 0, 1]),
    }
    count = min(extra.get(kind, 0), len(others) - (kind == "multi+limits"))
    outcomes = [Outcome(name=response, goal=process.goals[response]) for response in [main, *others[:count]]]
    if "limits" in kind:
        process, limits = _limited(rng, process, others[count:][: rng.integers(1, 4)])
        outcomes += limits
    if kind == "failures":
        process = _failing(rng, process)
    if kind == "high-dimensional":
        process = _padded(rng, process, rng.choice([10, 12, 15, 20, 30, 40]))
    elif kind != "table" and rng.random() < 0.15:
        process = _padded(rng, process, rng.integers(1, 3))
    noise = 0.0 if kind == "table" else float(rng.choice(NOISES))
    return Problem(name, kind, family, process, tuple(outcomes), budget, batch, noise)


def _effort(rng: Generator, kind: str, size: int) -> tuple[int, int]:
    """The budget, in whole batches, and the batch size."""
    if kind == "high-dimensional":
        runs, batches = rng.uniform(60, 100), [4, 5, 5]
    elif kind == "table":
        runs, batches = rng.uniform(36, 56), [1, 2, 2, 3, 4, 4, 5, 5]
    else:
        runs, batches = (
            (20 + 5 * size) * rng.uniform(0.8, 1.25),
            [1, 1, 1, 2] if size < 4 else [1, 2, 2, 2, 3, 4, 5],
        )
    batch = int(rng.choice(batches))
    return batch * int(np.ceil(max(runs, 30) / batch)), batch


def _limited(rng: Generator, process: Process, names: list[str]) -> tuple[Process, list[Outcome]]:
    """Limits that each cut off part of the space. Some processes report them as margins from zero."""
    values = process.respond(process.sample(1024, rng))
    margins, offsets, limits = rng.random() < 0.3, np.zeros(values.shape[1]), []
    for name in names:
        j, share = list(process.goals).index(name), rng.uniform(0.15, 0.7) ** (1 / len(names) ** 0.5)
        side, quantile = ("max", share) if process.goals[name] == "min" else ("min", 1 - share)
        bound = float(f"{np.quantile(values[:, j], quantile):.3g}")
        offsets[j] = bound * margins
        limits.append(Outcome(name=name, **{side: bound - offsets[j]}))
    return replace(process, respond=lambda points: process.respond(points) - offsets), limits


def _failing(rng: Generator, process: Process) -> Process:
    """Runs fail in one or two regions, each shaped by two or three of the parameters.

    In most processes the edge of one passes the best settings, on either side: they are often extreme.
    """
    size, count, anywhere = len(process.parameters), rng.integers(1, 3), process.sample(2048, rng)
    sign = 1 if next(iter(process.goals.values())) == "min" else -1
    best = process.to_unit(anywhere[[(sign * process.respond(anywhere)[:, 0]).argmin()]])

    def region(beside: bool) -> shapes.Surface:
        used = rng.permutation(size)[: rng.integers(2, 4)]
        depth = rng.choice([shapes.slope, shapes.bowl, shapes.waves])(rng, len(used))
        depths, share = depth(rng.random((512, len(used)))), rng.uniform(0.15, 0.55) / count**0.7
        if (
            beside
            and abs(np.mean(depths < depth(best[:, used])) - share + 0.02) > 0.08
            and rng.random() > 0.01
        ):
            return region(beside)
        level = np.quantile(depths, share)
        return lambda unit: depth(unit[:, used]) < level

    regions = [region(beside=i == 0 and rng.random() < 0.6) for i in range(count)]

    def respond(points: np.ndarray) -> np.ndarray:
        fails = np.any([inside(process.to_unit(points)) for inside in regions], axis=0)
        return np.where(fails[:, None], np.nan, process.respond(points))

    return replace(process, respond=respond)


def _padded(rng: Generator, process: Process, count: int) -> Process:
    """The same process with parameters that do nothing mixed in."""
    parameters = process.parameters + box({f"inert{j}": (0, 1) for j in range(count)})
    order = rng.permutation(len(parameters))
    active = order.argsort()[: len(process.parameters)]
    return Process(
        tuple(parameters[j] for j in order), process.goals, lambda points: process.respond(points[:, active])
    )


def _worthwhile(problem: Problem) -> bool:
    """Whether limits bind, objectives conflict, and random runs neither solve it nor find nothing."""
    costs = problem.costs(problem.sample)
    feasible = costs[~np.isnan(costs[:, 0])]
    if len(feasible) < LEAST_FEASIBLE * len(costs) or not np.ptp(feasible, axis=0).all():
        return False
    if (
        problem.kind == "high-dimensional"
        and sum("inert" not in p.name for p in problem.process.parameters) < 4
    ):
        return False
    if "limits" in problem.kind and not _limits_bind(problem, costs):
        return False
    if costs.shape[1] > 1 and np.corrcoef(feasible.argsort(axis=0).argsort(axis=0).T).min() > 0.7:
        return False
    reference, best = np.array(problem.scale["reference"]), problem.scale["gain"]
    tries = np.random.default_rng(0).integers(len(costs), size=(15, problem.budget))
    typical = np.median([gain(costs[rows], reference) for rows in tries])
    return 0.1 * best < typical < (1 - LEAST_RANDOM_REGRET) * best


def _limits_bind(problem: Problem, costs: np.ndarray) -> bool:
    """Whether most of the settings that are best for the main objective break a limit."""
    sign = 1 if problem.outcomes[0].goal == "min" else -1
    return np.isnan(costs[np.argsort(sign * problem.sample[:, 0])[:20], 0]).mean() > 0.5
