"""A confirmation's record and runs as tables of text, for the hand-over document and the app."""

import numpy as np

from nextrun.confirmation_record import PlannedSetting
from nextrun.handover.comparison import Comparison, Finding, setting_effect
from nextrun.handover.reasons import comparison_texts, outcome_name, reading_texts
from nextrun.handover.requirements import FEW_RUNS
from nextrun.handover.stops import COMBINATION
from nextrun.handover.verdict import Verdict
from nextrun.report.run_tables import ReportTable, goal_text
from nextrun.spec import Outcome
from nextrun.wording import ESTIMATE_DIGITS, MEASURED_DIGITS, estimate_text, number, runs_named, setting_text

AGREEMENT: dict[Finding, str] = {
    "agrees": "yes",
    "remark": "nearly",
    "untested": "not tested",
    "short": "no, it falls short",
    "off": "no",
    "unproven": "a bound cannot tell",
    "scattered": "the repeats disagree",
    "unreliable": "no reliable prediction",
    "wide": "too wide to tell",
}


def set_point_table(verdict: Verdict) -> ReportTable:
    """The stored set-point, with the ranges where there was a window."""
    record, rows = verdict.record, []
    settings = record.set_point.settings if record.set_point else {}
    for parameter in (p for p in verdict.spec.parameters if p.name in settings):
        span = record.window.get(parameter.name)
        held = "context: for this value only" if parameter.context else "hold at the set-point"
        allowed = f"{setting_text(span.low)} to {setting_text(span.high)}" if span else held
        rows.append([parameter.label, setting_text(settings[parameter.name]), allowed])
    count = 3 if record.window else 2
    header, numeric = ["parameter", "set-point", "range"], [False, True, True]
    return ReportTable(header[:count], [row[:count] for row in rows], numeric[:count])


def stop_table(verdict: Verdict) -> ReportTable:
    """The ends of each range, and what stopped them."""
    labels = {parameter.name: parameter.label for parameter in verdict.spec.parameters}
    rows = [
        [labels[name], setting_text(span.low), span.stops[0], setting_text(span.high), span.stops[1]]
        for name, span in verdict.record.window.items()
        if span.stops
    ]
    header, note = ["parameter", "low", "stopped by", "high", "stopped by"], ""
    if any(FEW_RUNS in row for row in rows):
        note = COMBINATION
    return ReportTable(header, rows, [False, True] * 2 + [False], note)


def outcome_table(verdict: Verdict) -> ReportTable:
    """The goals and limits, with what was expected at the set-point and what the runs gave."""
    set_point, rows = verdict.record.set_point, []
    for outcome in (o for o in verdict.spec.outcomes if o.goal is not None or o.limited):
        readings = verdict.records.readings(outcome.name)[verdict.runs.done]
        texts = reading_texts(outcome, readings[np.argsort(readings.value)], ESTIMATE_DIGITS)
        read = list(filter(None, texts))
        measured = " to ".join(dict.fromkeys(read[:1] + read[-1:]))
        rows.append([_label(outcome), goal_text(outcome), _expected(outcome, set_point), measured])
    header = ["outcome", "specified", "expected at the set-point"]
    corners = ", corners included" if set_point and set_point.places else " at the corners"
    header.append("measured" + corners * bool(verdict.record.corners))
    return ReportTable(header, rows, [False, False, True, True])


def comparison_table(verdict: Verdict) -> ReportTable:
    """The mean of each outcome at each setting, beside its interval."""

    def row(each: Comparison) -> list[str]:
        return [
            _label(each.outcome),
            *comparison_texts(each),
            AGREEMENT[each.finding],
            runs_named(each.numbers),
        ]

    header = ["outcome", "predicted beforehand", "measured", "agrees", "in"]
    return ReportTable(header, list(map(row, verdict.comparisons)), [False, True, True, False, False])


def settings_table(verdict: Verdict) -> ReportTable:
    """The settings that each run had, with the planned ones where they differ."""
    rows = []
    for place, settings in enumerate(verdict.settings):
        cells = []
        for parameter in verdict.spec.parameters:
            had, planned = (
                "" if (value := each.get(parameter.name)) is None else setting_text(value)
                for each in (settings, verdict.plans[place].settings)
            )
            cells.append(had if had == planned else f"{had} (planned: {planned or 'none'})")
        rows.append([str(verdict.runs.number[place]), str(verdict.runs.status[place]), *cells])
    header = ["run", "status", *(parameter.label for parameter in verdict.spec.parameters)]
    return ReportTable(header, rows, [True, False, *(not p.categorical for p in verdict.spec.parameters)])


def reading_table(verdict: Verdict) -> ReportTable:
    """Each run's outcomes as predicted, measured and specified."""
    outcomes = [o for o in verdict.spec.outcomes if o.goal is not None or o.limited]
    read = {o.name: reading_texts(o, verdict.records.readings(o.name), _digits(o)) for o in outcomes}
    spare, rows = {o.name: verdict.records.margins(o) for o in outcomes}, []
    for place, run in enumerate(verdict.runs.number.tolist()):
        planned = verdict.plans[place]
        for outcome in outcomes:
            text, room, predicted = read[outcome.name][place], spare[outcome.name][place], ""
            if outcome.name in planned.predictions and not verdict.moved[place]:
                effect = setting_effect(planned, outcome.name, verdict.settings[place])
                predicted = _expected(outcome, planned, effect)
            met = "met" if room >= 0 else "MISSED" if room < 0 else "not proved"
            rows.append(
                [
                    str(run),
                    _label(outcome),
                    predicted,
                    text,
                    goal_text(outcome),
                    met * bool(text and outcome.limited),
                ]
            )
    header = ["run", "outcome", "predicted", "measured", "specified", "limit"]
    return ReportTable(header, rows, [True, False, True, True, False, False])


def _label(outcome: Outcome) -> str:
    return outcome.label.replace(outcome.name, outcome_name(outcome), 1)


def _digits(outcome: Outcome) -> int:
    """All that were typed, but fewer of what is worked out."""
    return ESTIMATE_DIGITS if outcome.formula or outcome.replicates else MEASURED_DIGITS


def _expected(outcome: Outcome, planned: PlannedSetting | None, effect: float = 0.0) -> str:
    if planned is None or (prediction := planned.predictions.get(outcome.name)) is None:
        return "not predicted"
    if outcome.values:
        return outcome.word(prediction.expected) if outcome.worded else number(prediction.expected)
    return estimate_text(prediction.expected + effect, abs(prediction.plus_sd - prediction.expected))
