"""Finds the rows that were recorded before, in a sheet that may since be renamed, grown or edited."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from nextrun.editing import View
from nextrun.errors import NextrunError
from nextrun.recording.conflict import CORRECT, NEW, refusal
from nextrun.recording.likeness import Likeness, same_title, title_of
from nextrun.recording.pairing import Pairer
from nextrun.recording.receipt import named, rows_have
from nextrun.recording.rows import Row
from nextrun.storage import StoredRun


@dataclass
class Recognition:
    runs: dict[Row, StoredRun] = field(default_factory=dict)  # for the rows that were recorded before
    sheets: dict[str, int] = field(default_factory=dict)  # by title: the earlier sheet that each continues
    notes: list[str] = field(default_factory=list)
    doubtful: bool = False  # `new` would have read some rows as replicates


def recognize(view: View, rows: Sequence[Row], correct: bool, new: bool) -> Recognition:
    found = Recognition()
    if all(row.number is not None for row in rows) or not rows[0].results.from_file:
        return found
    accepted: dict[int, Likeness] = {}
    rejected = []
    candidates = list(_likenesses(view, rows))
    if not new:
        candidates = _with_sister_tabs(candidates)
    for likeness, pairer in sorted(candidates, key=lambda candidate: candidate[0].rank, reverse=True):
        if likeness.sheet in accepted:
            continue
        if any(row in found.runs for row in likeness.unnumbered):
            likeness = replace(likeness, pairs=pairer.pair(likeness.runs, found.runs))
        verdict = likeness.verdict(alone=likeness.title not in found.sheets)
        if verdict == "unsure" and likeness.unnumbered and not (correct or new):
            raise _question(likeness)
        if verdict == "other" or (new and not likeness.certain):
            rejected.append(likeness)
        else:
            accepted[likeness.sheet] = likeness
            found.sheets.setdefault(likeness.title, likeness.sheet)
            found.runs |= likeness.unnumbered
            found.doubtful |= not likeness.certain
    found.notes += _notes(list(accepted.values()), rejected, found, new)
    return found


def _likenesses(view: View, rows: Sequence[Row]) -> Iterator[tuple[Likeness, Pairer]]:
    """Each tab of the file beside each earlier sheet with which it has a row in common."""
    tabs: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        tabs[title_of(row)].append(row)
    sheets: dict[int, list[StoredRun]] = defaultdict(list)
    for run in view.stored:
        if run.sheet:
            sheets[run.sheet].append(run)
    recordings = sorted({(run.sheet_revision, run.sheet, run.sheet_name) for run in view.stored if run.sheet})
    for title, own in tabs.items() if sheets else ():
        latest = next((sheet for _, sheet, name in reversed(recordings) if same_title(title, name)), None)
        named_elsewhere = {row.number for row in rows} - {row.number for row in own}
        pairer = Pairer(view, own)
        for sheet, runs in sheets.items():
            pairs = pairer.pair([run for run in runs if run.number not in named_elsewhere], ())
            if pairs.alike or pairs.edited:
                yield Likeness(title, len(own), runs, pairs, sheet == latest), pairer


def _with_sister_tabs(candidates: list[tuple[Likeness, Pairer]]) -> list[tuple[Likeness, Pairer]]:
    """Where one tab shows the workbook to be a renamed copy, the others count as under their old names."""
    copied = {x.earlier_file for x, _ in candidates if not x.same_name and x.verdict(alone=True) == "same"}
    return [
        (replace(x, latest_of_its_name=True) if x.same_tab and x.earlier_file in copied else x, pairer)
        for x, pairer in candidates
    ]


def _notes(
    accepted: Sequence[Likeness], rejected: Sequence[Likeness], found: Recognition, new: bool
) -> Iterator[str]:
    """Each reading that could be wrong is said aloud, with the way to the other one."""
    if new:
        if found.runs:
            yield "To record rows of this very sheet once more, copy them to a file of another name."
        return
    if copied := sorted({x.earlier_file for x in accepted if x.unnumbered and x.renamed}):
        yield (
            f"The sheet has the results of {' and '.join(copied[:3])}, and was taken as a copy. "
            f"If they were measured again, record it with {NEW}."
        )
    twins = {
        row: run.number
        for likeness in rejected
        for row, run in likeness.pairs.alike.items()
        if row.number is None and row not in found.runs
    }
    if twins:
        yield (
            f"{rows_have(len(twins))} the same settings and results as {named(sorted(set(twins.values())))} "
            "of an earlier sheet, and will count as measured again. Cancel any that is only a copy."
        )


def _question(likeness: Likeness) -> NextrunError:
    faults = [
        row.fault(f"like run {run.number}.")
        for row, run in sorted(likeness.unnumbered.items(), key=lambda pair: pair[0].index)
    ]
    labels = " and ".join(sorted(likeness.new_labels))
    doubt = f"with another {labels} in each" if labels else "but the sheet is not a plain copy of it"
    cause = f"These rows repeat {likeness.earlier_title}, {doubt}:"
    remedy = (
        f"If they are the same experiments, add {CORRECT}: none is recorded twice, and cells that differ "
        f"replace the stored ones. If they were measured again, add {NEW}."
    )
    return refusal(cause, faults, remedy, "correct", "new")
