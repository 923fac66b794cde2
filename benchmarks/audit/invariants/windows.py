"""The operating window agrees with the campaign file, the readings and the predictions."""

from itertools import product
from typing import Any

from benchmarks.audit.invariants.batches import faults
from benchmarks.audit.invariants.runs import BEYOND_DOUBT, is_corrected, set_aside
from benchmarks.audit.invariants.table import Breaks, of_answers, of_play
from benchmarks.audit.player import Answers, Play, Table
from benchmarks.audit.readings import noise, reading, same_setting
from benchmarks.audit.truth import Case, Setting


def corners(case: Case, window: Table) -> list[Setting]:
    """In a mixture, the part that makes up the total is the one with the widest range."""
    ends = {row["parameter"]: (row["low"], row["high"]) for row in window}
    found = [dict(zip(ends, corner, strict=True)) for corner in product(*map(dict.fromkeys, ends.values()))]
    if not case.mixture:
        return found
    widest = max(case.mixture, key=lambda name: ends[name][1] - ends[name][0])
    return [case.balanced(corner, widest) for corner in found]


def _set_point(window: Table) -> Setting:
    return {row["parameter"]: row["set_point"] for row in window}


def _holds(window: Table, setting: Setting) -> bool:
    def is_inside(low: Any, value: Any, high: Any) -> bool:
        return value == low or (None not in (low, value) and low <= value <= high)

    return all(is_inside(row["low"], setting[row["parameter"]], row["high"]) for row in window)


@of_answers
def the_window_is_allowed(case: Case, answers: Answers) -> Breaks:
    if answers.window:
        for setting in (_set_point(answers.window), *corners(case, answers.window)):
            yield from faults(case, setting)


@of_answers
def the_set_point_lies_inside_its_window(case: Case, answers: Answers) -> Breaks:
    if answers.window and not _holds(answers.window, _set_point(answers.window)):
        yield f"it lies outside: {answers.window}"


@of_answers
def the_window_is_around_the_models_best(case: Case, answers: Answers) -> Breaks:
    if answers.window:
        best, set_point = answers.model_best[:1], _set_point(answers.window)
        if not (best and same_setting(best[0], set_point, case.parameters)):
            yield f"the window is around {set_point}, and best(model=True) gives {best}"
        if "Set-point" not in dict(answers.status.rows()):
            yield "status gives no set-point"


@of_play
def confirm_repeats_the_set_point(play: Play) -> Breaks:
    for batch in play.batches if play.case.spec.get("aim") != "window" else ():
        for row in batch.rows if batch.verb == "confirm" else ():
            if not (batch.model_best and same_setting(batch.model_best[0], row, play.case.parameters)):
                yield f"it plans {row}, and best(model=True) gives {batch.model_best[:1]}"


@of_answers
def the_window_stays_within_the_runs(case: Case, answers: Answers) -> Breaks:
    done = [run.setting for run in answers.made.values() if run.status == "done"]
    for row in (row for row in answers.window if row["low"] != row["high"]):
        tried = [value for setting in done if (value := setting[row["parameter"]]) is not None]
        slack = 1e-9 * (max(tried) - min(tried))
        if row["low"] < min(tried) - slack or row["high"] > max(tried) + slack:
            yield f"{row} reaches beyond the runs, from {min(tried)} to {max(tried)}"


@of_answers
def the_windows_set_point_is_predicted_to_pass(case: Case, answers: Answers) -> Breaks:
    for row in answers.again.get("window", ()):
        for name in case.having("min", "max"):
            (low, high), value = case.limits(name), row[f"{name}_predicted"]
            if value is None or not low <= case.number(name, value) <= high:
                yield f"{name} is predicted as {value} there, against {low, high}"


@of_answers
def status_gives_the_same_window(case: Case, answers: Answers) -> Breaks:
    if text := dict(answers.status.rows()).get("Window"):
        ranges = [row for row in answers.window if row["low"] != row["high"]]
        for row in ranges:
            if f"{row['low']:g} to {row['high']:g}" not in text:
                yield f"{row} is not in: {text}"


@of_answers
def the_window_holds_no_run_that_broke_a_limit(case: Case, answers: Answers) -> Breaks:
    aside = set_aside(answers)
    for number, run in answers.made.items() if answers.window else ():
        if run.status != "done" or number in aside or not _holds(answers.window, run.setting):
            continue
        for name in case.having("min", "max"):
            if (value := reading(case, run, name)) and not is_corrected(case, answers, name):
                (low, high), doubt = case.limits(name), BEYOND_DOUBT * noise(case, run, name)
                if value.outside(low - doubt, high + doubt):
                    yield f"run {number} lies in it, with {name} in {value} against {low, high}"
