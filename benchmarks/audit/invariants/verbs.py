"""Every verb answers, or refuses where the docs say that it may."""

from benchmarks.audit.invariants.table import Breaks, of_play
from benchmarks.audit.player import Play
from benchmarks.audit.readings import meets_limits
from benchmarks.audit.truth import Case

FEW = 3  # with fewer feasible runs, one finding or one repeat may leave none to confirm
REASONS_NOT_TO_CONFIRM = ("Do not rely on predictions", "No run would still be feasible today")


def _may_refuse(case: Case, verb: str) -> bool:
    if verb == "suggest":  # safe mode may certify nothing, and little may be left within reach
        is_hemmed_in = case.having("max_change") and (case.rules or "candidates" in case.spec)
        return bool(case.having("safety") or is_hemmed_in)
    if verb == "confirm":  # no one setting may be recommended, or it may not be allowed now
        has_no_one_best = len(case.having("goal")) > 1 or case.spec.get("aim") == "window"
        may_be_barred = case.having("safety", "max_change", "tolerance", "context", "final")
        is_unlisted = "other_levels" in case.spec["sheet"]
        feasible = sum(meets_limits(case, run) for run in case.history)
        return bool(has_no_one_best or may_be_barred or is_unlisted or feasible < FEW)
    return False


@of_play
def campaign_file_is_accepted(play: Play) -> Breaks:
    yield from (error.text for error in play.errors if error.verb == "open")


@of_play
def nothing_crashes(play: Play) -> Breaks:
    yield from (f"{error.verb}: {error.text}" for error in play.errors if not error.is_refusal)


@of_play
def refusals_are_documented(play: Play) -> Breaks:
    advice = " ".join(play.answers[-1].status.advice) if play.answers else ""
    for verb, is_refusal, text in play.errors:
        if verb == "confirm" and any(reason in advice for reason in REASONS_NOT_TO_CONFIRM):
            continue
        if is_refusal and verb != "open" and not _may_refuse(play.case, verb):
            yield f"{verb}: {text}"
