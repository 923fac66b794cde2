"""What is said of outliers, shifts, drift and batch effects."""

from benchmarks.audit.invariants.table import Breaks, of_answers
from benchmarks.audit.player import Answers
from benchmarks.audit.truth import Case

KINDS, STATES = ("outlier", "shift", "drift", "batch"), ("suspected", "established")


@of_answers
def status_lists_its_findings(case: Case, answers: Answers) -> Breaks:
    if not hasattr(answers.status, "findings"):
        yield "status() has no findings"
    for finding in answers.findings:
        is_known = finding.outcome in case.outcomes and finding.runs <= answers.made.keys()
        if not (is_known and finding.kind in KINDS and finding.state in STATES):
            yield str(finding)


@of_answers
def findings_never_name_a_formula(case: Case, answers: Answers) -> Breaks:
    yield from (str(finding) for finding in answers.findings if finding.outcome in case.formulas)


@of_answers
def nobody_stops_while_a_finding_is_suspected(case: Case, answers: Answers) -> Breaks:
    if answers.says_stop:
        yield from (f"told to stop beside {f}" for f in answers.findings if f.state == "suspected")
