"""The operating window (the design space of ICH Q8): the widest box of ranges that the models vouch for."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from nextrun.acquisition.scatter import tolerances
from nextrun.arrays import Bools, Floats
from nextrun.handover import tuning
from nextrun.handover.boxes import OUTWARD, Box, widest_box
from nextrun.handover.risk import Risk
from nextrun.handover.set_point import rate_text, scatter_rate
from nextrun.models import one_blas_thread
from nextrun.safety import safety_test
from nextrun.space.region import Test
from nextrun.surrogates import Surrogates
from nextrun.wording import counted, listed, percent, setting_text

WINDOW_COLUMNS = ["parameter", "low", "set_point", "high"]
MOST_CORNERS = 1024
FACE_POINTS = 128
NUDGE = 0.02  # of a range: how far beyond an end to look for what stops it
FURTHER_NUDGES = (6 * NUDGE, 3 * NUDGE, NUDGE)  # a box that was shrunk as a whole lies off its barriers
SLIGHT_RISK = 1e-3
SIZES, HALVINGS = (0.0, 1.0, 1.2), 6
OWN_RANGE = "the end of its range"


@dataclass(frozen=True, eq=False)
class Window:
    """Without a box there is none, for `reason`."""

    surrogates: Surrogates
    box: Box | None = None
    reason: str = ""
    fixed_features: Floats = field(default_factory=lambda: np.empty(0))

    @cached_property
    def set_point(self) -> Floats:
        """One row: its middle, or a place near that which the rules allow."""
        assert self.box is not None
        places = np.array([self.box.faces.mean(axis=0), self.box.core])
        points = self.box.frame.points(places, snapped=True)
        return points[[self.box.allows(points).argmax()]]

    @cached_property
    def ends(self) -> Floats:
        """A row of the low ends and one of the high ends."""
        assert self.box is not None
        frame = self.box.frame
        outer = frame.points(self.box.faces, snapped=True)
        rising = np.zeros((len(frame.response), len(frame.origin)), dtype=int)
        rising[frame.response > 0] = 1
        for j, sides in zip(np.flatnonzero(frame.balancing), rising, strict=True):
            extremes = frame.balanced(np.array([np.choose(1 - sides, outer), np.choose(sides, outer)]))
            outer[:, j] = extremes[:, j]
        return outer

    @cached_property
    def stops(self) -> dict[str, list[str]]:
        """For each parameter that has a range, what stops its low end and its high end."""
        assert self.box is not None
        box, risk = self.box, Risk(self.surrogates)
        if not len(box.core):
            return {}
        words = np.full(box.faces.shape, "", dtype=object)
        with one_blas_thread():
            for nudge in FURTHER_NUDGES:  # the nearest cause is the last to be written
                beyond = box.moved(np.maximum(nudge, box.frame.gap) + 0 * box.faces)
                risks = risk.by_cause(beyond.on_faces(FACE_POINTS))
                risks = risks.reshape(-1, *box.faces.shape, FACE_POINTS).mean(axis=3)
                felt = (risks.max(axis=0) > SLIGHT_RISK) | (words == "")
                words[felt] = np.array(risk.causes, dtype=object)[risks.argmax(axis=0)][felt]
                for name, test in box.barriers.items():
                    words[beyond.crossing(test, FACE_POINTS)] = name
        words[beyond.faces * OUTWARD <= box.faces * OUTWARD + 1e-9] = OWN_RANGE
        axes = self.surrogates.space.axes
        words[1, self.ends[1, box.frame.ranged] >= axes.top[box.frame.ranged]] = OWN_RANGE
        return dict(zip(self._names(box.frame.ranged), words.T.tolist(), strict=True))

    @cached_property
    def rate(self) -> float:
        """The share of its settings that is expected to miss a limit."""
        assert self.box is not None
        with one_blas_thread():
            return float(Risk(self.surrogates)(self.box.inside(tuning.CHECKED_POINTS)).mean())

    def table(self) -> pd.DataFrame:
        rows = []
        if self.box is not None:
            settings = self.surrogates.space.settings(np.insert(self.ends, 1, self.set_point, axis=0))
            rows = [[name, *values] for name, values in settings.items()]
        table = pd.DataFrame(rows, columns=WINDOW_COLUMNS)
        table.attrs["notes"] = [*self.promises(), *self._stop_notes()] if rows else [self.reason]
        return table

    def promises(self) -> list[str]:
        assert self.box is not None
        notes = [
            f"With {percent(tuning.CONFIDENCE)} confidence, the true outcomes meet every limit in at least "
            f"{1 - tuning.SHARE_OUTSIDE:.0%} of this window. The expected rate out of specification is "
            f"{rate_text(self.rate)}."
        ]
        with one_blas_thread():
            risks = Risk(self.surrogates).by_cause(self.box.corners(MOST_CORNERS))[:-1].max(axis=1)
        if missed := [
            limit.name for limit, risk in zip(Risk(self.surrogates).limits, risks, strict=True) if risk > 0.5
        ]:
            notes.append(
                f"Its worst corners probably miss the limit on {listed(missed)}: "
                "do not take all the settings to their ends at once."
            )
        if balancing := self._names(self.box.frame.balancing):
            verb = "makes" if len(balancing) == 1 else "make"
            notes.append(f"The mixture keeps its total: {listed(balancing)} {verb} up the rest.")
        if (sizes := tolerances(self.surrogates.spec)).any():
            rate = rate_text(scatter_rate(self.surrogates, self.set_point))
            notes.append(f"At the set-point, under its scatter, {rate} is expected out of specification.")
            tight = self.box.frame.ranged & (self.ends[1] - self.ends[0] < 6 * sizes)
            if tight.any():
                notes.append(f"The range is narrower than ± 3 tolerances for {listed(self._names(tight))}.")
        return notes

    def _stop_notes(self) -> list[str]:
        return [
            f"{name} is stopped on both sides by {low}."
            if low == high != OWN_RANGE
            else f"{name} may be anywhere in its range."
            if low == high
            else f"{name} is stopped below by {low}, and above by {high}."
            for name, (low, high) in self.stops.items()
        ]

    def _names(self, which: Bools) -> list[str]:
        return [self.surrogates.spec.parameters[j].name for j in np.flatnonzero(which)]

    def range_texts(self) -> list[str]:
        return [
            f"{name} = {setting_text(low)}"
            if low == high
            else f"{name} {setting_text(low)} to {setting_text(high)}"
            for name, (low, high) in self.surrogates.space.settings(self.ends).items()
            if low is not None
        ]


def find_window(surrogates: Surrogates, fixed_features: Floats) -> Window:
    if reason := _obstacle(surrogates, fixed_features):
        return Window(surrogates, reason=reason)
    with one_blas_thread():
        risk = Risk(surrogates)
        barriers = (
            {"safe mode": _without_holes(surrogates, fixed_features)} if surrogates.spec.safety_limits else {}
        )
        found = widest_box(surrogates, fixed_features, risk, barriers, fine=True)
        if found is not None and (box := _vouched_for(found, risk)):
            return Window(surrogates, box, fixed_features=fixed_features)
    aimed = "" if surrogates.spec.aim == "window" else ' With aim = "window" they are planned for it.'
    if (surrogates.runs.done & surrogates.within_limits).any():
        reason = f"the models are not sure enough that any setting meets every limit. Make more runs.{aimed}"
    else:
        reason = "no run has met every limit. Make more runs, check the limits, or widen the ranges."
    return Window(surrogates, reason=f"No window can be vouched for yet: {reason}")


def hoped_share(window: Window) -> float:
    """Its width, as a share of what it would be if the models' expectations were certain."""
    assert window.box is not None
    surrogates, box = window.surrogates, window.box
    with one_blas_thread():
        hoped = widest_box(
            surrogates, window.fixed_features, Risk(surrogates, tuning.SOFTNESS), {}, fine=False
        )
    if hoped is None or not len(hoped.core):
        return 1.0
    return float(np.exp(min(box.log_volume - hoped.snapped().log_volume, 0) / len(hoped.core)))


def _without_holes(surrogates: Surrogates, fixed_features: Floats) -> Test:
    """The safe set, and the gaps between its runs that have it close by on both sides."""
    safe, axes = safety_test(surrogates), surrogates.space.axes

    def test(points: Floats) -> Bools:
        passing = safe(points)
        for step in (
            tuning.WIDEST_HOLE * np.eye(len(fixed_features))[np.isnan(fixed_features) & ~axes.categorical]
        ):
            rows = np.flatnonzero(~passing)
            for side in (step, -step):
                moved = axes.snap(axes.from_unit(axes.to_unit(points[rows]) + side))
                rows = rows[safe(np.where(side != 0, moved, points[rows]))] if len(rows) else rows
            passing[rows] = True
        return passing

    return test


def _obstacle(surrogates: Surrogates, fixed_features: Floats) -> str:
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
                f"No window can be vouched for yet: {outcome.name} was measured at "
                f"{counted(count, 'setting')}, and it takes at least {needed}. Make more runs."
            )
    return ""


def _vouched_for(box: Box, risk: Risk) -> Box | None:
    """The largest size of the box that keeps the promise, by bisection."""
    sides = (box.faces - box.core) * OUTWARD
    at_range = (box.faces <= 0) | (box.faces >= 1)
    barred = box.moved(np.full(sides.shape, NUDGE)).blocked(FACE_POINTS)

    def sized(size: float) -> Box:
        # A face that stopped at the end of its range, or at a barrier, is the last to give way.
        shares = np.where(at_range, min(1.5 * size, 1), np.where(barred, min(size, 1), size))
        return box.moved((shares - 1) * sides).snapped()

    def holds(box: Box) -> bool:
        points = box.inside(tuning.CHECKED_POINTS)
        if not box.allows(np.concatenate([box.corners(MOST_CORNERS), points[::4]])).all():
            return False
        if risk(box.face_middles()).max(initial=0) > 1 - tuning.CONFIDENCE:
            return False  # no setting may be expected to miss a limit by its own range alone
        return bool(np.mean(risk.shares_outside(points) <= tuning.CHECKED_SHARE) >= tuning.CONFIDENCE)

    found, (low, size, high) = None, SIZES
    for _ in range(HALVINGS):
        if holds(tried := sized(size)):
            found, low = tried, size
        else:
            high = size
        size = (low + high) / 2 if found else high * 0.85 if high > 0.7 else high / 2
    return found
