"""What the set-point page shows: the trade-offs to choose from, and the setting that is chosen."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from nextrun.analysis.best import value_text
from nextrun.analysis.ranking import Ranking, thinned
from nextrun.errors import NextrunError
from nextrun.handover import Verdict, robustness_notes, verdicts
from nextrun.handover.recommendation import Recommendation
from nextrun.handover.settings import settings_at
from nextrun.report.scene import MOST_DRAWN
from nextrun.surrogates import with_words
from nextrun.wording import ESTIMATE_DIGITS, listed, number


@dataclass(frozen=True)
class SetPoint:
    name: str  # such as "the compromise"
    run: int | None  # that has these settings
    settings: dict[str, Any]
    instead_of: dict[str, Any]  # what that run had, where a setting is fixed at another value
    measured: dict[str, str]  # in that run and its replicates
    predicted: pd.DataFrame
    notes: list[str]
    verdicts: list[Verdict]  # of the confirmations of these very settings


def trade_offs(ranking: Ranking, chosen: int | None = None) -> dict[int, str]:
    """Each run on the front in words, by its number. A chosen run is listed even once it has left it."""
    rows = thinned(ranking.best, MOST_DRAWN).tolist()
    if chosen is not None and chosen - 1 not in rows:
        rows.append(chosen - 1)
    texts = {}
    for row in rows:
        measured = _measured(ranking, row)
        goals = (f"{o.name} {measured[o.name]}" for o in ranking.spec.objectives if o.name in measured)
        texts[row + 1] = f"Run {row + 1}: {', '.join(goals)}"
    return texts


def chosen_row(ranking: Ranking, run: int | None) -> int | None:
    if run is not None and not 1 <= run <= len(ranking.runs):
        raise NextrunError(f"There is no run {run}.")
    return None if run is None else run - 1


def set_point(ranking: Ranking, recommended: Recommendation) -> SetPoint | None:
    """What the page shows of a recommendation. None while nothing can be recommended."""
    surrogates = ranking.surrogates
    if not recommended:
        return None
    point, row, settings = recommended.point, recommended.row, settings_at(surrogates, recommended.point)
    had = {} if row is None else settings_at(surrogates, surrogates.points[[row]])
    held = [p.name for p in ranking.spec.parameters if had and settings.get(p.name) != had.get(p.name)]
    return SetPoint(
        recommended.name + (f", but with another {listed(held)}" if held else ""),
        None if row is None else row + 1,
        settings,
        {name: had.get(name) for name in held},
        _measured(ranking, row) if row is not None and not held else {},
        pd.DataFrame(with_words(ranking.spec, surrogates.predict(point))),
        [*recommended.notes, *(robustness_notes(surrogates, point) if ranking.informed else [])],
        [each for each in verdicts(surrogates) if each.is_for(settings)],
    )


def _measured(ranking: Ranking, row: int) -> dict[str, str]:
    """The readings of a run as text, by outcome. A mean of repeats has no more digits than an estimate."""
    keys = ranking.surrogates.space.keys(ranking.surrogates.points)
    repeated = (ranking.runs.done & (keys == keys[row])).sum() > 1
    words = {name: texts[row] for name, texts in ranking.runs.words.items() if texts[row]}
    return words | {
        outcome.name: value_text(
            float(number(value, ESTIMATE_DIGITS))
            if repeated or outcome.replicates or outcome.formula
            else value,
            outcome,
            ranking.readings[outcome.name].side[ranking.leader[row]],
        )
        for outcome in ranking.spec.outcomes
        if pd.notna(value := ranking.values[outcome.name][row])
    }
