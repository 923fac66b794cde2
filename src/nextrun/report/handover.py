"""The hand-over document: one HTML file to print and sign. The first page is for a manager."""

import json
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from importlib import metadata
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import tomlkit

from nextrun.analysis.cross_validation import Check
from nextrun.analysis.effects import effects_of
from nextrun.analysis.findings import finding_sentences
from nextrun.analysis.ranking import Ranking
from nextrun.handover import rate_text
from nextrun.handover.bad_runs import uncleared
from nextrun.handover.settings import settings_at
from nextrun.handover.verdict import AGREEMENT, Verdict, verdicts
from nextrun.loader.normalize import in_full
from nextrun.report import confirmation_tables as tables
from nextrun.report.effect_tables import MEANING, critical_parameters, effect_tables
from nextrun.report.page import TEMPLATES
from nextrun.report.run_tables import ReportTable
from nextrun.storage import local_time
from nextrun.wording import cell_text, change_text, counted, percent, readable, runs_named, text_of

ROLES = ("Prepared by", "Reviewed by", "Approved by")
CHANGES = ("adjusted", "corrected", "removed", "cancelled", "reopened")
STANDING = {
    "confirmed": "",
    "pending": "This is a draft: the confirmation runs are not all in.",
    "not confirmed": "Do not hand this set-point over.",
    "inconclusive": "The runs do not show that this set-point holds.",
}
CHECKED = {
    "good": "good",
    "rough": "rough guide",
    "poor": "poor",
    "early": "too few runs",
    "constant": "all alike",
}


@dataclass(frozen=True)
class Subject:
    """What the document is about: one confirmation, and the campaign as it is today."""

    verdict: Verdict
    ranking: Ranking
    runs: pd.DataFrame
    history: pd.DataFrame

    @property
    def file(self) -> dict[str, Any]:
        """The campaign file as it stood. It holds no storage address."""
        document: dict[str, Any] = json.loads(self.verdict.confirmation.document)
        return document


class Listing(NamedTuple):
    code: str


Blocks = Iterator[str | ReportTable | Listing]


def _set_point(subject: Subject) -> Blocks:
    record = subject.verdict.record
    yield "These settings and the expected outcomes were stored before the confirmation runs were made."
    yield tables.set_point_table(subject.verdict)
    yield " ".join(record.window_notes)
    if rules := in_full(subject.file).get("rules"):
        yield f"The settings must also keep to these rules: {'; '.join(rules)}."


def _outcomes(subject: Subject) -> Blocks:
    record = subject.verdict.record
    yield tables.outcome_table(subject.verdict)
    sentences = ["± is one standard deviation."]
    if record.chance is not None:
        sentences.append(
            f"Of runs made exactly at the set-point, {rate_text(1 - record.chance)} are expected to fail "
            "or to read out of specification. That includes the noise of the measurement."
        )
    if record.rate is not None:
        sentences.append(
            f"In production, where the settings scatter by their tolerances, {rate_text(record.rate)} "
            "is expected to be truly out of specification."
        )
    elif record.chance is not None:
        sentences.append("No tolerances were given, so scatter of the settings is not included.")
    yield " ".join(sentences)


def _confirmation_runs(subject: Subject) -> Blocks:
    yield tables.settings_table(subject.verdict)
    yield "Each prediction was stored before the run was made. It is for the settings that the run had."
    yield tables.reading_table(subject.verdict)
    if subject.verdict.comparisons:
        yield (
            "The mean at each setting is compared with an interval. Runs that follow the models fall "
            f"inside all of these at least {percent(AGREEMENT)} of the time."
        )
        yield tables.comparison_table(subject.verdict)


def _other_confirmations(subject: Subject) -> Blocks:
    yield from (each.sentence for each in _others(subject))


def _basis(subject: Subject) -> Blocks:
    record = subject.verdict.record
    yield f"When the confirmation was planned: {' '.join(record.notes)}" * bool(record.notes)
    yield tables.stop_table(subject.verdict)


def _effects(subject: Subject) -> Blocks:
    effects = effects_of(subject.ranking)
    if found := effect_tables(effects):
        yield critical_parameters(effects)
        yield f"From all the runs as they stand today. {MEANING}"
        yield from found


def _checks(subject: Subject) -> Blocks:
    def row(check: Check) -> list[str]:
        judged = check.verdict not in ("early", "constant")
        error = change_text(float(np.abs(check.errors).mean()), check.outcome) if judged else ""
        explained = percent(max(check.explained, 0)) if judged else ""
        return [check.outcome.name, str(len(check.rows)), error, explained, CHECKED[check.verdict]]

    if checks := subject.verdict.record.checks:
        yield f"When the confirmation was planned: {checks[0]}"
        yield from checks[1:]
    if subject.ranking.checks:
        yield "Today, with each setting predicted from all the others:"
        header = ["outcome", "settings", "mean error", "variation explained", "model"]
        yield ReportTable(header, list(map(row, subject.ranking.checks)), [False, True, True, True, False])


def _set_aside(subject: Subject) -> Blocks:
    ranking, runs = subject.ranking, subject.runs
    sentences = finding_sentences(ranking.surrogates, ranking.findings)
    if len(failed := runs["run"][runs["status"] == "failed"]):
        sentences.append(f"The models learn where runs fail from failed {runs_named(failed)}.")
    changes = subject.history[subject.history["action"].isin(CHANGES)]
    notes = dict(zip(runs["run"], runs["note"], strict=True)) if "note" in runs else {}
    rows = [
        [
            str(each["run"]),
            _change_text(each),
            f"{each['date'][:10]}, {each['who']}",
            _text(notes.get(each["run"])) or "none given",
        ]
        for each in changes.to_dict("records")
    ]
    yield from sentences or ["The models set no reading aside, and question none."]
    yield ReportTable(
        ["run", "change", "when and by whom", "note on the run"], rows, [True, False, False, False]
    )
    yield "" if rows else "No run was cancelled, and no value was corrected."


def _every_run(subject: Subject) -> Blocks:
    spec, surrogates = subject.ranking.spec, subject.ranking.surrogates
    runs = readable(subject.runs, spec).drop(columns="batch")
    runs = runs.reindex(columns=[name for name in subject.runs if name in runs])
    runs["date"] = runs["date"].str[:10]
    columns = {
        str(name): [cell_text(str(name), x, spec) if pd.notna(x) else "" for x in runs[name].tolist()]
        for name in runs
    }
    marked = {
        o.name: surrogates.set_aside(o.name)
        for o in spec.measured
        if o.name in runs and len(surrogates.set_aside(o.name))
    }
    for name, rows in marked.items():
        for row in rows.tolist():
            columns[name][row] = f"[{columns[name][row]}]"
    labels = {column.name: column.label for column in (*spec.parameters, *spec.outcomes)} | {
        "date": "recorded"
    }
    numeric = {o.name for o in spec.outcomes if not o.worded} | {"date", *runs.select_dtypes("number")}
    yield ReportTable(
        [labels.get(name, name) for name in columns],
        [list(row) for row in zip(*columns.values(), strict=True)],
        [name in numeric for name in columns],
        "A reading in brackets is set aside as an outlier." if marked else "",
        3 + len(spec.parameters),
    )


def _campaign_file(subject: Subject) -> Blocks:
    edited = subject.file != subject.ranking.spec.document
    yield "As it stood when the confirmation was planned." + edited * (
        " It has been edited since. The tables above use today's names and units, and the stored notes "
        "those of that time."
    )
    yield Listing(_toml(subject.file))


FIRST_PAGE: list[tuple[str, Callable[[Subject], Blocks]]] = [
    ("The recommendation", _set_point),
    ("What to expect", _outcomes),
]
FOR_REVIEW: list[tuple[str, Callable[[Subject], Blocks]]] = [
    ("The confirmation runs", _confirmation_runs),
    ("Other confirmations", _other_confirmations),
    ("What the set-point and ranges rest on", _basis),
    ("Critical parameters and their effects", _effects),
    ("Checks of the models", _checks),
    ("Set aside or corrected", _set_aside),
    ("Every run", _every_run),
    ("The campaign file", _campaign_file),
]


def render_handover(subject: Subject, title: str) -> str:
    """The document as HTML. A section with nothing to say is left out."""
    first_page, for_review = (
        [
            (heading, blocks)
            for heading, make in sections
            if (blocks := list(filter(_has_content, make(subject))))
        ]
        for sections in (FIRST_PAGE, FOR_REVIEW)
    )
    verdict = subject.verdict
    return TEMPLATES.get_template("handover.html").render(
        title=title,
        verdict=verdict,
        standing=STANDING[verdict.state],
        scope=_scope(verdict),
        others=_others(subject),
        misses=_misses(subject),
        planned=local_time(verdict.confirmation.date)[:10],
        today=date.today().isoformat(),
        version=metadata.version("nextrun"),
        first_page=first_page,
        for_review=for_review,
        roles=ROLES,
    )


def _scope(verdict: Verdict) -> str:
    """What the runs put to the test, and what they leave to the models."""
    record = verdict.record
    if not record.corners:
        return "The runs test the set-point." + " The ranges rely on the models alone." * bool(record.window)
    tested = f"the ranges at or near {counted(len(record.corners), 'corner')}"
    if record.set_point and record.set_point.places:
        return f"The runs test the set-point, and {tested}. The rest of the ranges relies on the models."
    return f"The runs test {tested}. The set-point and the rest of the ranges rely on the models."


def _misses(subject: Subject) -> list[str]:
    """Sentences on other runs that missed a limit at settings which the document hands over."""
    verdict, surrogates, sentences = subject.verdict, subject.ranking.surrogates, []
    for outcome in surrogates.spec.limits:
        others = np.setdiff1d(np.flatnonzero(uncleared(surrogates, outcome)), verdict.confirmation.rows)
        if rows := [
            row for row in others if verdict.covers(settings_at(surrogates, surrogates.points[[row]]))
        ]:
            sentences.append(
                f"Apart from this confirmation, {runs_named(surrogates.runs.number[rows])} missed "
                f"the limit on {outcome.name} at settings that this document hands over."
            )
    return sentences


def _has_content(block: str | ReportTable | Listing) -> bool:
    return bool(block.rows if isinstance(block, ReportTable) else block)


def _others(subject: Subject) -> list[Verdict]:
    every = verdicts(subject.ranking.surrogates)
    return [each for each in every if each.confirmation.number != subject.verdict.confirmation.number]


def _change_text(change: Mapping[Hashable, Any]) -> str:
    if change["action"] in ("cancelled", "reopened"):
        return str(change["action"])
    old, new = _text(change["old"]), _text(change["new"])
    return f"{change['column']} {change['action']}: {old} → {new or 'nothing'}"


def _text(value: object) -> str:
    return "" if value is None or value != value else text_of(value)


def _toml(document: dict[str, Any]) -> str:
    """A campaign file as TOML, with a line for each parameter and outcome, as people write it."""
    tables = {key: value for key, value in document.items() if isinstance(value, dict)}
    return tomlkit.dumps(
        {key: _inline(value) for key, value in document.items() if key not in tables}
        | {key: {name: _inline(entry) for name, entry in table.items()} for key, table in tables.items()}
    )


def _inline(value: Any) -> Any:
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: _inline(item) for key, item in value.items()})
        return table
    return list(map(_inline, value)) if isinstance(value, list) else "" if value is None else value
