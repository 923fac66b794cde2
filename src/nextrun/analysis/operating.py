"""The set-point and its window, as every verb, page and report gives them."""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd

from nextrun import tuning as planner_tuning
from nextrun.acquisition.compromise import goal_weights, needs_choice
from nextrun.acquisition.input_noise import tolerances
from nextrun.analysis.ranking import Ranking
from nextrun.analysis.reliance import borrows_enough, none_likely, untested_gains, what_is_needed
from nextrun.analysis.verdicts import verdict_sentences
from nextrun.arrays import Floats
from nextrun.errors import NextrunError, Wording
from nextrun.handover import Verdict, Window, hoped_share, robustness_notes, tuning, verdicts
from nextrun.handover.bad_runs import only_failed, uncleared
from nextrun.handover.model_best import ModelBest
from nextrun.handover.recommendation import Recommendation
from nextrun.handover.requirements import Requirements
from nextrun.handover.settings import SETTINGS_SHOWN
from nextrun.handover.stepping_back import stepped_back
from nextrun.handover.window import NOT_YET, no_room, obstacle, widest_window, window_around
from nextrun.models import one_blas_thread
from nextrun.records import margin
from nextrun.search.regions import other_than
from nextrun.wording import listed, percent, runs_named, setting_text


class OperatingPoint:
    """The set-point and window at a ranking's fixed settings and context, each worked out once."""

    def __init__(self, ranking: Ranking) -> None:
        self.ranking, self.surrogates, self.spec = ranking, ranking.surrogates, ranking.spec
        self.fixed_features = self.surrogates.space.fixed_features(ranking.held)
        self.weighted = goal_weights(self.spec) is not None
        self.robust = bool(tolerances(self.spec).any())
        self._windows: dict[bytes, Window] = {}

    def recommendation(self, row: int | None = None) -> Recommendation:
        """The one set-point, or the settings of the run in `row`, which the user chose."""
        return self._recommended if row is None else self._chosen(row)

    def window_around(self, recommendation: Recommendation) -> Window:
        """The ranges around a set-point within which every limit holds."""
        surrogates, point = self.surrogates, recommendation.point
        if self._obstacle or not recommendation:
            return Window(surrogates, reason=self._obstacle or recommendation.reason)
        if recommendation.row is None and not self.spec.objectives:
            return self._widest
        if (key := point.tobytes()) not in self._windows:
            # A chosen run keeps its own context, unless one was given.
            held = np.where(np.isnan(self.fixed_features), np.nan, point[0])
            self._windows[key] = window_around(surrogates, held, point, recommendation.name)
        return self._windows[key]

    def window(self, row: int | None = None) -> Window:
        """The window around the one set-point, or around the run in `row`."""
        if self._obstacle:
            return Window(self.surrogates, reason=self._obstacle)
        return self.window_around(self.recommendation(row))

    def window_table(self, row: int | None = None) -> pd.DataFrame:
        table = self.window(row).table()
        if len(table):
            table.attrs["notes"] += [*self.recommendation(row).notes, *self.context_notes(row)]
        return table

    def model_settings(self) -> tuple[Floats, list[str]]:
        """The set-point, then any front, with notes. With no rows, the note says what is needed."""
        recommendation = self.recommendation()
        if not recommendation and needs_choice(self.spec):
            robust = ["Each is robust: it has the best means under the scatter, and room to the limits."]
            front = self._model_best.front
            return front, [recommendation.reason, *robust * self.robust] if len(front) else [
                none_likely(self.ranking)
            ]
        if not recommendation and what_is_needed(self.ranking) and borrows_enough(self.ranking):
            guess, note = (
                self._model_best.best,
                f"{recommendation.reason} This is only a guess from other runs.",
            )
            return guess, [note if len(guess) else none_likely(self.ranking)]
        if not recommendation:
            return recommendation.point, [recommendation.reason]
        first, front = recommendation.point, self._model_best.front
        others = front[other_than(self.surrogates.space, first)(front)]
        notes = [f"The first row is {recommendation.name}. The others are the front."] * bool(len(others))
        notes += [*recommendation.notes, *robustness_notes(self.surrogates, first)]
        return np.concatenate([first, others]), notes

    @cached_property
    def _model_best(self) -> ModelBest:
        return ModelBest(self.surrogates, self.fixed_features)

    @cached_property
    def _obstacle(self) -> str:
        """Why there can be no window, wherever the set-point is. Empty where there may be one."""
        if reason := obstacle(self.surrogates, self.fixed_features):
            return reason
        # Such a model takes what it cannot explain for noise, and is then too sure of the true values.
        for check in self.ranking.checks:
            outcome = check.outcome
            poor = check.verdict == "poor" and outcome.limited and not outcome.values
            if poor and len(broke := check.rows[uncleared(self.surrogates, outcome)[check.rows]]):
                return (
                    f"{NOT_YET}: {runs_named(self.ranking.runs.number[broke])} broke the limit on "
                    f"{outcome.name}, and its model does not predict runs that it has not seen. "
                    "Make more runs, and repeat any that you doubt."
                )
        return ""

    @cached_property
    def _widest(self) -> Window:
        return widest_window(self.surrogates, self.fixed_features).centred_on(self._under_confirmation)

    @cached_property
    def _latest(self) -> Verdict | None:
        return next(reversed(verdicts(self.surrogates)), None)

    @property
    def _confirmed(self) -> bool:
        return self._latest is not None and self._latest.state == "confirmed"

    @cached_property
    def _sent(self) -> Floats:
        """One row or none: the latest confirmation's set-point, unless it failed or is not allowed now."""
        space, latest = self.surrogates.space, self._latest
        if latest and latest.state != "not confirmed" and (planned := latest.record.set_point):
            with suppress(NextrunError):  # an edit has dropped its level
                columns: dict[str, Any] = {
                    p.name: [planned.settings.get(p.name)] for p in self.spec.parameters
                }
                point = space.points(columns)
                return np.asarray(point[space.allows(point, self.fixed_features)])
        return self.surrogates.points[:0]

    @cached_property
    def _under_confirmation(self) -> Floats:
        """One row or none: the set-point that was sent for confirmation, if it has today's fixed values."""
        held = np.isnan(self.fixed_features) | (self._sent == self.fixed_features)
        return np.asarray(self._sent[held.all(axis=1)])

    def _serves_as_well(self, kept: Floats, point: Floats) -> bool:
        """Whether `kept` may stay. A set-point that moved with every result could never be confirmed."""
        if not (self.spec.objectives and self._model_best.as_good(kept, point)):
            return False
        if self._obstacle:
            return True
        requirements = Requirements(self.surrogates, self.fixed_features)
        with one_blas_thread():
            return not no_room(requirements, kept, "") or bool(no_room(requirements, point, ""))

    @cached_property
    def _recommended(self) -> Recommendation:
        surrogates, spec = self.surrogates, self.spec
        if not (spec.objectives or spec.limits):
            return Recommendation.none(
                surrogates, "A set-point needs a goal or a limit. Give an outcome one."
            )
        if needs_choice(spec):
            if (row := self._last_choice()) is not None:
                return self._chosen(row)
            remedy = Wording(", or name a run with --run N (run=N).", ", or choose a trade-off.")
            return Recommendation.none(
                surrogates, "With several goals no one setting is best. Give the goals a weight" + remedy
            )
        if needed := what_is_needed(self.ranking):
            # A run whose repeats confirmed it needs no model of the settings around it.
            if self._confirmed and (row := self._last_choice()) is not None:
                return self._chosen(row)
            instead = Wording(" Or take a run as it is, with --run N (run=N).", "")
            return Recommendation.none(surrogates, needed + instead if len(self.ranking.best) else needed)
        if not spec.objectives and self._widest.box:
            return Recommendation(surrogates, self._widest.set_point, "the set-point")
        point, notes = self._model_best.best, list[str]()
        if len(point) and spec.objectives and not self._obstacle:
            with one_blas_thread():
                point, notes = stepped_back(self._model_best, Requirements(surrogates, self.fixed_features))
        if not len(point) or self._expected_to_miss(point):
            return Recommendation.none(surrogates, none_likely(self.ranking))
        if stays := len(kept := self._under_confirmation) and self._serves_as_well(kept, point):
            point, notes = kept, []
        name = (
            "the compromise" if self.weighted else "the robust set-point" if self.robust else "the set-point"
        )
        if self.weighted and all(goal.weight is None for goal in spec.objectives):
            notes.append("The goals count equally. Give one a weight to favour it.")
        if not (stays and self._confirmed):
            notes += untested_gains(self.ranking, point)
        return Recommendation(surrogates, point, name, notes=tuple(notes))

    def _last_choice(self) -> int | None:
        """The row of the first run that had the settings which were last sent for confirmation."""
        keys = self.surrogates.space.keys
        same = np.flatnonzero(self.ranking.leads & np.isin(keys(self.surrogates.points), keys(self._sent)))
        return int(same[0]) if len(same) else None

    def _chosen(self, row: int) -> Recommendation:
        """A run's settings, with any fixed values in place of its own, unless they are known not to do."""
        surrogates, fixed_features, run = (
            self.surrogates,
            self.ranking.fixed_features,
            self.ranking.runs.number[row],
        )
        made = surrogates.points[[row]]
        point = surrogates.space.conditions.canonical(
            np.where(np.isnan(fixed_features), made, fixed_features)
        )
        broken = [o.name for o in self.spec.limits if (point == made).all() and uncleared(surrogates, o)[row]]
        if not other_than(surrogates.space, only_failed(surrogates))(point)[0]:
            fault = "it failed"
        elif broken:
            fault = f"it broke the limit on {listed(broken)}"
        elif missed := self._expected_to_miss(point):
            fault = f"a repeat is expected to miss the limit on {listed(missed)}"
        else:
            return Recommendation(surrogates, point, f"the settings of run {run}", row)
        return Recommendation.none(surrogates, f"Run {run} cannot be the set-point: {fault}. Choose another.")

    def _expected_to_miss(self, point: Floats) -> list[str]:
        """The outcomes whose true values probably miss their limits there."""
        missed = []
        for outcome in self.spec.limits:
            if predictive := self.surrogates.predictive(outcome.name, point):
                unlikely = np.exp(predictive.log_within_limits(noisy=False)[0]) < planner_tuning.LEAST_CHANCE
                missed += [outcome.name] * bool(unlikely and self.surrogates.known(outcome.name))
            elif margin(outcome, self.surrogates.outcome(outcome.name, point)[0])[0] < 0:
                missed.append(outcome.name)
        return missed

    def context_notes(self, row: int | None = None) -> list[str]:
        """A note on the context that was assumed, if any. A chosen run keeps its own."""
        if not self.ranking.assumed or self.recommendation(row).row is not None:
            return []
        assumed = listed(f"{name} = {setting_text(value)}" for name, value in self.ranking.assumed.items())
        return [f"No context was given, so this is for {assumed}, as in the latest run."]

    def headline(self) -> str:
        """The window in a sentence. Empty unless the aim is a window, and there is one."""
        if self.spec.aim != "window" or not self.window().box:
            return ""
        return f"The operating window is {listed(self.window().range_texts())}."

    def facts(self) -> list[tuple[str, str]]:
        facts = [("Set-point", recommendation.text())] if (recommendation := self.recommendation()) else []
        if self.spec.aim == "window" and self.window().box:
            facts.append(("Window", listed(self.window().range_texts(), SETTINGS_SHOWN)))
        return facts

    def advice(self) -> list[str]:
        shown = self.window() if self.spec.aim == "window" else None
        return [*verdict_sentences(self.recommendation(), shown), *self._set_point_advice()]

    def _set_point_advice(self) -> list[str]:
        recommendation = self.recommendation()
        if not recommendation:
            wanted = (self.weighted or self.robust) and self.spec.aim != "window"
            return [recommendation.reason] * wanted
        if scatter := robustness_notes(self.surrogates, recommendation.point):
            scatter = [" ".join([f"Hand over {recommendation.name}, not the best run.", *scatter])]
        return [*recommendation.notes, *scatter]

    def window_gain(self) -> tuple[bool, str]:
        """Whether to stop widening the window, and why."""
        if not self.window().box:
            return False, self.window().reason
        runs = self.surrogates.runs
        if (
            self._latest
            and self._confirmed
            and self._latest.runs.number.max() >= runs.number[runs.done].max()
        ):
            return True, "You can stop: the latest confirmation passed. Write the hand-over document."
        share = hoped_share(self.window())
        if share < tuning.NEARLY_ALL:
            size = (
                f"its ranges are about {percent(share)} as wide as the models expect that they could become"
            )
            return False, f"Keep going, if a wider window is worth it: {size}."
        if self._latest and not self._confirmed:
            return False, "More runs would hardly widen the window, but it has yet to be confirmed."
        return (
            True,
            f"You can stop: more runs would hardly widen the window.{'' if self._latest else ' Confirm it.'}",
        )


@lru_cache(maxsize=1)
def operating_point(ranking: Ranking) -> OperatingPoint:
    """A ranking's operating point, shared by all the parts of a summary or a report."""
    return OperatingPoint(ranking)
