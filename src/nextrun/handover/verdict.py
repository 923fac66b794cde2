"""The verdict on a confirmation. It rests on the stored record and its own runs, and on no model."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from scipy.special import ndtri

from nextrun.arrays import Bools
from nextrun.confirmation_record import PlannedSetting
from nextrun.errors import NextrunError
from nextrun.handover.comparison import Comparison, Finding, setting_effect
from nextrun.handover.frozen_spec import changed_limits, frozen_spec
from nextrun.handover.reasons import (
    FIND_CAUSE,
    KEEP_TO,
    LEARN,
    Reason,
    comparison_text,
    reading_texts,
    reason_for,
)
from nextrun.handover.settings import settings_text
from nextrun.records import Records, margin
from nextrun.runs import Confirmation
from nextrun.spec import Outcome
from nextrun.wording import ESTIMATE_DIGITS, counted, listed, runs_named, with_unit

State = Literal["pending", "confirmed", "not confirmed", "inconclusive"]

AGREEMENT = 0.98  # the chance that runs which follow the models are all found to agree with them
MOST_NAMED = 3


class Verdict:
    """What the runs of one confirmation show, against the limits and predictions that were stored."""

    def __init__(self, whole: Records, confirmation: Confirmation) -> None:
        self.confirmation, self.record, self._today = confirmation, confirmation.record, whole.spec
        self.spec, self._unreadable = frozen_spec(whole.spec, self.record)
        runs = whole.runs[confirmation.rows]
        self.runs = replace(runs, readings=runs.readings | confirmation.dropped)
        self.records = Records(self.spec, self.runs, whole.space)
        columns = whole.space.settings(self.records.points)
        self.settings = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        self.plans = {place: planned for planned in self.record.tested for place in planned.places}

    @property
    def state(self) -> State:
        return self._decision[0]

    @property
    def next_step(self) -> str:
        return next((reason.next_step for reason in self._decision[1]), "")

    @property
    def grounds(self) -> str:
        """The reasons for the verdict, as a clause."""
        if reasons := self._decision[1]:
            return _joined([reason.text for reason in reasons])
        within = ", within every limit" if self.spec.limits else ""
        return f"{self._named(self.runs.done)} gave what was predicted beforehand{within}"

    @property
    def sentence(self) -> str:
        """The verdict, its grounds, the settings that it is for, and the next step."""
        state = "" if self.state == "pending" else f"{self.state}: "
        text = f"{state}{self.grounds}. This is confirmation {self.confirmation.number}, {self.where}."
        return " ".join(filter(None, [text[0].upper() + text[1:], self.next_step, *self.remarks]))

    @property
    def where(self) -> str:
        """The settings that were to be confirmed, to follow a noun."""
        set_point = self.record.set_point
        at = settings_text(self.spec, set_point.settings) if set_point else ""
        if not self.record.corners:
            return f"at {at}"
        if set_point and set_point.places:
            return f"at {at}, and at or near corners of its window"
        return f"at or near corners of the window around {at}" if at else "at corners of the window"

    def is_for(self, settings: Mapping[str, Any]) -> bool:
        """Whether these are the settings of its set-point."""
        set_point = self.record.set_point
        return set_point is not None and not _moved(set_point.settings, {}, settings)

    def covers(self, settings: Mapping[str, Any]) -> bool:
        """Whether these settings lie in its window or, where a parameter has no range, at its set-point."""
        if (set_point := self.record.set_point) is None:
            return False
        contexts = {parameter.name for parameter in self.spec.parameters if parameter.context}
        ranges = {name: ends for name, ends in set_point.nearby.items() if name in contexts}
        ranges |= {name: (each.low, each.high) for name, each in self.record.window.items()}
        return not _moved(set_point.settings, ranges, settings)

    @cached_property
    def remarks(self) -> list[str]:
        """What a reviewer should know, though it does not change the verdict."""
        remarks = []
        if slight := [comparison_text(each) for each in self.comparisons if each.finding == "remark"]:
            remarks.append(f"Outside the prediction, but no failure: {_joined(slight)}.")
        if self.state == "confirmed":
            remarks += self._reservations()
        if changed := changed_limits(self._today, self.spec):
            remarks.append(f"It goes by the limits as they stood then. Today's differ for {listed(changed)}.")
        return remarks

    def _reservations(self) -> Iterator[str]:
        """Sentences on what "confirmed" could be wrongly taken to say."""
        if untested := dict.fromkeys(x.outcome.name for x in self.comparisons if x.finding == "untested"):
            yield f"For {listed(untested)} only the limits were tested: the prediction was too weak."
        for planned, own, means in self._means():
            if near := _moved(planned.settings, {}, means):
                had = self._mean_text(means, near) + " on average" * int(own.sum() > 1)
                yield f"The settings of {self._named(own)} were near the plan, at {had}."
        if (cancelled := self.runs.status == "cancelled").any():
            yield f"It leaves out cancelled {self._named(cancelled)}."
        if (corrected := self.confirmation.corrected).any():
            yield f"What was first recorded for {self._named(corrected)} has been changed."

    @cached_property
    def moved(self) -> list[list[str]]:
        """For each run, the parameters that were too far from the plan for it to count."""
        plans = (self.plans[place] for place in range(len(self.runs)))
        return [_moved(x.settings, x.nearby, had) for x, had in zip(plans, self.settings, strict=True)]

    @cached_property
    def _counting(self) -> Bools:
        """For each run, whether it is done, and was near enough to its plan."""
        return np.asarray(self.runs.done & ~np.array(list(map(bool, self.moved))))

    @cached_property
    def comparisons(self) -> list[Comparison]:
        """One for each outcome at each planned setting that has both readings and a prediction."""
        compared = [(planned, o) for planned in self.record.tested for o in self._judged(planned)]
        sigmas = float(ndtri(1 - (1 - AGREEMENT) / 2 / max(len(compared), 1)))
        found = []
        for planned, outcome in compared:
            name, readings = outcome.name, self.records.readings(outcome.name)
            places = np.array(
                [i for i in planned.places if self._counting[i] and np.isfinite(readings.value[i])]
            )
            if len(places) and (prediction := planned.predictions.get(name)):
                effects = np.array([setting_effect(planned, name, self.settings[i]) for i in places])
                specified, numbers = self.record.outcomes[name], self.runs.number[places]
                found.append(
                    Comparison(outcome, specified, prediction, numbers, readings[places], effects, sigmas)
                )
        return found

    def _judged(self, planned: PlannedSetting) -> list[Outcome]:
        """The outcomes whose readings at a setting are compared with a prediction.

        A window promises nothing about goals, so at its corners only limits count. A formula with no
        prediction is judged by its parts, and one of the settings alone has nothing to predict.
        """
        judged: dict[str, Outcome] = {}
        limits = [o.model_copy(update={"goal": None}) for o in self.spec.steering if o.limited]
        for outcome in self.spec.steering if planned is self.record.set_point else limits:
            parts = self.spec.measured_parts(outcome.name)
            by_parts = outcome.name not in planned.predictions and outcome.formula
            judged |= {each.name: each for each in (parts if by_parts else [outcome])}
        return list(judged.values())

    @cached_property
    def _decision(self) -> tuple[State, list[Reason]]:
        """A run that failed or missed a limit settles it, whatever the others go on to show."""
        if faults := list(self._faults()):
            return "not confirmed", faults + ([] if self.runs.pending.any() else self._found("short"))
        if self.runs.pending.any():
            return "pending", [Reason(f"waiting for the results of {self._named(self.runs.pending)}")]
        if short := self._found("short"):
            return "not confirmed", short
        reasons = [*self._gaps(), *self._found("unproven", "unreliable", "wide", "scattered", "off")]
        return ("inconclusive", reasons) if reasons else ("confirmed", [])

    def _faults(self) -> Iterator[Reason]:
        """The runs that failed or missed a limit."""
        if self.runs.failed.any():
            yield Reason(f"{self._named(self.runs.failed)} failed", FIND_CAUSE)
        for outcome in self.spec.limits:
            if (missed := self.runs.finished & (self.records.margins(outcome) < 0)).any():
                texts = self._reading_texts(outcome, missed)
                yield Reason(
                    f"{self._named(missed)} missed the limit on {outcome.name}, with {texts}", FIND_CAUSE
                )

    def _gaps(self) -> Iterator[Reason]:
        """What the runs or the record lack, for a confirmation."""
        done = self.runs.done
        if self._unreadable:
            step = "Put back what the formula names, or confirm again."
            yield Reason("a formula that it went by cannot be worked out under today's campaign file", step)
        yield from self._cancellations()
        for place in np.flatnonzero(done):
            if moved := self.moved[place]:
                had = settings_text(self.spec, {name: self.settings[place][name] for name in moved})
                text = f"run {self.runs.number[place]} was made at {had}, and not as planned"
                yield Reason(text, KEEP_TO)
        for planned, own, means in self._means():
            if moved := _moved(planned.settings, planned.nearby_mean, means):
                had = self._mean_text(means, moved)
                yield Reason(f"{self._named(own)} were made at {had} on average, and not as planned", KEEP_TO)
        for outcome in self.spec.steering:
            # A curve's distance can be worked out without one of its points, so its parts are asked first.
            for needed in (self.spec.measured_parts(outcome.name), [outcome]):
                lacking = {each.name: done & self._unread(each) for each in needed}
                if (unread := np.any(list(lacking.values()), axis=0)).any():
                    names = [name for name, runs in lacking.items() if runs.any()]
                    text = f"{listed(names)} {'are' if names[1:] else 'is'} missing for {self._named(unread)}"
                    yield Reason(text, "Record what is missing.")
                    break
            unknown = np.isnan(
                self.records.margins(outcome) if outcome.limited else self.records.values(outcome.name)
            )
            if (vague := done & ~unread & unknown).any():
                text = f"{outcome.name} of {self._named(vague)} is only a bound, which proves nothing here"
                yield Reason(text, "Measure it more exactly, and correct the reading.")
        yield from dict.fromkeys(self._unpredicted())

    def _unread(self, outcome: Outcome) -> Bools:
        return np.asarray(np.isnan(self.records.readings(outcome.name).ends).all(axis=1))

    def _means(self) -> Iterator[tuple[PlannedSetting, Bools, dict[str, float]]]:
        """Each planned setting, the runs that count for it, and the means of the numbers that they had."""
        for planned in self.record.tested:
            if (own := self._counting & np.isin(np.arange(len(self.runs)), planned.places)).any():
                yield planned, own, {x: self.runs.settings[x][own].mean() for x in planned.nearby_mean}

    def _cancellations(self) -> Iterator[Reason]:
        """Cancelled runs that leave a setting untested, or that had a result: any verdict could be had so."""
        cancelled = self.runs.status == "cancelled"
        if cancelled.all():
            yield Reason("every run was cancelled", "Confirm again.")
            return
        for place in np.flatnonzero(cancelled).tolist():
            run, planned = f"run {self.runs.number[place]}", self.plans[place]
            if self.confirmation.once_finished[place]:
                yield Reason(f"{run} was cancelled once its result was known", "Confirm again.")
            elif cancelled[list(planned.places)].all():
                where = "the set-point" if planned is self.record.set_point else "its corner"
                yield Reason(f"{run} was cancelled, which leaves {where} untested", "Confirm again.")

    def _unpredicted(self) -> Iterator[Reason]:
        """Outcomes that had no prediction, or one outside their limits."""
        for planned in self.record.tested:
            for outcome in self._judged(planned):
                if prediction := planned.predictions.get(outcome.name):
                    if margin(outcome, np.array(prediction.expected)) < 0:
                        yield Reason(f"{outcome.name} was expected to miss its limit", LEARN)
                elif not (
                    outcome.values or (self.record.outcomes[outcome.name].always_met and outcome.goal is None)
                ):
                    yield Reason(f"too little was known to predict {outcome.name}", LEARN)

    def _found(self, *findings: Finding) -> list[Reason]:
        found = (each for finding in findings for each in self.comparisons if each.finding == finding)
        return list(dict.fromkeys(map(reason_for, found)))

    def _mean_text(self, means: Mapping[str, float], names: list[str]) -> str:
        return settings_text(self.spec, {name: float(f"{means[name]:.{ESTIMATE_DIGITS}g}") for name in names})

    def _named(self, which: Bools) -> str:
        return runs_named(self.runs.number[which])

    def _reading_texts(self, outcome: Outcome, which: Bools) -> str:
        """The readings that missed a limit. For a safety limit one replicate is enough, whatever the mean."""
        readings = self.records.readings(outcome.name)[which]
        if outcome.safety and (readings.count > 1).any():
            return "a single reading outside it"
        return with_unit(listed(reading_texts(outcome, readings)), outcome)


def verdicts(records: Records) -> list[Verdict]:
    """The verdict on each confirmation, oldest first."""
    return [Verdict(records.whole, confirmation) for confirmation in records.whole.runs.confirmations]


def verdict_on(records: Records, wanted: int | None) -> Verdict:
    """The confirmation with a number that the user gave, or the latest."""
    if not (found := verdicts(records)):
        raise NextrunError("There is no confirmation to hand over yet. Plan its runs first, with confirm.")
    numbered: dict[int | None, Verdict] = {None: found[-1], **dict(enumerate(found, start=1))}
    if not np.isscalar(wanted or 0) or wanted not in numbered:
        raise NextrunError(f"There is no confirmation {wanted!r}. The latest is number {len(found)}.")
    return numbered[wanted]


def _moved(
    planned: Mapping[str, Any], nearby: Mapping[str, tuple[float, float]], settings: Mapping[str, Any]
) -> list[str]:
    """The parameters whose values in `settings` are neither the planned ones nor within `nearby`."""

    def near(name: str, value: Any) -> bool:
        if isinstance(wanted := planned.get(name), str | None) or isinstance(value, str):
            return bool(value == wanted)
        low, high = nearby.get(name, (wanted, wanted))
        return bool(low <= value <= high) or math.isclose(value, wanted)

    return [name for name, value in settings.items() if value is not None and not near(name, value)]


def _joined(texts: list[str]) -> str:
    more = [f"and {counted(len(texts) - MOST_NAMED, 'other reason')}"] if len(texts) > MOST_NAMED else []
    return "; ".join(texts[:MOST_NAMED] + more)
