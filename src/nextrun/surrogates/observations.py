"""From the runs to an outcome's observations: what was read, how exactly, when and in which blocks."""

import math

import numpy as np

from nextrun.arrays import Floats, Ints
from nextrun.models import Observations
from nextrun.records import Timeline, grade_edges, grade_of
from nextrun.runs import Runs
from nextrun.spec import Outcome


def observe(
    outcome: Outcome, runs: Runs, rows: Ints, x: Floats, y: Floats, timeline: Timeline, rank: Floats
) -> Observations:
    """Of some runs. The arrays have an entry for every run."""
    name, y = outcome.name, y[rows]
    stated = runs.noise[name][rows] if name in runs.noise else np.full(len(rows), np.nan)
    counts = runs.replicates[name][rows].clip(min=1) if name in runs.replicates else np.ones(len(rows))
    if outcome.noise_sd is not None:
        stated = outcome.noise_sd / np.sqrt(counts)
    learnt = np.isnan(stated)
    return Observations(
        x[rows],
        y,
        *_intervals(outcome, y, runs.bounds[name][rows] if name in runs.bounds else None),
        known_sd=np.where(learnt, 0, stated),
        learnt_share=learnt * counts.max() / counts,
        age=timeline.age[rows],
        blocks=timeline.blocks[rows],
        rank=rank[rows],
    )


def _intervals(outcome: Outcome, y: Floats, sides: Ints | None) -> tuple[Floats, Floats]:
    low, high = y, y
    if outcome.grades is not None:
        grade = grade_of(outcome, y)
        low, high = grade_edges(outcome)[grade], grade_edges(outcome)[grade + 1]
    if sides is not None:
        low, high = np.where(sides < 0, -math.inf, low), np.where(sides > 0, math.inf, high)
    return low, high
