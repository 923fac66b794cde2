"""The runs that `suggest` and `confirm` hand out are allowed, and are what was announced."""

import re

from benchmarks.audit.invariants.predictions import SAMPLING_ERROR, disagreements
from benchmarks.audit.invariants.table import Breaks, of_answers, of_batch
from benchmarks.audit.player import Answers, Batch, run_numbers
from benchmarks.audit.readings import is_unsafe, latest, same, same_setting
from benchmarks.audit.truth import Case, Setting

RUNS_NAMED = r"\b[Rr]uns? (\d+(?:(?:, | and | to )\d+)*)"


def faults(case: Case, setting: Setting) -> Breaks:
    """Why the campaign file does not allow this setting."""
    for name, keys in case.parameters.items():
        value, applies = setting[name], name not in case.conditions or case.conditions[name](setting)
        if value is None or not applies:
            is_allowed = value is None and not applies
        elif "values" in keys:
            is_allowed = value in keys["values"]
        else:
            low, high = keys["range"]
            steps = (value - low) / keys["step"] if "step" in keys else 0
            is_allowed = low <= value <= high and same(steps, round(steps))
        if not is_allowed:
            yield f"{name} = {value} is not allowed"
    if not case.obeys_rules(setting):
        yield f"{setting} breaks a rule"
    if "candidates" in case.spec:
        names = case.parameters.keys() - case.having("context", "final")
        if not any(same_setting(setting, row, names) for row in case.spec["candidates"]):
            yield f"{setting} is no candidate"


@of_batch
def suggestions_are_allowed(case: Case, batch: Batch) -> Breaks:
    for run in batch.made:
        yield from faults(case, run.setting)
        if not same_setting(run.setting, batch.fixed, batch.fixed):
            yield f"{run.setting} is not at {batch.fixed}"


@of_answers
def the_models_best_is_allowed(case: Case, answers: Answers) -> Breaks:
    for row in answers.model_best:
        yield from faults(case, {name: row[name] for name in case.parameters})


@of_batch
def a_batch_shares_its_per_batch_values(case: Case, batch: Batch) -> Breaks:
    for name in case.having("per_batch"):
        if len(values := {row[name] for row in batch.rows}) > 1:
            yield f"{name} is {sorted(values)}"


@of_batch
def max_change_counts_from_the_latest_run(case: Case, batch: Batch) -> Breaks:
    """Or from a run that is still to be done, since that may come between."""
    earlier = batch.earlier.values()
    starts = [latest(earlier), *(run for run in earlier if run.status == "pending")]
    for run in batch.made:
        for name in case.having("max_change"):
            moves = [abs(run.setting[name] - start.setting[name]) for start in starts]
            if min(moves) > case.parameters[name]["max_change"] + 1e-9:
                yield f"{name} = {run.setting[name]} follows {starts[0].setting[name]}"
        starts.append(run)


@of_batch
def an_unsafe_run_is_never_repeated(case: Case, batch: Batch) -> Breaks:
    for number, run in batch.earlier.items():
        is_repeated = any(same_setting(row, run.setting, case.parameters) for row in batch.rows)
        if is_repeated and is_unsafe(case, run):
            yield f"run {number} read unsafe, and is handed out again"


@of_batch
def margins_agree_with_predict(case: Case, batch: Batch) -> Breaks:
    for row, predicted in zip(batch.rows, batch.predicted, strict=False):
        yield from disagreements(case, row, predicted, SAMPLING_ERROR)


@of_batch
def an_announced_repeat_is_in_the_batch(case: Case, batch: Batch) -> Breaks:
    """Where advice names several runs, a repeat of any one will do: the batch may have room for no more."""
    promises = [line for line in batch.advice if re.search(r"next batch", line) and "repeat" in line]
    notes = [line for line in batch.rows.notes if re.search(r"repeats? run", line)]
    names = case.parameters.keys() - case.having("context")
    for lines in (promises, notes):
        named = {n for line in lines for text in re.findall(RUNS_NAMED, line) for n in run_numbers(text)}
        settings = [batch.earlier[n].setting for n in named & batch.earlier.keys()]
        if settings and not any(same_setting(row, s, names) for row in batch.rows for s in settings):
            yield f"the batch has no such run: {lines}"
