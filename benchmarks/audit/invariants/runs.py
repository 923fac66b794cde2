"""What is said of the runs agrees with their readings."""

import math
import re
from collections import Counter

from benchmarks.audit.invariants.table import Breaks, of_answers
from benchmarks.audit.player import Answers, Table, run_numbers
from benchmarks.audit.readings import (
    Interval,
    image,
    is_safe,
    is_unbounded,
    is_unsafe,
    mean,
    meets_limits,
    noise,
    reading,
    same,
    same_setting,
    singles,
)
from benchmarks.audit.truth import Case, Run

BEYOND_DOUBT = 6  # true standard deviations of a reading
BEYOND_STATED_DOUBT = 3  # of those that nextrun gives, since it does not know the true ones


def _repeats(case: Case, answers: Answers, number: int) -> dict[int, Run]:
    """The done runs at the settings of this one, which `best` takes together."""
    setting = answers.made[number].setting
    done = {n: run for n, run in answers.made.items() if run.status == "done"}
    return {n: run for n, run in done.items() if same_setting(run.setting, setting, case.parameters)}


def set_aside(answers: Answers) -> set[int]:
    return {n for f in answers.findings if (f.kind, f.state) == ("outlier", "established") for n in f.runs}


def is_corrected(case: Case, answers: Answers, outcome: str) -> bool:
    """Whether its readings are corrected for a shift, a drift or a batch effect."""
    effects = (f for f in answers.findings if f.state == "established" and f.kind != "outlier")
    curves = {name: keys.get("curve", name) for name, keys in case.outcomes.items()}  # its points move as one
    return any(curves.get(f.outcome) in map(curves.get, case.parts(outcome)) for f in effects)


def _contenders(case: Case, answers: Answers) -> list[int]:
    """The runs that nothing keeps from being the best, nor any run at the same settings."""
    if case.having("safety") and any("safe" in note for note in answers.best.notes):
        return []  # a run that read safe may be so no longer, which only a model can say
    if any(is_corrected(case, answers, name) for name in case.having("min", "max")):
        return []  # and so may one that met a limit before a shift
    aside = set_aside(answers)

    def counts(number: int, run: Run) -> bool:
        final = all(run.setting[name] == case.parameters[name]["final"] for name in case.having("final"))
        read = all(reading(case, run, goal) for goal in case.having("goal"))
        allowed = case.obeys_rules(run.setting) and meets_limits(case, run) and is_safe(case, run)
        return final and read and allowed and number not in aside

    done = (n for n, run in answers.made.items() if run.status == "done")
    return [n for n in done if all(counts(*each) for each in _repeats(case, answers, n).items())]


def _costs(case: Case, answers: Answers, number: int, goal: str) -> Interval:
    """From the best to the worst that the readings at this run's settings allow."""
    values = [v for run in _repeats(case, answers, number).values() if (v := reading(case, run, goal))]
    hull = Interval(min(v.low for v in values), max(v.high for v in values))
    return image(lambda value: case.cost(goal, value[goal]), {goal: hull})


@of_answers
def runs_gives_back_what_was_recorded(case: Case, answers: Answers) -> Breaks:
    if len(answers.runs) != len(answers.made):
        yield f"there are {len(answers.runs)} rows"
    for row in answers.runs:
        run = answers.made[row["run"]]
        if row["status"] != run.status or not same_setting(row, run.setting, case.parameters):
            yield f"{run.row()} came back as {row}"
        for name in case.outcomes if run.status == "done" else ():
            value = reading(case, run, name)
            is_exact = value and all(
                one.low == one.high for p in case.parts(name) for one in singles(case, run, p)
            )
            if is_exact and not same(case.number(name, row[name]), value.low):
                yield f"run {row['run']} has {name} = {row[name]}, not {value.low}"


@of_answers
def a_stated_bound_is_proved(case: Case, answers: Answers) -> Breaks:
    for row in answers.runs:
        for name in case.outcomes:
            value, sign = reading(case, answers.made[row["run"]], name), row.get(f"{name}_bound") or ""
            if value and isinstance(number := row[name], float):
                stated = -math.inf if sign == "<" else number, math.inf if sign == ">" else number
                if not value.within(*stated):
                    yield f"run {row['run']} has {name} = {sign}{number}, but its cells give {value}"


@of_answers
def counts_agree_with_the_runs(case: Case, answers: Answers) -> Breaks:
    counts, runs = answers.status.counts, answers.made.values()
    for status, count in Counter(run.status for run in runs).items():
        if counts[status] != count:
            yield f"{counts[status]} runs are {status}, not {count}"
    if counts["feasible"] > (proved := sum(meets_limits(case, run) for run in runs)):
        yield f"{counts['feasible']} runs are feasible, but the readings prove it of {proved}"


@of_answers
def any_unsafe_reading_makes_its_run_unsafe(case: Case, answers: Answers) -> Breaks:
    unsafe = [n for n, run in answers.made.items() if is_unsafe(case, run)]
    if answers.status.counts["unsafe"] < len(unsafe):
        yield f"{answers.status.counts['unsafe']} runs are unsafe, but runs {unsafe} read so"


@of_answers
def an_unsafe_run_is_never_best(case: Case, answers: Answers) -> Breaks:
    for row in answers.best:
        if unsafe := [n for n, run in _repeats(case, answers, row["run"]).items() if is_unsafe(case, run)]:
            yield f"run {row['run']} is best, but runs {unsafe} read unsafe at its settings"


@of_answers
def best_meets_the_limits_and_rules(case: Case, answers: Answers) -> Breaks:
    aside = set_aside(answers)
    for row in answers.best:
        number, run = row["run"], answers.made[row["run"]]
        if run.status != "done" or not case.obeys_rules(run.setting):
            yield f"run {number} is best, but is {run.status} or breaks a rule"
        repeats = _repeats(case, answers, number)
        for name in case.having("min", "max"):
            values = {n: reading(case, each, name) for n, each in repeats.items()}
            means = [mean(values.values()), mean(value for n, value in values.items() if n not in aside)]
            if not any(value and value.within(*case.limits(name)) for value in means):
                yield f"run {number} is best with {name} in {means[0]}, against {case.limits(name)}"


@of_answers
def best_is_not_beaten_beyond_doubt(case: Case, answers: Answers) -> Breaks:
    goals, contenders = case.having("goal"), _contenders(case, answers)
    if contenders and not answers.best:
        yield f"no run is best, though runs {contenders} meet every limit"
    if not goals or any(is_corrected(case, answers, goal) for goal in goals):
        return

    def beats(rival: int, row: dict, goal: str) -> bool:
        true = max(noise(case, answers.made[n], goal) for n in (rival, row["run"]))
        doubt = max(BEYOND_DOUBT * true, BEYOND_STATED_DOUBT * (row.get(f"{goal}_sd") or 0))
        return _costs(case, answers, rival, goal).high + doubt < _costs(case, answers, row["run"], goal).low

    for row in answers.best:
        if better := [n for n in contenders if all(beats(n, row, goal) for goal in goals)]:
            yield f"run {row['run']} is best, but runs {better} read far better and are not set aside"


@of_answers
def a_bound_that_proves_nothing_is_not_best(case: Case, answers: Answers) -> Breaks:
    def says_something(number: int, goal: str) -> bool:
        worst = _costs(case, answers, number, goal).high
        is_exact = all(one.low == one.high for one in singles(case, answers.made[number], goal))
        return not is_unbounded(worst) and (
            is_exact or worst < max(case.cost(goal, e) for e in case.extent(goal))
        )

    def proves_something(number: int) -> bool:
        return all(says_something(number, goal) for goal in case.having("goal"))

    best = [row["run"] for row in answers.best]
    proved = list(filter(proves_something, _contenders(case, answers)))
    if best and proved and not any(map(proves_something, best)):
        yield f"runs {best} are best, and could be any amount worse than runs {proved}"


@of_answers
def status_and_best_name_the_same_runs(case: Case, answers: Answers) -> Breaks:
    told, best = ([row["run"] for row in table] for table in (Table(answers.status.best), answers.best))
    if told != best:
        yield f"status has runs {told}, and best has {best}"


@of_answers
def status_does_not_deny_its_feasible_runs(case: Case, answers: Answers) -> Breaks:
    if answers.best:
        denials = (line for line in answers.status.advice if line.startswith("No run is feasible yet"))
        yield from (f"run {answers.best[0]['run']} is best, beside: {line}" for line in denials)


@of_answers
def the_answer_waits_only_for_what_is_missing(case: Case, answers: Answers) -> Breaks:
    for line in (*answers.status.advice, *answers.best.notes):
        found = re.match(r"The answer waits for (.+) in runs? (.+), which", line)
        for number in run_numbers(re.sub(r" and \d+ more", "", found[2])) if found else []:
            run, names = answers.made[number], re.split(", | and ", found[1])
            if all(reading(case, run, name) for name in names if name in case.outcomes):
                yield f"run {number} has those results: {line}"
            if is_unsafe(case, run) or not case.obeys_rules(run.setting):
                yield f"run {number} cannot be the answer: {line}"
