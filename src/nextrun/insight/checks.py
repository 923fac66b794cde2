"""Each model set against runs that it has not seen: can it be trusted yet?"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from nextrun.arrays import Floats, Ints
from nextrun.planning import Belief
from nextrun.spec import Outcome
from nextrun.wording import SPREAD_DIGITS, amount, listed, percent

Verdict = Literal["early", "constant", "poor", "rough", "good"]

Z90 = 1.6449  # half the width of a 90% interval, in standard deviations
FEWEST_READINGS = 8
GOOD, ROUGH = 0.8, 0.4  # shares of the variance explained
LEAST_COVERAGE = 0.7  # of 90% intervals, below which a model is too sure of itself
MOST_DETAILED = 3

VERDICTS: dict[Verdict, str] = {
    "good": "Predictions of {} can be trusted near the runs so far",
    "rough": "Predictions of {} are only a rough guide",
    "poor": "Do not rely on predictions of {} yet",
    "early": f"Do not rely on predictions of {{}} yet, as it takes {FEWEST_READINGS} results to check them",
    "constant": "Nothing has been learnt about {}, as every result is the same",
}


@dataclass(frozen=True, eq=False)
class Check:
    """One outcome's readings, each beside the prediction made from all the others."""

    outcome: Outcome
    rows: Ints
    measured: Floats
    predicted: Floats
    sd: Floats

    @cached_property
    def errors(self) -> Floats:
        return self.measured - self.predicted

    @cached_property
    def explained(self) -> float:
        return float(1 - np.mean(self.errors**2) / np.var(self.measured))

    @cached_property
    def verdict(self) -> Verdict:
        if len(self.rows) < FEWEST_READINGS:
            return "early"
        if np.ptp(self.measured) == 0:
            return "constant"
        if self.explained >= GOOD and np.mean(np.abs(self.errors) <= Z90 * self.sd) >= LEAST_COVERAGE:
            return "good"
        return "rough" if self.explained >= ROUGH else "poor"


def check_model(belief: Belief, outcome: Outcome) -> Check:
    rows, predicted, sd = belief.leave_one_out(outcome.name)
    return Check(outcome, rows, belief.values(outcome.name)[rows], predicted, sd)


def trust_sentences(checks: list[Check]) -> list[str]:
    """With the evidence where there are few models, or few objectives; the rest are grouped by verdict."""
    few = [check for check in checks if len(checks) <= 2 or check.outcome.goal is not None]
    detailed = [c for c in few if len(few) <= MOST_DETAILED and c.verdict not in ("early", "constant")]
    sentences = [f"{VERDICTS[c.verdict].format(c.outcome.name)}. {_evidence(c)}" for c in detailed]
    for verdict, template in VERDICTS.items():
        if names := [c.outcome.name for c in checks if c.verdict == verdict and c not in detailed]:
            sentences.append(template.format(listed(names, len(names))) + ".")
    return sentences


def _evidence(check: Check) -> str:
    error = amount(float(np.mean(np.abs(check.errors))), check.outcome, SPREAD_DIGITS)
    misses = f"The model misses a run that it has not seen by {error} on average"
    if check.verdict == "poor":
        return f"{misses}. More runs will help, unless the cause is noise or something that is not recorded."
    return f"{misses}, and explains {percent(check.explained)} of the variation."
