"""From a seed to a case: a campaign file, its true process and its earlier runs."""

import random
from collections.abc import Sequence

from benchmarks.audit.features import FEATURES, measure
from benchmarks.audit.truth import Case
from benchmarks.audit.twins import TWINS


def generate(seed: int, including: Sequence[str] = ()) -> Case:
    """A case with 3 to 6 features, among them those that are asked for."""
    rng, twin = random.Random(seed), list(TWINS)[seed % len(TWINS)]
    # Without dates, the order of the rows stands for time, and so it may matter.
    features = _chosen(seed, rng.randint(3, 6), [*including, *["dates"] * (twin == "order")])
    parameters = {"heat": {"range": [50, 150]}, "hours": {"range": [2, 20]}}
    spec = {"seed": seed, "rules": [], "parameters": parameters, "outcomes": {}, "sheet": {}}
    case = Case(seed, features, twin, rng, rng.randint(8, 20), spec)
    measure(case, "output", lambda level: 100 * level, peaked=True, goal="max", unit="mg")
    for name in features:
        FEATURES[name].add(case)
    case.history = [case.make(case.draw(), day) for day in range(case.size)]
    for edit in case.edits:
        edit(case.history)
    return case


def _chosen(seed: int, count: int, required: list[str]) -> list[str]:
    """Each feature draws its own lot, so a new one leaves most seeds with the features that they had."""

    def lot(name: str) -> float:
        return random.Random(f"{seed} {name}").expovariate(FEATURES[name].weight)

    chosen = set(required)
    for name in sorted(FEATURES, key=lot):
        clashes = any(
            other in FEATURES[name].excludes or name in FEATURES[other].excludes for other in chosen
        )
        if len(chosen) < count and not clashes:
            chosen.add(name)
    return [name for name in FEATURES if name in chosen]
