"""Confirmation runs: repeats of a set-point, or the corners of a window."""

import numpy as np

from nextrun.arrays import Bools, Floats
from nextrun.errors import NextrunError, Wording
from nextrun.handover.risk import Risk
from nextrun.handover.window import MOST_CORNERS, Window
from nextrun.models import one_blas_thread
from nextrun.plan import Plan
from nextrun.safety import safety_test
from nextrun.search.regions import after_last_run, permitted_region, within_reach
from nextrun.space.region import Region
from nextrun.surrogates import Surrogates
from nextrun.wording import percent


def repeat_plan(surrogates: Surrogates, point: Floats, what: str, n: int) -> Plan:
    """n runs at one point, which `what` names. They keep to all that a suggestion would."""
    parameters, space = surrogates.spec.parameters, surrogates.space
    fixed_features = np.where([parameter.context for parameter in parameters], point[0], np.nan)
    if not space.allows(point, fixed_features)[0]:
        raise NextrunError(
            f"Today's ranges and rules do not allow {what}. Confirm another run, or widen them."
        )
    with one_blas_thread():
        if not safety_test(surrogates)(point)[0]:
            raise NextrunError(
                f"Safe mode does not vouch for {what}. Confirm a run further inside the safety limits."
            )
    if not _in_reach(_reach(surrogates, fixed_features), point)[0]:
        raise _too_far(what)
    return _plan(surrogates, point.repeat(n, axis=0), [f"These runs are to confirm {what}."])


def corner_plan(window: Window, n: int) -> Plan:
    """The riskiest corners, but unlike each other: neighbours would only test the same thing again."""
    if (box := window.box) is None:
        raise NextrunError(f"There is no window to confirm. {window.reason}")
    surrogates = window.surrogates
    corners = np.unique(box.corners(MOST_CORNERS), axis=0)
    with one_blas_thread():
        risks, possible = Risk(surrogates)(corners), safety_test(surrogates)(corners)
    if not possible.any():
        raise NextrunError("Safe mode does not vouch for a run at any corner of the window. Make more runs.")
    shared = [parameter.per_batch for parameter in surrogates.spec.parameters]
    region, chosen = _reach(surrogates, window.fixed_features), list[int]()
    unlike = np.ones(len(corners))
    for _ in range(n):
        if not (allowed := possible & _in_reach(region, corners)).any():
            raise _too_far("the window's corners")
        if not (unlike * allowed).any():  # each has had its turn
            unlike[:] = 1
        chosen.append(row := int((allowed * unlike * (risks + 1e-9) ** 0.5).argmax()))
        unlike = np.minimum(unlike, (corners != corners[row]).mean(axis=1))
        possible &= (corners == corners[row])[:, shared].all(axis=1)
        region = within_reach(Region.whole(surrogates.space, window.fixed_features), corners[row])
    note = (
        "These runs are to confirm the window at its riskiest corners, and so may miss a limit. "
        f"At the worst of them, the chance of that is {percent(min(max(risks[chosen].max(), 0.001), 0.999))}."
    )
    return _plan(surrogates, corners[chosen], [note])


def _reach(surrogates: Surrogates, fixed_features: Floats) -> Region:
    return after_last_run(surrogates, permitted_region(surrogates, fixed_features))


def _in_reach(region: Region, points: Floats) -> Bools:
    limited = [parameter.max_change is not None for parameter in region.space.spec.parameters]
    inside = ((points >= region.low) & (points <= region.high)) | ~region.space.conditions.applies(points)
    return np.asarray(inside[:, limited].all(axis=1))


def _too_far(what: str) -> NextrunError:
    return NextrunError(
        f"The way from the latest run to {what} is longer than max_change allows. "
        + Wording(
            "Go there in steps, with suggest and --fix, or raise max_change.",
            "Go there in steps, by holding settings fixed, or allow a larger move in the plan.",
        )
    )


def _plan(surrogates: Surrogates, points: Floats, notes: list[str]) -> Plan:
    limits = surrogates.spec.safety_limits
    predicted = surrogates.predict(points) if limits else {}
    margins = {outcome.name: predicted[f"{outcome.name}_margin"] for outcome in limits}
    return Plan(surrogates.space.settings(points), notes, margins)
