"""The table of invariants, and the decorators that enter one in it."""

from collections.abc import Callable, Iterable, Iterator

from benchmarks.audit.player import Answers, Batch, Play
from benchmarks.audit.truth import Case

Breaks = Iterator[str]

INVARIANTS: dict[str, Callable[[Play], Iterable[str]]] = {}


def of_play(check: Callable[[Play], Breaks]) -> Callable[[Play], Breaks]:
    INVARIANTS[check.__name__] = check
    return check


def of_answers(check: Callable[[Case, Answers], Breaks]) -> Callable[[Case, Answers], Breaks]:
    INVARIANTS[check.__name__] = lambda play: (
        f"after {len(answers.made)} runs, {line}"
        for answers in play.answers
        for line in check(play.case, answers)
    )
    return check


def of_batch(check: Callable[[Case, Batch], Breaks]) -> Callable[[Case, Batch], Breaks]:
    INVARIANTS[check.__name__] = lambda play: (
        f"{batch.verb}: {line}" for batch in play.batches for line in check(play.case, batch)
    )
    return check


def broken(play: Play) -> dict[str, list[str]]:
    return {name: lines for name, check in INVARIANTS.items() if (lines := list(check(play)))}
