"""Each model set against runs that it has not seen: can it be trusted, and which readings look mistyped?"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from nextrun.arrays import Bools, Floats, Ints
from nextrun.insight.standing import Standing
from nextrun.insight.wording import (
    SPREAD_DIGITS,
    amount,
    counted,
    listed,
    number,
    percent,
    setting_text,
    with_unit,
)
from nextrun.spec import Outcome

Verdict = Literal["early", "constant", "poor", "rough", "good"]

Z90 = 1.6449  # half the width of a 90% interval, in standard deviations
FEWEST_READINGS = 8
GOOD, ROUGH = 0.8, 0.4  # shares of the variance explained
LEAST_COVERAGE = 0.7  # of 90% intervals, below which a model is too sure of itself
SUSPECT_SIGMAS = 5.0
MOST_SUSPECTS = 5  # for each outcome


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
    def coverage(self) -> float:
        return float(np.mean(np.abs(self.errors) <= Z90 * self.sd))

    @cached_property
    def verdict(self) -> Verdict:
        if len(self.rows) < FEWEST_READINGS:
            return "early"
        if np.ptp(self.measured) == 0:
            return "constant"
        if self.explained >= GOOD and self.coverage >= LEAST_COVERAGE:
            return "good"
        return "rough" if self.explained >= ROUGH else "poor"

    @cached_property
    def suspect(self) -> Bools:
        """Readings far from their prediction, by the model's own measure and by the other readings' errors."""
        suspect = np.zeros(len(self.rows), dtype=bool)
        if self.verdict in ("early", "constant"):
            return suspect
        surprise = np.abs(self.errors) / self.sd
        worst = np.argsort(-surprise)[:MOST_SUSPECTS]
        suspect[worst] = surprise[worst] > SUSPECT_SIGMAS
        return suspect


def check_model(standing: Standing, outcome: Outcome) -> Check:
    rows, predicted, sd = standing.belief.leave_one_out(outcome.name)
    return Check(outcome, rows, standing.belief.values(outcome.name)[rows], predicted, sd)


def check_models(standing: Standing) -> list[Check]:
    return [check_model(standing, outcome) for outcome in standing.modelled]


def trust_sentences(checks: list[Check]) -> list[str]:
    early = [check.outcome.name for check in checks if check.verdict == "early"]
    sentences = [_trust_sentence(check) for check in checks if check.verdict != "early"]
    if early:
        sentences.append(
            f"Do not rely on predictions of {listed(early)} yet: "
            f"it takes {FEWEST_READINGS} results to check a model."
        )
    return sentences


def typo_sentences(standing: Standing, check: Check) -> list[str]:
    outcome = check.outcome
    return [
        f"Check run {standing.runs.number[check.rows[i]]} for a typing mistake: {outcome.name} is "
        f"{with_unit(setting_text(check.measured[i]), outcome)}, where the other runs point to "
        f"{number(check.predicted[i], 3)} ± {amount(Z90 * check.sd[i], outcome, SPREAD_DIGITS)}."
        for i in np.flatnonzero(check.suspect)
    ]


def _trust_sentence(check: Check) -> str:
    name = check.outcome.name
    if check.verdict == "constant":
        return f"All {counted(len(check.rows), 'result')} for {name} are the same, so its model has learnt nothing."
    error = amount(float(np.mean(np.abs(check.errors))), check.outcome, SPREAD_DIGITS)
    if check.verdict == "poor":
        return (
            f"Do not rely on the model of {name} yet: it misses a run that it has not seen by {error} on "
            "average, which is little better than guessing. More runs help, unless the cause is noise or "
            "a setting that is not recorded."
        )
    verdict = "can be trusted near the runs so far" if check.verdict == "good" else "is a rough guide"
    return (
        f"The model of {name} {verdict}: it misses a run that it has not seen by {error} on average, "
        f"and explains {percent(check.explained)} of the variation."
    )
