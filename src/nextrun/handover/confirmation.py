"""Confirmation runs: repeats of a set-point, or the corners of a window."""

from dataclasses import replace

import numpy as np

from nextrun.arrays import Bools, Floats
from nextrun.errors import NextrunError, Wording
from nextrun.handover.boxes import corner_places
from nextrun.handover.risk import Risk
from nextrun.handover.window import Window
from nextrun.models import one_blas_thread
from nextrun.plan import Plan
from nextrun.safety import safety_test
from nextrun.search.regions import after_last_run, permitted_region, within_reach
from nextrun.space.region import Region
from nextrun.surrogates import Surrogates
from nextrun.wording import percent

MOST_CORNERS = 1024
CHANCE_MISS = 0.01  # the chance, for each run at a corner, of a reading outside a limit
STEPS_INWARD = 40  # from a corner to the window's middle
NOTABLE_MISS = 0.1  # the chance of a miss among all the runs, from which it is mentioned

_NO_SAFE_CORNER = "No corner of the window is known to be safe. Make more runs."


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
                f"Safe mode cannot show {what} to be safe. Confirm a run further inside the safety limits."
            )
    if not _in_reach(_reach(surrogates, fixed_features), point)[0]:
        raise _too_far(what)
    return _plan(surrogates, point.repeat(n, axis=0), [f"These runs are to confirm {what}."])


def corner_plan(window: Window, n: int) -> Plan:
    """n runs at a window's riskiest corners, but unlike each other: neighbours would test the same thing.

    The window promises nothing about a goal, so where there is one, the first run tests it at the set-point.
    """
    if (box := window.box) is None:
        raise NextrunError(f"There is no window to confirm. {window.reason}")
    surrogates, chosen = window.surrogates, list[Floats]()
    safe, shared = safety_test(surrogates), np.array([p.per_batch for p in surrogates.spec.parameters])
    if surrogates.spec.objectives:
        repeat_plan(surrogates, window.set_point, "the set-point", 1)
        chosen.append(window.set_point[0])

    def possible(points: Floats) -> Bools:
        """Which could be the next run, under `max_change` and `per_batch`."""
        if not chosen:
            return _in_reach(_reach(surrogates, window.fixed_features), points)
        region = within_reach(Region.whole(surrogates.space, window.fixed_features), chosen[-1])
        return np.asarray(_in_reach(region, points) & (points == chosen[0])[:, shared].all(axis=1))

    places = corner_places(MOST_CORNERS, len(box.widths))
    unlike, moved_in = np.ones(len(places)), False
    with one_blas_thread():
        while len(chosen) < n:
            if len(chosen) <= 1:  # the first run settles what the batch shares
                if chosen:
                    first = box.frame.unit(chosen[0])
                    box = replace(box, faces=np.where(shared[box.frame.ranged], first, box.faces))
                corners = box.at(places)
                risks, certified = Risk(surrogates)(corners), safe(corners)
            if not (allowed := certified & possible(corners)).any():
                if not chosen:
                    raise (
                        _too_far("the window's corners") if certified.any() else NextrunError(_NO_SAFE_CORNER)
                    )
                chosen.append(chosen[-1])
                continue
            if not (unlike * allowed).any():  # each has had its turn
                unlike[:] = 1
            row = int((allowed * unlike * (risks + 1e-9) ** 0.5).argmax())
            unlike = np.minimum(unlike, (corners != corners[row]).mean(axis=1))
            path = box.at(0.5 + (places[row] - 0.5) * np.linspace(1, 0, STEPS_INWARD + 1)[:, None])
            path = box.settable(path)
            path = path[usable] if (usable := safe(path) & possible(path)).any() else corners[[row]]
            chosen.append(_clear_of_noise(surrogates, path))
            moved_in |= bool((chosen[-1] != path[0]).any())
    at_set_point = (np.array(chosen) == window.set_point).all(axis=1)
    where = ["the set-point"] * int(at_set_point.any())
    where += ["the window at its riskiest corners"] * (not at_set_point.all())
    notes = [f"These runs are to confirm {', and '.join(where)}."]
    notes += ["Where noise alone could take a reading over a limit, they lie a little inside."] * moved_in
    return _plan(surrogates, np.array(chosen), notes)


def _clear_of_noise(surrogates: Surrogates, path: Floats) -> Floats:
    """The first of these points at which a reading is about as sure to meet the limits as at any of them.

    A window holds for true values, but one reading outside a limit fails its confirmation.
    """
    chances = np.nan_to_num(surrogates.feasibility(path))
    return np.asarray(path[(chances >= (1 - CHANCE_MISS) * chances.max()).argmax()])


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
    if surrogates.spec.limits and (miss := 1 - surrogates.feasibility(points).prod()) >= NOTABLE_MISS:
        notes.append(
            f"The chance that one of them fails or reads outside a limit is {percent(miss)}, "
            "and that would leave it unconfirmed."
        )
    return Plan(surrogates.space.settings(points), notes, margins)
