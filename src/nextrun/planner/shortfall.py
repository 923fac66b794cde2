"""Why a batch has fewer runs than were asked for, and what would help."""

from dataclasses import replace

import numpy as np

from nextrun.arrays import Floats
from nextrun.errors import NextrunError, NothingToSuggest
from nextrun.planner.batch import Batch
from nextrun.search.regions import formula_limits
from nextrun.search.search import MOST_LISTED, Search
from nextrun.space.region import Region
from nextrun.surrogates import Surrogates
from nextrun.wording import counted, listed, runs_named, setting_text


def explain_shortfall(surrogates: Surrogates, batch: Batch, fixed_features: Floats) -> str:
    """A note. Where the file allows no setting at all, or safe mode certifies none, it raises instead."""
    found, region = len(batch.points), batch.permitted
    if not found and not _has_points(region):
        raise _nothing_allowed(surrogates, region)
    if not batch.safe or not _has_points(batch.unused(region)):
        return _used_up(surrogates, batch, fixed_features)
    if found and not batch.safe(batch.points)[0]:
        return f"The way back is taken one run at a time, so there is 1 of the {batch.size:,} asked for."
    advice = batch.safe.advice(region, pending=found + int(surrogates.runs.pending.sum()))
    if found:
        some = f"{counted(found, 'new run')} of the {batch.size:,} asked for"
        return f"Safe mode found safe settings for only {some}. {advice}"
    refusal = f"No new setting is known to be safe. {advice}"
    raise NothingToSuggest(
        "\n".join([refusal, *batch.safe.holding(region, batch.points), *batch.safe.notes(region)])
    )


def _has_points(region: Region) -> bool:
    return len(Search.start(region, np.empty((0, len(region.low))), np.random.default_rng(0)).pool) > 0


def _nothing_allowed(surrogates: Surrogates, region: Region) -> NextrunError:
    spec = surrogates.spec
    conditions = surrogates.space.conditions
    demanded = [j for j in conditions.columns if region.demanded[j]]
    if demanded and _has_points(replace(region, demanded=np.zeros_like(region.demanded))):
        needs = listed(
            f"{spec.parameters[j].name} applies only if {conditions.rules[j].text}" for j in demanded
        )
        return NextrunError(
            f"No setting could be found with {_narrowing(surrogates, region)}: {needs}. Fix other values."
        )
    if spec.candidates is None:
        assert region.repair is not None  # a box with no rules is never empty
        return region.repair.impossible(region.low, region.high)
    rows = np.where(np.isnan(spec.candidates), region.low, spec.candidates)
    rows = rows[replace(region, tests=()).contains(rows)]
    where = _narrowing(surrogates, region)
    if not len(rows):
        return NextrunError(
            f"No candidate has {where}. Fix other values, raise max_change or add candidates."
        )
    rules = [*spec.rules, *formula_limits(spec)]
    broken = [rule for rule in rules if not rule.holds(rows).all()]
    blamed = [rule for rule in broken if not rule.holds(rows).any()][:1] or broken
    subject = "this rule" if len(blamed) == 1 else "these rules together"
    return NextrunError(
        f"No candidate{f' with {where}' if where else ''} meets {subject}:"
        + "".join(f"\n    {rule.text}" for rule in blamed)
        + "\nLoosen a rule, or add candidates."
    )


def _used_up(surrogates: Surrogates, batch: Batch, fixed_features: Floats) -> str:
    spec, runs, region, found = surrogates.spec, surrogates.runs, batch.permitted, len(batch.points)
    where = _narrowing(surrogates, region)
    what = ("setting" if spec.candidates is None else "candidate") + (f" with {where}" if where else "")
    known = "has been run or is pending" if region.size <= MOST_LISTED else "that could be found is taken"
    if found:
        note = f"Only {counted(found, 'run')} of the {batch.size:,} asked for could be suggested: every other"
    else:
        note = "Nothing is left to suggest: every"
    note += f" allowed {what} {known}"
    cancelled = runs.just_cancelled & replace(region, tests=()).contains(surrogates.points)
    if cancelled.any():
        note += f", or was just cancelled ({runs_named(runs.number[cancelled])}, which can still be recorded)"
    return (
        f"{note}. To go on, {listed(_remedies(surrogates, batch, fixed_features)).replace(' and ', ' or ')}."
    )


def _remedies(surrogates: Surrogates, batch: Batch, fixed_features: Floats) -> list[str]:
    spec = surrogates.spec
    free = [
        parameter for parameter, pin in zip(spec.parameters, fixed_features, strict=True) if np.isnan(pin)
    ]
    remedies = {
        "ask for another batch": len(batch.points) > 0 and any(p.per_batch or p.max_change for p in free),
        "raise max_change": any(parameter.max_change for parameter in free),
        "fix other values": len(free) < len(fixed_features),
        "add values to the campaign file" if spec.candidates is None else "add candidates": True,
        "set repeats = true": not spec.repeats,
    }
    return [remedy for remedy, helps in remedies.items() if helps]


def _narrowing(surrogates: Surrogates, region: Region) -> str:
    """The sides of a region that are not the file's own, in words."""
    whole = Region.whole(surrogates.space, np.full(len(region.low), np.nan))
    sides = surrogates.space.values(np.array([region.low, region.high]))
    narrowed = (region.low != whole.low) | (region.high != whole.high)
    return listed(
        f"{name} = {setting_text(low)}" if low == high else f"{name} from {low:.12g} to {high:.12g}"
        for (name, (low, high)), shown in zip(sides.items(), narrowed, strict=True)
        if shown
    )
