"""The operating point, as a campaign's verbs and its summary give it."""

from __future__ import annotations

from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from nextrun.acquisition.compromise import goal_weights
from nextrun.acquisition.scatter import tolerances
from nextrun.analysis.ranking import Ranking
from nextrun.analysis.verdicts import verdict_sentences
from nextrun.arrays import Floats, Ints
from nextrun.errors import NextrunError, Wording
from nextrun.handover import (
    Window,
    find_window,
    hoped_share,
    rate_text,
    scatter_notes,
    tuning,
    verdicts,
)
from nextrun.handover.model_best import model_best
from nextrun.handover.recommendation import Recommendation
from nextrun.planner import safe_set
from nextrun.wording import listed, percent, setting_text

SETTINGS_SHOWN = 20


class OperatingPoint:
    """At a ranking's fixed settings and context. Each part is worked out once, when it is first needed."""

    def __init__(self, ranking: Ranking) -> None:
        self.ranking, self.surrogates, self.spec = ranking, ranking.surrogates, ranking.spec
        self.fixed_features = self.surrogates.space.fixed_features(ranking.held)
        self.weighted = goal_weights(self.spec) is not None
        self.robust = bool(tolerances(self.spec).any())
        self._name = "compromise" if self.weighted else "robust set-point"

    @cached_property
    def window(self) -> Window:
        return find_window(self.surrogates, self.fixed_features)

    @cached_property
    def set_point(self) -> Floats:
        """The robust set-point or the compromise, as one row. No row where there is neither."""
        single = self.weighted or (self.robust and len(self.spec.objectives) < 2)
        if not (single and self.ranking.informed):
            return self.surrogates.points[:0]
        return model_best(self.surrogates, self.ranking.held, front=False)

    def recommendation(self, row: int | None = None) -> Recommendation:
        """The one set-point, or the settings of the run in `row`, which the user chose."""
        if row is None and self.spec.aim == "window":
            if not self.window.box:
                return Recommendation.none(self.surrogates, self.window.reason)
            return Recommendation(self.surrogates, self.window.set_point, "the set-point")
        try:
            return Recommendation(self.surrogates, *self.recommended(row))
        except NextrunError as error:
            return Recommendation.none(self.surrogates, str(error))

    def window_around(self, recommendation: Recommendation) -> Window:
        """The ranges around it within which every limit holds."""
        return self.window

    def window_table(self, row: int | None = None) -> pd.DataFrame:
        table = self.window_around(self.recommendation(row)).table()
        table.attrs["notes"] += self.context_notes() if len(table) else []
        return table

    def context_notes(self) -> list[str]:
        assumed = listed(f"{name} = {setting_text(value)}" for name, value in self.ranking.assumed.items())
        return [f"No context was given, so this is for {assumed}, as in the latest run."] if assumed else []

    def model_notes(self, first: Floats) -> list[str]:
        """On the first of the model's best settings."""
        notes = [
            "The first row is the compromise for your weights. The others are the front."
        ] * self.weighted
        if self.robust and len(self.spec.objectives) > 1 and not self.weighted:
            return ["Each is robust: it has the best means under the scatter, and room to the limits."]
        return notes + scatter_notes(self.surrogates, first)

    def headline(self) -> str:
        """Empty unless the aim is a window, and there is one."""
        if self.spec.aim != "window" or not self.window.box:
            return ""
        return f"The operating window is {listed(self.window.range_texts())}."

    def facts(self) -> list[tuple[str, str]]:
        facts = []
        if len(self.set_point):
            settings = self.surrogates.space.settings(self.set_point).items()
            texts = (f"{name} = {setting_text(value)}" for name, (value,) in settings if value is not None)
            facts.append((self._name.capitalize(), listed(texts, SETTINGS_SHOWN)))
        if self.spec.aim == "window" and self.window.box:
            facts.append(("Window", listed(self.window.range_texts(), SETTINGS_SHOWN)))
            facts.append(("Out of specification", f"{rate_text(self.window.rate)} of the window"))
        return facts

    def advice(self) -> list[str]:
        scatter = scatter_notes(self.surrogates, self.set_point) if len(self.set_point) else []
        if scatter:
            scatter = [
                " ".join(
                    [
                        f"Hand over the {self._name}, not the best run.",
                        *scatter,
                    ]
                )
            ]
        return [*verdict_sentences(self.recommendation()), *scatter]

    def window_gain(self) -> tuple[bool, str]:
        """Whether to stop widening the window, and why."""
        if not self.window.box:
            return False, self.window.reason
        share = hoped_share(self.window)
        if share < tuning.NEARLY_ALL:
            size = (
                f"its ranges are about {percent(share)} as wide as the models expect that they could become"
            )
            return False, f"Keep going, if a wider window is worth it: {size}."
        if (found := verdicts(self.surrogates)) and found[-1].state != "confirmed":
            return False, "More runs would hardly widen the window, but it has yet to be confirmed."
        return (
            True,
            f"You can stop: more runs would hardly widen the window.{'' if found else ' Confirm it.'}",
        )

    def recommended(self, row: int | None = None) -> tuple[Floats, str, int | None]:
        """The setting to repeat, what it is called, and the row of the run that it is taken from."""
        if row is None and (self.weighted or self.robust) and len(self.set_point):
            return self.set_point, f"the {self._name}", None
        remark = ""
        if row is None:
            row = self._recommended_row(self.ranking.at_held.best)
            if self.spec.safety_limits and len(safe := self._repeatable()) and row not in safe:
                row = self._recommended_row(self.ranking.at_held.best_among(safe))
                remark = ", the best that safe mode can vouch for repeating"
        name = f"the settings of run {self.ranking.runs.number[row]}{remark}"
        return self._repeats(np.array([row]), self.ranking.fixed_features), name, row

    def _repeats(self, rows: Ints, fixed_features: Floats) -> Floats:
        points = np.where(np.isnan(fixed_features), self.surrogates.points[rows], fixed_features)
        return self.surrogates.space.conditions.canonical(points)

    def _repeatable(self) -> Ints:
        """The ranked runs that safe mode would allow again. The best may have read too near the limit."""
        ranking = self.ranking.at_held
        rows = np.flatnonzero(ranking.ranked & ~ranking.unsafe_now)
        return rows[safe_set(self.surrogates, self._repeats(rows, self.fixed_features))]

    def _recommended_row(self, best: Ints) -> int:
        remedy = Wording(", or name a run with --run N (run=N).", ".")
        if len(self.spec.objectives) > 1 and not self.weighted:
            raise NextrunError("With several goals no one setting is best. Give the goals a weight" + remedy)
        if not len(best) or self.weighted or self.robust:
            raise NextrunError("No setting can be recommended yet. Record more results" + remedy)
        if self.spec.objectives:
            return int(best[0])
        return int(best[self.surrogates.feasibility(self.surrogates.points[best]).argmax()])


@lru_cache(maxsize=1)
def operating_point(ranking: Ranking) -> OperatingPoint:
    """The same one for all the parts of a summary or a report."""
    return OperatingPoint(ranking)
