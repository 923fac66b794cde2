"""Each model set against runs that it has not seen: can it be trusted yet?"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from nextrun.arrays import Floats, Ints
from nextrun.records import sign_of
from nextrun.spec import Outcome
from nextrun.surrogates import Z90, Surrogates
from nextrun.wording import change_text, listed, percent

Verdict = Literal["early", "constant", "poor", "rough", "good"]

FEWEST_READINGS = 8
GOOD, ROUGH = 0.8, 0.4  # shares of the variance explained
LEAST_COVERAGE = 0.7  # of 90% intervals, below which a model is too sure of itself
FEW_REPLICATES = 0.1  # of the readings: too few to flatter a model
MOST_DETAILED = 3

VERDICTS: dict[Verdict, str] = {
    "good": "Predictions of {} can be trusted near the runs so far",
    "rough": "Predictions of {} are only a rough guide",
    "poor": "Do not rely on predictions of {} yet",
    "early": f"Do not rely on predictions of {{}} yet: a check takes {FEWEST_READINGS} different runs",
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
    stated: Floats  # each reading's own standard deviation, or 0

    @cached_property
    def errors(self) -> Floats:
        return self.measured - self.predicted

    @cached_property
    def explained(self) -> float:
        """The share of the variance. A reading with a wide error bar of its own counts for less."""
        return self._explained_by(self.predicted)

    def _explained_by(self, predicted: Floats) -> float:
        weights = 1 / (1 + (self.stated / np.median(self.sd).clip(1e-100)) ** 2)
        spread = self.measured - np.average(self.measured, weights=weights)
        return float(1 - (weights @ (self.measured - predicted) ** 2) / (weights @ spread**2))

    @cached_property
    def verdict(self) -> Verdict:
        if len(self.rows) < FEWEST_READINGS:
            return "early"
        if np.ptp(self.measured) == 0:
            return "constant"
        if self.explained >= GOOD and np.mean(np.abs(self.errors) <= Z90 * self.sd) >= LEAST_COVERAGE:
            return "good"
        # A forecast that is worse than the worst reading misleads no one who seeks the goal.
        sign = sign_of(self.outcome)
        beyond = np.maximum(sign * self.predicted - (sign * self.measured).max(), 0)
        return "rough" if self._explained_by(self.predicted - sign * beyond) >= ROUGH else "poor"


def check_model(surrogates: Surrogates, outcome: Outcome) -> Check:
    rows, predicted, sd = surrogates.leave_one_out(outcome.name)
    readings = surrogates.readings(outcome.name)[rows]
    values, agrees = readings.value, readings.side * (predicted - readings.value) > 0  # with a bound
    return Check(
        outcome, rows, values, np.where(agrees, values, predicted), sd, np.nan_to_num(readings.noise)
    )


def without_replicates(surrogates: Surrogates, check: Check) -> Check:
    """The same check on the mean of each setting. Any model can predict a run from its own replicate.

    Where readings have shifted or drifted, a later run at the same setting is no replicate.
    """
    if (model := surrogates.model(check.outcome.name)) and model.corrected:
        return check
    _, first, group = np.unique(
        surrogates.space.keys(surrogates.points[check.rows]), return_index=True, return_inverse=True
    )
    if len(first) >= (1 - FEW_REPLICATES) * len(group):
        return check
    rows, runs = check.rows[first], surrogates.runs[check.rows]
    means = {name: readings.pooled(group)[first] for name, readings in runs.readings.items()}
    averaged = Surrogates(surrogates.spec, replace(runs[first], readings=means))
    again = check_model(averaged, check.outcome)
    return replace(again, rows=rows[again.rows])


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
    error = change_text(float(np.mean(np.abs(check.errors))), check.outcome)
    misses = f"The model misses a run that it has not seen by {error} on average"
    if check.verdict == "poor":
        return f"{misses}. More runs will help, unless the cause is noise or something that is not recorded."
    return f"{misses}, and explains {percent(check.explained)} of the variation."
