"""What to do next, in plain sentences, the most urgent first."""

import numpy as np

from nextrun.analysis.best import settings_text
from nextrun.analysis.checks import Z90, trust_sentences
from nextrun.analysis.gain import Gain
from nextrun.analysis.standing import Standing
from nextrun.planner import safety_warnings
from nextrun.wording import (
    amount,
    counted,
)


def advice(standing: Standing, gain: Gain) -> list[str]:
    if not standing.runs.finished.any():
        return [_first_step(standing)]
    sentences = [
        *safety_warnings(standing.surrogates),
        *(typo.sentence for typo in standing.typos),
        *_luck_sentences(standing),
        gain.sentence,
        *trust_sentences(standing.checks),
    ]
    if standing.assumed and standing.informed:
        sentences.append(f"Estimates are for {settings_text(standing.assumed)}, as in the latest run.")
    return sentences


def _luck_sentences(standing: Standing) -> list[str]:
    """The best of many noisy runs is often just the luckiest."""
    if len(standing.spec.objectives) != 1 or not len(standing.best):
        return []
    surrogates, objective, row = standing.surrogates, standing.spec.objectives[0], standing.best[0]
    expected, sd = surrogates.outcome(objective.name, surrogates.points[[row]])
    luck = surrogates.costs({objective.name: expected})[0, 0] - standing.costs[row, 0]
    noise = surrogates.noise(objective.name) / np.sqrt(standing.replicates[row])
    if objective.formula or luck <= Z90 * np.hypot(sd[0], noise):
        return []
    return [
        f"Run {standing.runs.number[row]} was probably lucky: the model expects "
        f"{objective.name} = {amount(expected[0], objective)} if it is repeated."
    ]


def _first_step(standing: Standing) -> str:
    if pending := int(standing.runs.pending.sum()):
        return f"Do the {counted(pending, 'pending run')} and record the results."
    if standing.spec.safety_limits:
        return "Record at least one run that is known to be safe, then ask for suggestions."
    return "Record any earlier data that you have, then ask for suggestions."
