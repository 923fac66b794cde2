"""The operating window (the design space of ICH Q8): ranges within which every setting meets the limits."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from nextrun.acquisition.input_noise import tolerances
from nextrun.arrays import Bools, Floats
from nextrun.handover import tuning
from nextrun.handover.bad_runs import odd_breaches
from nextrun.handover.box_search import BoxSearch, box_around, widest_box
from nextrun.handover.boxes import Box, Frame
from nextrun.handover.requirements import BREACH, FEW_RUNS, Requirements
from nextrun.handover.robustness import out_of_spec_rate, rate_text
from nextrun.handover.stops import COMBINATION, OWN_RANGE, stops
from nextrun.models import one_blas_thread
from nextrun.surrogates import Surrogates
from nextrun.wording import counted, listed, runs_named, setting_text, with_unit

WINDOW_COLUMNS = ["parameter", "low", "set_point", "high"]
OVERSHOOT = 0.01  # of a range: a value this near to the last of the runs counts as theirs
NOT_YET = "No window is known to hold yet"


@dataclass(frozen=True, eq=False)
class Window:
    """A set-point and its ranges. Where `box` is None there is no window, and `reason` says why."""

    surrogates: Surrogates
    box: Box | None = None
    reason: str = ""
    fixed_features: Floats = field(default_factory=lambda: np.empty(0))

    @property
    def set_point(self) -> Floats:
        """The setting that the ranges lie around, as one row."""
        assert self.box is not None
        return self.box.frame.origin[None]

    def centred_on(self, point: Floats) -> Window:
        """The same ranges with `point` as set-point, if it has a row in the middle half of every range."""
        if self.box is None or not len(point):
            return self
        box, frame = self.box, self.box.frame
        central = (np.abs(frame.unit(point) - box.faces.mean(axis=0)) <= box.widths / 4).all()
        if not (central and (point == frame.origin)[:, frame.held].all()):
            return self
        return replace(self, box=replace(box, frame=replace(frame, origin=point[0])))

    @property
    def ends(self) -> Floats:
        """A row of the low ends and one of the high ends."""
        assert self.box is not None
        return self.box.ends

    @cached_property
    def stops(self) -> dict[str, list[str]]:
        """For each parameter that has a range, what stops its low end and its high end."""
        assert self.box is not None
        with one_blas_thread():
            found = stops(Requirements(self.surrogates, self.fixed_features), self.box)
        return dict(zip(self._names(self.box.frame.ranged), found, strict=True))

    def table(self) -> pd.DataFrame:
        rows = []
        if self.box is not None:
            settings = self.surrogates.space.settings(np.insert(self.ends, 1, self.set_point, axis=0))
            rows = [[name, *values] for name, values in settings.items()]
        table = pd.DataFrame(rows, columns=WINDOW_COLUMNS)
        table.attrs["notes"] = [*self.promises(), *self._stop_notes()] if rows else [self.reason]
        return table

    def promises(self, with_rate: bool = True) -> list[str]:
        """Sentences on what holds in the window, and on what a reader could wrongly take from it."""
        assert self.box is not None
        notes = [
            "The true outcomes are expected to meet every limit everywhere in this window, corners included. "
            "That allows for what the models do not know.",
        ]
        for outcome in self.surrogates.spec.limits:
            if len(odd := odd_breaches(self.surrogates, outcome)):
                notes.append(
                    f"The limit on {outcome.name} was broken in {runs_named(odd)}, "
                    "unlike in the runs nearby. The window keeps away until a repeat clears that."
                )
        runs, points = self.surrogates.runs, self.surrogates.points
        if (failed := runs.failed & ((self.ends[0] <= points) & (points <= self.ends[1])).all(axis=1)).any():
            notes.append(
                f"Within it, {runs_named(runs.number[failed])} failed. "
                "The models put that down to chance, and not to the settings."
            )
        if balancing := self._names(self.box.frame.balancing):
            verb = "makes" if len(balancing) == 1 else "make"
            notes.append(f"The mixture keeps its total: {listed(balancing)} {verb} up the rest.")
        if (sizes := tolerances(self.surrogates.spec)).any():
            if with_rate:
                rate = rate_text(out_of_spec_rate(self.surrogates, self.set_point))
                notes.append(f"At the set-point, under its scatter, {rate} is expected out of specification.")
            room = np.abs(self.ends - self.set_point).min(axis=0)
            if (tight := self.box.frame.ranged & (room < tuning.TOLERANCES * sizes)).any():
                notes.append(
                    f"For {listed(self._names(tight))}, the set-point is within {tuning.TOLERANCES} "
                    "tolerances of an end. Scatter will take some production outside the window."
                )
        return notes

    def _stop_notes(self) -> list[str]:
        """Sentences on what stops each end. Parameters that are stopped alike share one."""
        notes = []
        for low, high in dict.fromkeys(map(tuple, self.stops.values())):
            names = [name for name, ends in self.stops.items() if ends == [low, high]]
            subject, verb = listed(names, len(names)), "is" if len(names) == 1 else "are"
            if low != high:
                notes.append(f"{subject} {verb} stopped below by {low}, and above by {high}.")
            elif low != OWN_RANGE:
                notes.append(f"{subject} {verb} stopped on both sides by {low}.")
            else:
                notes.append(f"{subject} may take any allowed value.")
            if len(names) > 1:
                notes[-1] = notes[-1].replace(OWN_RANGE, "the ends of their ranges")
        assert self.box is not None
        outer = Requirements(self.surrogates, self.fixed_features).outer(self.box.frame)
        within_runs = np.abs(self.box.faces - outer) > self.box.frame.gap + OVERSHOOT
        few_runs = np.array(list(self.stops.values()), dtype=str).reshape(-1, 2).T == FEW_RUNS
        return [*notes, COMBINATION] if (within_runs & few_runs).any() else notes

    def _names(self, which: Bools) -> list[str]:
        return [self.surrogates.spec.parameters[j].name for j in np.flatnonzero(which)]

    def range_texts(self) -> list[str]:
        """Each parameter's range or single value in words, with its unit."""
        settings = self.surrogates.space.settings(self.ends)
        return [
            with_unit(
                f"{p.name} = {setting_text(low)}"
                if low == high
                else f"{p.name} {setting_text(low)} to {setting_text(high)}",
                p,
            )
            for p in self.surrogates.spec.parameters
            for low, high in [settings[p.name]]
            if low is not None
        ]


def widest_window(surrogates: Surrogates, fixed_features: Floats) -> Window:
    """The widest window anywhere, with its middle as the set-point."""
    if reason := obstacle(surrogates, fixed_features):
        return Window(surrogates, reason=reason)
    with one_blas_thread():
        if box := widest_box(Requirements(surrogates, fixed_features)):
            return Window(surrogates, box, fixed_features=fixed_features)
    if (surrogates.runs.done & surrogates.within_limits).any():
        reason = (
            f"the models are not sure enough that any setting meets every limit. {_more_runs(surrogates)}"
        )
    else:
        reason = "no run has met every limit. Make more runs, check the limits, or widen the ranges."
    return Window(surrogates, reason=f"{NOT_YET}: {reason}")


def window_around(surrogates: Surrogates, fixed_features: Floats, point: Floats, name: str) -> Window:
    """The widest window around a set-point, which messages call `name`."""
    if reason := obstacle(surrogates, fixed_features):
        return Window(surrogates, reason=reason)
    requirements, axes = Requirements(surrogates, fixed_features), surrogates.space.axes
    with one_blas_thread():
        if why := no_room(requirements, point, name):
            return Window(surrogates, reason=f"{NOT_YET}: {why}. {_more_runs(surrogates, ' near it')}")
        scattered = point + 2 * tuning.TOLERANCES * np.array([[-1], [1]]) * tolerances(surrogates.spec)
        room = np.abs(axes.to_unit(scattered.clip(axes.low, axes.high)) - axes.to_unit(point))
        box = box_around(requirements, point, np.maximum(room, tuning.ROOMS[0]))
    return Window(surrogates, box, fixed_features=fixed_features)


def no_room(requirements: Requirements, point: Floats, name: str) -> str:
    """Why the set-point itself could not be in a window. Empty where it can."""
    frame = Frame.around(requirements.surrogates.space, point[0], requirements.fixed_features)
    unmet = [each for each in requirements.around(frame) if (each.rows(point) < 0).any()]
    if not requirements.coverage.within_spans(point)[0] or (unmet and unmet[0].name == FEW_RUNS):
        return f"the runs that measured the limits do not surround {name}"
    if limits := [each.limit.name for each in unmet if each.limit]:
        return f"the models are not sure enough that the limit on {listed(limits)} is met at {name}"
    causes = [
        requirements.breaches.nearest_text(point) if each.name == BREACH else each.name for each in unmet
    ]
    return f"there is no room between {name} and {causes[0]}" if causes else ""


def _more_runs(surrogates: Surrogates, where: str = "") -> str:
    aimed = "" if surrogates.spec.aim == "window" else ' With aim = "window" they are planned for it.'
    return f"Make more runs{where}.{aimed}"


def hoped_share(window: Window) -> float:
    """A window's width, as a share of what it would be if the models' expectations were certain."""
    assert window.box is not None
    box = window.box
    if not len(box.widths):
        return 1.0
    with one_blas_thread():
        hopes = Requirements(window.surrogates, window.fixed_features, tuning.HOPED_SIGMAS, hoped=True)
        search = BoxSearch(hopes, Box.point(box.frame))
        hoped = search.settled(search.shaped(tuning.ROUGH))
    return float(np.exp(min(box.log_volume - hoped.log_volume, 0) / len(box.widths)))


def obstacle(surrogates: Surrogates, fixed_features: Floats) -> str:
    """Why there can be no window, wherever the set-point is. Empty where there may be one."""
    spec, axes = surrogates.spec, surrogates.space.axes
    ranges = int((np.isnan(fixed_features) & ~axes.categorical & (axes.low < axes.high)).sum())
    if not spec.limits:
        return "A window is where the limits hold, and there are none. Add min = … or max = … to an outcome."
    if spec.candidates is not None:
        return "A window is a range for each parameter, and candidates allow only the listed settings."
    if ranges > tuning.MOST_RANGES:
        return (
            f"A window has at most {tuning.MOST_RANGES} ranges, and this one would have {ranges}. "
            "Fix the least important parameters."
        )
    needed = tuning.FEWEST_RESULTS + tuning.RESULTS_PER_RANGE * ranges
    for outcome in spec.limits:
        keys = surrogates.space.keys(surrogates.points[surrogates.measured(outcome.name)])
        if outcome in spec.steering and (count := len(np.unique(keys))) < min(needed, np.prod(axes.counts)):
            return (
                f"{NOT_YET}: {outcome.name} was measured at "
                f"{counted(count, 'setting')}, and it takes at least {needed}. Make more runs."
            )
    low, high = axes.to_unit(Requirements(surrogates, fixed_features).coverage.span.clip(-1e100, 1e100))
    held = axes.to_unit(np.where(np.isnan(fixed_features), axes.low, fixed_features))
    beyond = (
        ~np.isnan(fixed_features)
        & ~axes.categorical
        & (low <= high)
        & (np.abs(held - held.clip(low, high)) > OVERSHOOT)
    )
    if texts := [
        f"{spec.parameters[j].name} = {setting_text(fixed_features[j])}" for j in np.flatnonzero(beyond)
    ]:
        return f"{NOT_YET}: no run has reached {listed(texts)}. Make runs there."
    return ""
