"""A verdict is borne out by its own runs, and by nothing that comes later."""

from benchmarks.audit.invariants.table import Breaks, of_answers, of_play
from benchmarks.audit.player import Answers, Play
from benchmarks.audit.readings import is_safe, meets_limits, reading, same_setting
from benchmarks.audit.truth import Case


@of_answers
def confirmed_runs_prove_the_limits(case: Case, answers: Answers) -> Breaks:
    for run in answers.confirming if answers.confirmed else ():
        if not (meets_limits(case, run) and is_safe(case, run)):
            yield f"confirmed, with a run that is {run.status} and reads {run.cells}"
        yield from (f"confirmed with no {n}" for n in case.having("goal") if not reading(case, run, n))


@of_answers
def a_failure_or_a_miss_is_not_confirmed(case: Case, answers: Answers) -> Breaks:
    for run in answers.confirming:
        read = {name: reading(case, run, name) for name in case.having("min", "max")}
        missed = [name for name, value in read.items() if value and value.outside(*case.limits(name))]
        if (missed or run.status == "failed") and answers.confirmations[-1]["verdict"] != "not confirmed":
            yield f"{answers.confirmations[-1]['verdict']}, with a {run.status} run that misses {missed}"


@of_answers
def a_verdict_is_told_with_its_own_settings(case: Case, answers: Answers) -> Breaks:
    if answers.confirmed != any(line.startswith("Confirmed") for line in answers.status.advice):
        yield "status and confirmations disagree"
    for run in answers.confirming if case.spec.get("aim") != "window" else ():
        if not same_setting(run.setting, answers.confirmations[-1], case.parameters):
            yield f"{answers.confirmations[-1]} is for runs at {run.setting}"


@of_play
def nothing_in_a_confirmation_moves_later(play: Play) -> Breaks:
    if len(play.confirmed_later) == 2:
        before, after = play.confirmed_later
        if (before, before.notes) != (after, after.notes):
            yield f"{before.notes} became {after.notes}"
