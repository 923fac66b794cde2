"""No answer depends on the order of the rows, the units or the names."""

from benchmarks.audit.invariants.predictions import disagreements
from benchmarks.audit.invariants.table import Breaks, of_play
from benchmarks.audit.player import Answers, Play

FIT_ERROR = 0.2  # of a standard deviation or a chance: rounding can end a fit at a slightly different place


def _verdicts(answers: Answers) -> dict[str, object]:
    """Runs are known by their settings or days, since their numbers go by the order of the rows."""
    made = answers.made
    outliers = [(f.state, made[n].day) for f in answers.findings if f.kind == "outlier" for n in f.runs]
    return {
        "the best runs": sorted(str(sorted(made[row["run"]].setting.items())) for row in answers.best),
        "the counts": answers.status.counts,
        "the advice to stop": answers.says_stop,
        "the findings": sorted((f.kind, f.state) for f in answers.findings),
        "the outliers' days": sorted(outliers),
    }


def _differences(play: Play, twin: str) -> Breaks:
    if play.case.twin != twin or not play.twin:
        return
    ours, theirs = _verdicts(play.answers[0]), _verdicts(play.twin)
    yield from (f"{what}: {ours[what]} and {theirs[what]}" for what in ours if ours[what] != theirs[what])
    for row, other in zip(play.answers[0].probes, play.twin.probes, strict=False):
        yield from disagreements(play.case, row, other, FIT_ERROR)


@of_play
def row_order_changes_nothing(play: Play) -> Breaks:
    return _differences(play, "order")


@of_play
def units_change_nothing(play: Play) -> Breaks:
    return _differences(play, "units")


@of_play
def names_change_nothing(play: Play) -> Breaks:
    return _differences(play, "names")
