"""What to do next, in plain sentences, the most urgent first."""

import numpy as np

from nextrun.analysis.best import settings_text
from nextrun.analysis.checks import Z90, trust_sentences
from nextrun.analysis.ranking import Ranking
from nextrun.analysis.stopping import Gain
from nextrun.planner import safety_warnings
from nextrun.wording import (
    amount,
    counted,
)


def advice(ranking: Ranking, gain: Gain) -> list[str]:
    if not ranking.runs.finished.any():
        return [_first_step(ranking)]
    sentences = [
        *safety_warnings(ranking.surrogates),
        *(typo.sentence for typo in ranking.typos),
        *_luck_sentences(ranking),
        gain.sentence,
        *trust_sentences(ranking.checks),
    ]
    if ranking.assumed and ranking.informed:
        sentences.append(f"Estimates are for {settings_text(ranking.assumed)}, as in the latest run.")
    return sentences


def _luck_sentences(ranking: Ranking) -> list[str]:
    """The best of many noisy runs is often just the luckiest."""
    if len(ranking.spec.objectives) != 1 or not len(ranking.best):
        return []
    surrogates, objective, row = ranking.surrogates, ranking.spec.objectives[0], ranking.best[0]
    expected, sd = surrogates.outcome(objective.name, surrogates.points[[row]])
    luck = surrogates.costs({objective.name: expected})[0, 0] - ranking.costs[row, 0]
    noise = surrogates.noise(objective.name) / np.sqrt(ranking.replicates[row])
    if objective.formula or luck <= Z90 * np.hypot(sd[0], noise):
        return []
    return [
        f"Run {ranking.runs.number[row]} was probably lucky: the model expects "
        f"{objective.name} = {amount(expected[0], objective)} if it is repeated."
    ]


def _first_step(ranking: Ranking) -> str:
    if pending := int(ranking.runs.pending.sum()):
        return f"Do the {counted(pending, 'pending run')} and record the results."
    if ranking.spec.safety_limits:
        return "Record at least one run that is known to be safe, then ask for suggestions."
    return "Record any earlier data that you have, then ask for suggestions."
