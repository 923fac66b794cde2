"""What the set-point page shows: the trade-offs to choose from, and the setting that is chosen."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from nextrun.analysis.best import value_text
from nextrun.analysis.operating import OperatingPoint
from nextrun.analysis.ranking import Ranking, thinned
from nextrun.arrays import Floats
from nextrun.errors import NextrunError
from nextrun.handover import scatter_notes, verdict
from nextrun.report.scene import MOST_DRAWN
from nextrun.surrogates import Surrogates, with_words


@dataclass(frozen=True)
class SetPoint:
    name: str  # such as "the compromise"
    run: int | None  # that has these settings
    settings: dict[str, Any]
    measured: dict[str, str]  # in that run and its replicates
    predicted: pd.DataFrame
    notes: list[str]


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


def chosen_run(operating: OperatingPoint, asked: int | None) -> int | None:
    """Among trade-offs, the one that was last sent for confirmation stays chosen."""
    ranking = operating.ranking
    if asked is not None:
        if not 1 <= asked <= len(ranking.runs):
            raise NextrunError(f"There is no run {asked}.")
        return asked
    if not needs_choice(operating) or (found := verdict(ranking.surrogates)) is None:
        return None
    keys = ranking.surrogates.space.keys(ranking.surrogates.points)
    same = ranking.runs.number[ranking.leads & (keys == keys[found.rows[0]])]
    return int(same[0]) if len(same) else None


def needs_choice(operating: OperatingPoint) -> bool:
    return len(operating.spec.objectives) > 1 and not operating.weighted and operating.spec.aim != "window"


def set_point(operating: OperatingPoint, run: int | None) -> SetPoint | None:
    """That run's settings, or the recommended ones. None while nothing can be recommended."""
    ranking, surrogates = operating.ranking, operating.surrogates
    if run is None and operating.spec.aim == "window":
        if not operating.window.box:
            return None
        point, name, row = operating.window.set_point, "the middle of the operating window", None
    else:
        try:
            point, name, row = operating.recommended(None if run is None else run - 1)
        except NextrunError:
            return None
    at_run = row is not None and (point == surrogates.points[[row]]).all()
    return SetPoint(
        name,
        None if row is None else row + 1,
        settings_at(surrogates, point),
        _measured(ranking, row) if row is not None and at_run else {},
        pd.DataFrame(with_words(ranking.spec, surrogates.predict(point))),
        scatter_notes(surrogates, point) if ranking.informed else [],
    )


def settings_at(surrogates: Surrogates, point: Floats) -> dict[str, Any]:
    """Of the parameters that apply there."""
    return {name: value for name, (value,) in surrogates.space.settings(point).items() if value is not None}


def _measured(ranking: Ranking, row: int) -> dict[str, str]:
    words = {name: texts[row] for name, texts in ranking.runs.words.items() if texts[row]}
    return words | {
        outcome.name: value_text(value, outcome, ranking.readings[outcome.name].side[ranking.leader[row]])
        for outcome in ranking.spec.outcomes
        if pd.notna(value := ranking.values[outcome.name][row])
    }
