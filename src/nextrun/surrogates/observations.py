"""From the runs to an outcome's observations: what was read, how exactly, when and in which blocks."""

import math

import numpy as np

from nextrun.arrays import Floats
from nextrun.models import Observations
from nextrun.readings import Readings
from nextrun.records import Records, grade_edges, grade_of
from nextrun.spec import Outcome


def observe(records: Records, outcome: Outcome) -> Observations:
    """Of the finished runs that have a reading of it."""
    rows = records.measured(outcome.name)
    readings = records.readings(outcome.name)[rows]
    stated, counts = readings.noise, readings.count
    if outcome.noise_sd is not None:
        stated = outcome.noise_sd / np.sqrt(counts)
    learnt, timeline = np.isnan(stated), records.timeline
    age = timeline.age_as_listed if records.spec.bears_on_safety(outcome.name) else timeline.age
    return Observations(
        records.x[rows],
        readings.value,
        *_intervals(outcome, readings),
        known_sd=np.where(learnt, 0, stated),
        learnt_share=learnt * counts.max(initial=1) / counts,
        age=age[rows],
        blocks=timeline.blocks[rows],
        rank=records.rank[rows],
    )


def _intervals(outcome: Outcome, readings: Readings) -> tuple[Floats, Floats]:
    if outcome.grades is None:
        return readings.ends[:, 0], readings.ends[:, 1]
    grade, edges = grade_of(outcome, readings.value), grade_edges(outcome)
    low, high = edges[grade], edges[grade + 1]
    return np.where(readings.side < 0, -math.inf, low), np.where(readings.side > 0, math.inf, high)
