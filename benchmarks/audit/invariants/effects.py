"""The table of effects agrees with itself, and with `status`."""

import re

from benchmarks.audit.invariants.table import Breaks, of_answers
from benchmarks.audit.player import Answers
from benchmarks.audit.truth import Case


@of_answers
def effects_say_what_their_intervals_show(case: Case, answers: Answers) -> Breaks:
    for row in answers.effects:
        name, low, high = f"{row['term']} on {row['outcome']}", row["low"], row["high"]
        if None in (low, high, row["effect"]) or not low <= row["effect"] <= high:
            yield f"{name} is {row['effect']}, in {low} to {high}"
        elif row["matters"] == "yes" and (low <= 0 <= high or row["note"]):
            yield f"{name} matters, in {low} to {high} ({row['note']})"
        elif row["matters"] == "no" and not row["note"].startswith("under"):
            yield f"{name} does not matter, and no size is given"


@of_answers
def status_names_the_effects_that_matter(case: Case, answers: Answers) -> Breaks:
    if case.spec.get("aim") == "learn" and answers.effects:
        said = dict(answers.status.rows()).get("Matters for output", "")
        has_term = bool(re.search(r"\([-+]", said))  # a parameter may matter with no term of its own
        if has_term != any(row["outcome"] == "output" and row["matters"] == "yes" for row in answers.effects):
            yield "status and effects disagree on whether anything changes output"
