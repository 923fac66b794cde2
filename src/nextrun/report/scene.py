"""What the charts of one campaign share: which runs are drawn, how each looks, and where maps are cut."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from nextrun.analysis.best import value_text
from nextrun.analysis.failures import failure_sentences
from nextrun.analysis.importance import importance, importance_to
from nextrun.analysis.operating import operating_point
from nextrun.analysis.ranking import Ranking, thinned
from nextrun.arrays import Bools, Floats, Ints
from nextrun.handover import Window
from nextrun.report.style import BLUE, GREY, INK, ORANGE, PINK, RUG, VERMILION, Part, dots, plain
from nextrun.space.conditional_parameters import is_gap
from nextrun.spec import Column, Outcome, Parameter
from nextrun.wording import runs_named, setting_text, with_unit

MOST_DRAWN = 1500  # runs; a browser slows beyond, and a reader sees no more
SET_ASIDE, FAILURES = "set aside", "failed runs"
MOST_HOVER = 8  # parameters, and outcomes

# Each state has a shape too, for print in black and white.
MARKERS: dict[str, Part] = {
    "feasible": {"symbol": "circle", "color": BLUE},
    "infeasible": {"symbol": "triangle-up", "color": ORANGE},
    "not fully measured": {"symbol": "square", "color": GREY},
    SET_ASIDE: {"symbol": "star", "color": PINK},
    "failed": {"symbol": "x", "color": INK},
    "unsafe": {"symbol": "diamond", "color": VERMILION},
    "pending": {"symbol": "circle-open", "color": GREY},
}


class Scene:
    def __init__(self, ranking: Ranking, others: Mapping[str, Ranking], row: int | None = None) -> None:
        self.ranking, self.others, self.row = ranking, others, row
        self.surrogates, self.spec, self.runs = ranking.surrogates, ranking.spec, ranking.runs
        self.index = {parameter.name: j for j, parameter in enumerate(self.spec.parameters)}
        self.parameters = {parameter.name: parameter for parameter in self.spec.parameters}
        self.outcomes = {outcome.name: outcome for outcome in self.spec.outcomes}
        self.columns: dict[str, Column] = {**self.parameters, **self.outcomes}
        self.operating = operating_point(ranking)
        self._hovers: dict[int, str] = {}

    @property
    def window(self) -> Window:
        """Around the set-point, or around the run in `row`."""
        return self.operating.window(self.row)

    @cached_property
    def shown(self) -> Ints:
        """The runs to draw. A long campaign is thinned, and keeps its best, unsafe and outlying runs."""
        live = (self.runs.finished | self.runs.pending) & self.ranking.in_view
        kept = [
            np.flatnonzero(live),
            self.ranking.best,
            np.flatnonzero(live & (self.surrogates.unsafe | self._set_aside)),
        ]
        return np.unique(np.concatenate([thinned(rows, MOST_DRAWN) for rows in kept]))

    @cached_property
    def _set_aside(self) -> Bools:
        rows = [row for outcome in self.spec.modelled for row in self.surrogates.set_aside(outcome.name)]
        return np.isin(np.arange(len(self.runs)), rows)

    @cached_property
    def thinning_note(self) -> str:
        total = ((self.runs.finished | self.runs.pending) & self.ranking.in_view).sum()
        return f"Showing {len(self.shown):,} of {total:,} runs" if len(self.shown) < total else ""

    @cached_property
    def states(self) -> dict[str, Bools]:
        runs, safe = self.runs, ~self.surrogates.unsafe
        unmeasured = np.zeros(len(runs), dtype=bool)
        for outcome in self.spec.limits:
            unmeasured |= np.isnan(self.surrogates.margins(outcome))
        aside = self._set_aside & runs.done & safe
        short = runs.done & safe & ~self.ranking.feasible & ~aside
        return {
            "feasible": self.ranking.feasible & ~aside,
            SET_ASIDE: aside,
            "infeasible": short & ~unmeasured,
            "not fully measured": short & unmeasured,
            "failed": runs.failed & safe,
            "unsafe": ~safe,
            "pending": runs.pending,
        }

    @cached_property
    def marker_size(self) -> int:
        return 8 if len(self.shown) <= 150 else 6 if len(self.shown) <= 600 else 4

    @cached_property
    def predicted(self) -> list[Outcome]:
        """The outcomes that maps and slices can show, objectives first."""
        known = [o for o in self.spec.outcomes if o.name in self.spec.formulas or o in self.ranking.modelled]
        return sorted(known, key=lambda outcome: outcome.goal is None) if self.ranking.modelled else []

    @cached_property
    def _varied(self) -> Floats:
        """A sample of settings. A context that is not fixed varies as it did among the runs."""
        finished = self.surrogates.points[self.runs.finished]
        sample = (self.ranking.sample if len(self.ranking.sample) else finished).copy()
        for j in map(self.index.get, self.ranking.assumed):
            sample[:, j] = np.random.default_rng(j).choice(finished[:, j], len(sample))
        return sample

    @cached_property
    def importances(self) -> dict[str, Floats]:
        """By outcome, and for failed runs once they show a pattern."""
        surrogates = self.surrogates
        found = {o.name: importance(surrogates, o.name, self._varied) for o in self.predicted}
        if failure_sentences(self.ranking) and (log_success := surrogates.log_success):
            found.setdefault(
                FAILURES,
                importance_to(
                    lambda points: np.exp(log_success(surrogates.space.features(points))),
                    surrogates,
                    self._varied,
                ),
            )
        return found

    @cached_property
    def leading(self) -> list[str]:
        """The parameters' names, those that matter most first, and fixed ones last."""
        return self.leading_for(*self.importances)

    def leading_for(self, *outcomes: str) -> list[str]:
        """The same, for just these outcomes."""
        none = np.zeros(len(self.index))
        return self._by_weight(sum((self.importances.get(name, none) for name in outcomes), none))

    @cached_property
    def leading_for_feasibility(self) -> list[str]:
        return self._by_weight(importance_to(self.surrogates.feasibility, self.surrogates, self._varied))

    def _by_weight(self, weights: Floats) -> list[str]:
        weight = dict(zip(self.parameters, weights, strict=True))
        return sorted(weight, key=lambda name: (name in self.ranking.fixed, -weight[name]))

    def most_important(self, count: int) -> list[Parameter]:
        """In the file's order."""
        return [p for p in self.spec.parameters if p.name in self.leading[:count]]

    @cached_property
    def anchor_row(self) -> int:
        """The run through which maps and slices are cut: the best, or the middle of the front."""
        best = self.ranking.best
        if not len(best):
            return int(np.flatnonzero(self.runs.finished)[-1])
        return int(best[len(best) // 2 if len(self.ranking.ends) > 1 else 0])

    @cached_property
    def anchor(self) -> Floats:
        return self.ranking.moved_to_held(self.surrogates.points[[self.anchor_row]]).ravel()

    def places(self, name: str) -> Floats:
        """Where each run lies on the axis of a parameter or an outcome."""
        if name in self.outcomes:
            return np.where(self.runs.finished, self.surrogates.values(name), np.nan)
        parameter, column = self.parameters[name], self.surrogates.points[:, self.index[name]]
        places = np.where(column > 0, column, parameter.bounds[0] / 10) if parameter.log else column
        applies = self.surrogates.space.conditions.applies(self.surrogates.points)
        return np.where(applies[:, self.index[name]], places, np.nan)

    def hover(self, rows: Ints) -> Part:
        for row in rows.tolist():
            if row not in self._hovers:
                self._hovers[row] = self._hover_text(row)
        settings = self.runs.number[self.ranking.leader[rows]]  # for a page to know what was clicked
        return {"text": [self._hovers[r] for r in rows.tolist()], "hoverinfo": "text", "customdata": settings}

    def hover_of_means(self, rows: Ints) -> Part:
        """For dots that stand for a setting, at the mean of its replicates."""
        repeated, hover = self.ranking.replicates, self.hover(rows)
        texts = zip(rows.tolist(), hover["text"], strict=True)
        return hover | {"text": [self._mean_text(row) if repeated[row] > 1 else own for row, own in texts]}

    def by_state(self, x: Floats | Ints, y: Floats, among: Bools | None = None) -> list[Part]:
        """A trace for each state that some run is in. A failed run with no `y` sits on the x axis."""
        placed = np.isfinite(x) & (True if among is None else among)
        traces = []
        for state, applies in self.states.items():
            edge = {"color": "white", "width": 1.5 if state == "pending" else 0.7}
            marker = MARKERS[state] | {"size": self.marker_size + 2 * (state != "feasible"), "line": edge}
            name = "done" if state == "feasible" and not (self.spec.limits or self.spec.rules) else state
            if len(rows := self._drawn(applies & placed & np.isfinite(y))):
                traces.append(dots(x[rows], y[rows], name, marker, **self.hover(rows)))
            if len(rows := self._drawn(applies & placed & np.isnan(y) & self.runs.failed)):
                on_axis = {"yaxis": RUG, "cliponaxis": False, **self.hover(rows)}
                traces.append(dots(x[rows], np.zeros(len(rows)), f"{name}, no result", marker, **on_axis))
        return traces

    def _drawn(self, wanted: Bools) -> Ints:
        return self.shown[wanted[self.shown]]

    def best_rings(self, x: Floats, y: Floats) -> list[Part]:
        rows = thinned(self.ranking.best, MOST_DRAWN)
        if not (len(rows) and self.spec.objectives):
            return []
        marker = {"symbol": "circle-open", "size": self.marker_size + 6, "color": INK, "line": {"width": 1.2}}
        name = "best" if len(self.spec.objectives) == 1 else "on the front"
        return [dots(x[rows], y[rows], name, marker, hoverinfo="skip")]

    @cached_property
    def _hover_parameters(self) -> list[Parameter]:
        return (
            list(self.spec.parameters) if len(self.index) <= MOST_HOVER else self.most_important(MOST_HOVER)
        )

    @cached_property
    def _hover_values(self) -> dict[str, tuple[Floats, Ints, set[int]]]:
        """Each outcome's values, the sides of its bounds, and the rows that are set aside."""
        names = [outcome.name for outcome in self.spec.shown[:MOST_HOVER]]
        aside = {name: set(self.surrogates.set_aside(name).tolist()) for name in names}
        return {
            name: (self.places(name), self.surrogates.readings(name).side, aside.get(name, set()))
            for name in names
        }

    def _hover_text(self, row: int) -> str:
        runs = self.runs
        results = [
            f"{name}: {value_text(value, self.outcomes[name], sides[row])}"
            + (f" ({SET_ASIDE})" if row in aside else "")
            for name, (values, sides, aside) in self._hover_values.items()
            if not np.isnan(value := float(values[row]))
        ] + [f"{name}: {words[row]}" for name, words in runs.words.items() if words[row]]
        batch = f", batch {runs.batch[row]}" if runs.batch[row] else ""
        return self._label(f"<b>Run {runs.number[row]}</b>{batch}", row, results)

    def _mean_text(self, row: int) -> str:
        ranking = self.ranking
        results = [
            f"{name}: {value_text(value, self.outcomes[name], ranking.readings[name].side[row])}"
            for name in self._hover_values
            if not np.isnan(value := float(ranking.values[name][row]))
        ]
        return self._label(
            f"<b>Mean of {runs_named(self.runs.number[ranking.leader == row])}</b>", row, results
        )

    def _label(self, title: str, row: int, results: list[str]) -> str:
        settings = [
            f"{p.name}: {with_unit(setting_text(value), p)}"
            for p in self._hover_parameters
            if not is_gap(value := self.runs.settings[p.name][row])
        ]
        return "<br>".join([title, *(plain(text, 80) for text in settings + results)])
