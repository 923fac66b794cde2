"""The verdict on a confirmation. It rests on the stored record and its own runs, and on no model."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy.special import ndtri

from nextrun.arrays import Bools, Floats
from nextrun.confirmation_record import PlannedSetting
from nextrun.errors import NextrunError
from nextrun.handover.comparison import Comparison, Finding, setting_effect
from nextrun.handover.frozen_spec import changed_limits, frozen_spec
from nextrun.readings import Readings
from nextrun.records import Records, margin
from nextrun.runs import Confirmation
from nextrun.spec import Outcome
from nextrun.spec.stored_reading import SIGNS
from nextrun.wording import MEASURED_DIGITS, counted, listed, number, runs_named, setting_text, with_unit

State = Literal["pending", "confirmed", "not confirmed", "inconclusive"]

AGREEMENT = 0.98  # the chance that runs which follow the models are all found to agree with them
MOST_NAMED, SETTINGS_SHOWN = 3, 20

_LEARN = "Make more runs near this setting, then confirm again."
_FIND_CAUSE = (
    "Look for the cause. If there was no mistake, ask for more runs, then confirm the new set-point."
)


class Reason(NamedTuple):
    text: str  # a clause
    next_step: str = ""


class Verdict:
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
        """Why, as a clause."""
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
        at = self.settings_text(set_point.settings) if set_point else ""
        if not self.record.corners:
            return f"at {at}"
        if set_point and set_point.places:
            return f"at {at}, and at or near corners of its window"
        return f"at or near corners of the window around {at}" if at else "at corners of the window"

    def settings_text(self, settings: Mapping[str, Any]) -> str:
        given = (p for p in self.spec.parameters if settings.get(p.name) is not None)
        return listed(
            (f"{p.name} = {with_unit(setting_text(settings[p.name]), p)}" for p in given), SETTINGS_SHOWN
        )

    def is_for(self, settings: Mapping[str, Any]) -> bool:
        """Whether these are the settings of its set-point."""
        set_point = self.record.set_point
        return set_point is not None and not _moved(set_point.model_copy(update={"nearby": {}}), settings)

    @cached_property
    def remarks(self) -> list[str]:
        """What a reviewer should know, though it does not change the verdict."""
        remarks = []
        if slight := [_comparison_text(each) for each in self.comparisons if each.finding == "remark"]:
            remarks.append(f"A little outside the prediction, which is no failure: {_joined(slight)}.")
        if (cancelled := self.runs.status == "cancelled").any() and self.state == "confirmed":
            remarks.append(f"It leaves out cancelled {self._named(cancelled)}.")
        if changed := changed_limits(self._today, self.spec):
            remarks.append(f"It goes by the limits as they stood then. Today's differ for {listed(changed)}.")
        return remarks

    @cached_property
    def moved(self) -> list[list[str]]:
        """For each run, the parameters that were too far from the plan for it to count."""
        return [_moved(self.plans[place], settings) for place, settings in enumerate(self.settings)]

    @cached_property
    def comparisons(self) -> list[Comparison]:
        counting = self.runs.done & ~np.array(list(map(bool, self.moved)))
        compared = [(planned, o) for planned in self.record.tested for o in self._judged(planned)]
        sigmas = float(ndtri(1 - (1 - AGREEMENT) / 2 / max(len(compared), 1)))
        found = []
        for planned, outcome in compared:
            name, readings = outcome.name, self.records.readings(outcome.name)
            places = np.array([i for i in planned.places if counting[i] and np.isfinite(readings.value[i])])
            if len(places) and (prediction := planned.predictions.get(name)):
                effects = np.array([setting_effect(planned, name, self.settings[i]) for i in places])
                specified, numbers = self.record.outcomes[name], self.runs.number[places]
                found.append(
                    Comparison(outcome, specified, prediction, numbers, readings[places], effects, sigmas)
                )
        return found

    def _judged(self, planned: PlannedSetting) -> list[Outcome]:
        """The outcomes with a goal or a limit. A formula with no prediction is judged by its parts.

        A window promises nothing about goals, so at its corners only limits count.
        """
        judged: dict[str, Outcome] = {}
        limits = [outcome.model_copy(update={"goal": None}) for outcome in self.spec.limits]
        for outcome in self.spec.steering if planned is self.record.set_point else limits:
            parts = self.spec.measured_parts(outcome.name)
            by_parts = outcome.name not in planned.predictions and outcome.formula
            judged |= {each.name: each for each in (parts if by_parts else [outcome])}
        return list(judged.values())

    @cached_property
    def _decision(self) -> tuple[State, list[Reason]]:
        """A run that failed or missed a limit settles it, whatever the others go on to show."""
        if faults := list(self._faults(self.runs.finished)):
            return "not confirmed", faults + ([] if self.runs.pending.any() else self._found("short"))
        if self.runs.pending.any():
            return "pending", [Reason(f"waiting for the results of {self._named(self.runs.pending)}")]
        if short := self._found("short"):
            return "not confirmed", short
        reasons = [*self._gaps(), *self._found("unproven", "unreliable", "wide", "scattered", "off")]
        return ("inconclusive", reasons) if reasons else ("confirmed", [])

    def _faults(self, among: Bools) -> Iterator[Reason]:
        failed = self.runs.failed | (self.runs.status == "cancelled") & self.confirmation.once_failed
        if (among & failed).any():
            yield Reason(f"{self._named(among & failed)} failed", _FIND_CAUSE)
        for outcome in self.spec.limits:
            if (missed := among & (self.records.margins(outcome) < 0)).any():
                texts = self._reading_texts(outcome, missed)
                yield Reason(
                    f"{self._named(missed)} missed the limit on {outcome.name}, with {texts}", _FIND_CAUSE
                )

    def _gaps(self) -> Iterator[Reason]:
        """What the runs or the record lack, for a confirmation."""
        done = self.runs.done
        if self._unreadable:
            step = "Put back what the formula names, or confirm again."
            yield Reason("a formula that it went by cannot be worked out under today's campaign file", step)
        if not done.any():
            yield Reason("every run was cancelled", "Confirm again.")
        for fault in self._faults(self.runs.status == "cancelled"):
            yield Reason(f"cancelled {fault.text}", "Confirm again.")
        for place in np.flatnonzero(done):
            if moved := self.moved[place]:
                had = (
                    self.settings_text({name: self.settings[place][name] for name in moved})
                    or "other settings"
                )
                text = f"run {self.runs.number[place]} was made at {had}, and not as planned"
                yield Reason(text, "Confirm again, and keep to the planned settings.")
        for outcome in self.spec.steering:
            unread = done & np.isnan(self.records.readings(outcome.name).ends).all(axis=1)
            if unread.any():
                yield Reason(
                    f"{outcome.name} is missing for {self._named(unread)}", "Record what is missing."
                )
            unknown = np.isnan(
                self.records.margins(outcome) if outcome.limited else self.records.values(outcome.name)
            )
            if (vague := done & ~unread & unknown).any():
                text = f"{outcome.name} of {self._named(vague)} is only a bound, which proves nothing here"
                yield Reason(text, "Measure it more exactly, and correct the reading.")
        yield from dict.fromkeys(self._unpredicted())

    def _unpredicted(self) -> Iterator[Reason]:
        for planned in self.record.tested:
            for outcome in self._judged(planned):
                if prediction := planned.predictions.get(outcome.name):
                    if margin(outcome, np.array(prediction.expected)) < 0:
                        yield Reason(f"{outcome.name} was expected to miss its limit", _LEARN)
                elif not (
                    outcome.values or (self.record.outcomes[outcome.name].always_met and outcome.goal is None)
                ):
                    yield Reason(f"too little was known to predict {outcome.name}", _LEARN)

    def _found(self, *findings: Finding) -> list[Reason]:
        found = (each for finding in findings for each in self.comparisons if each.finding == finding)
        return list(dict.fromkeys(map(_reason, found)))

    def _named(self, which: Bools) -> str:
        return runs_named(self.runs.number[which])

    def _reading_texts(self, outcome: Outcome, which: Bools) -> str:
        """Against a safety limit each replicate counts, so their mean may not show the miss."""
        readings = self.records.readings(outcome.name)[which]
        if outcome.safety and (readings.count > 1).any():
            return "a single reading outside it"
        return with_unit(listed(reading_texts(outcome, readings)), outcome)


def verdicts(records: Records) -> list[Verdict]:
    """One for each confirmation, oldest first."""
    return [Verdict(records.whole, confirmation) for confirmation in records.whole.runs.confirmations]


def verdict_on(records: Records, wanted: int | None) -> Verdict:
    """The confirmation with a number that the user gave, or the latest."""
    if not (found := verdicts(records)):
        raise NextrunError("There is no confirmation to hand over yet. Plan its runs first, with confirm.")
    numbered: dict[int | None, Verdict] = {None: found[-1], **dict(enumerate(found, start=1))}
    if not np.isscalar(wanted or 0) or wanted not in numbered:
        raise NextrunError(f"There is no confirmation {wanted!r}. The latest is number {len(found)}.")
    return numbered[wanted]


def reading_texts(outcome: Outcome, readings: Readings, digits: int = MEASURED_DIGITS) -> list[str]:
    """Each as it was recorded: a number, a bound or a grade. Empty where it is missing."""
    return [
        "" if math.isnan(x) else outcome.word(x) if outcome.worded else SIGNS[side] + number(x, digits)
        for x, side in zip(readings.value.tolist(), readings.side.tolist(), strict=True)
    ]


def interval_texts(outcome: Outcome, interval: Floats, *beside: float) -> list[str]:
    """Its ends and any other values, to the digits that its width gives a meaning."""
    values = [*interval.clip(*outcome.extent).tolist(), *beside]
    if outcome.worded:
        return list(map(outcome.word, values))
    places = max(0, 1 - math.floor(math.log10(np.ptp(interval) or 1)))
    return [f"{value:z.{places}f}" if places <= MEASURED_DIGITS else number(value) for value in values]


def comparison_texts(each: Comparison) -> tuple[str, str]:
    """The interval, and the mean that was measured."""
    low, high, mean = interval_texts(each.outcome, each.interval, float(each.measured.value[0]))
    return low if low == high else f"{low} to {high}", SIGNS[int(each.measured.side[0])] + mean


def _comparison_text(each: Comparison) -> str:
    predicted, measured = comparison_texts(each)
    what = f"the {'mean ' * (len(each.numbers) > 1)}{each.outcome.name} of {runs_named(each.numbers)}"
    return f"{what} was {with_unit(measured, each.outcome)}, where {predicted} was predicted"


def _reason(each: Comparison) -> Reason:
    name = each.outcome.name
    match each.finding:
        case "unreliable":
            return Reason(f"the model of {name} could not be relied on when the runs were planned", _LEARN)
        case "wide":
            return Reason(
                f"the prediction of {name}, {comparison_texts(each)[0]}, was too wide to test", _LEARN
            )
        case "scattered":
            read = with_unit(listed(reading_texts(each.outcome, each.readings)), each.outcome)
            text = f"{runs_named(each.numbers)} disagree on {name}, with {read}"
            return Reason(text, "Check those readings, and look for what differed. Then confirm again.")
        case "unproven":
            return Reason(_comparison_text(each), "Measure it more exactly, and correct the reading.")
        case "off":
            return Reason(_comparison_text(each), "The models have learnt from this: confirm again.")
    return Reason(_comparison_text(each), _FIND_CAUSE)


def _moved(planned: PlannedSetting, settings: Mapping[str, Any]) -> list[str]:
    def near(name: str, value: Any) -> bool:
        if isinstance(wanted := planned.settings.get(name), str | None) or isinstance(value, str):
            return bool(value == wanted)
        low, high = planned.nearby.get(name, (wanted, wanted))
        return bool(low <= value <= high) or math.isclose(value, wanted)

    return [name for name, value in settings.items() if value is not None and not near(name, value)]


def _joined(texts: list[str]) -> str:
    more = [f"and {counted(len(texts) - MOST_NAMED, 'other reason')}"] if len(texts) > MOST_NAMED else []
    return "; ".join(texts[:MOST_NAMED] + more)
