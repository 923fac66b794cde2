"""What each run was probably worth, as against what it happened to read."""

import numpy as np

from nextrun import tuning
from nextrun.arrays import Floats
from nextrun.spec import CurveScore, Outcome
from nextrun.surrogates import Surrogates, shifts_of
from nextrun.surrogates.formulas import from_latent, worked_out


def as_of_today(surrogates: Surrogates, outcome: Outcome) -> Floats:
    """For each run, its reading without established shifts and drift. NaN where that is set aside.

    A curve's missing points are filled in, or a run would gain by lacking its worst one.
    """
    values, model = surrogates.values(outcome.name).copy(), surrogates.model(outcome.name)
    rows = surrogates.measured(outcome.name)
    if model and model.corrected:
        values[rows] = model.scale.from_latent(model.y)
    elif model and isinstance(outcome, CurveScore) and outcome.goal:
        points = surrogates.spec.derived[outcome.name].names
        gaps = np.isnan([surrogates.values(point)[rows] for point in points]).any(axis=0)
        values[rows[gaps]] = model.scale.from_latent(model.y[gaps])
    values[surrogates.set_aside(outcome.name)] = np.nan
    return values


def without_luck(surrogates: Surrogates, outcome: Outcome) -> Floats | None:
    """For each run, its true value today.

    None where there are too few runs to tell noise from signal, or a shift is suspected: what the model
    then takes for luck may be a real cliff.
    """
    parts = surrogates.spec.measured_parts(outcome.name)
    if not parts or any(
        p.noise is None and len(surrogates.kept(p.name)) < tuning.FEWEST_FOR_SELECTION for p in parts
    ):
        return None
    if surrogates.model(outcome.name) is None:
        return None
    if any(not shift.established for part in parts for shift in shifts_of(surrogates, part)):
        return None
    if outcome.formula and outcome.entry in surrogates.curves:
        return np.where(
            np.isnan(as_of_today(surrogates, outcome)), np.nan, _without_luck(surrogates, outcome, False)
        )
    measured = {part.name: _without_luck(surrogates, part, outcome.formula is not None) for part in parts}
    values = worked_out(surrogates.spec, outcome.name, surrogates.points, measured)
    today = as_of_today(surrogates, outcome)
    return np.where(np.isnan(values) | np.isnan(today), today, values)


def _without_luck(surrogates: Surrogates, outcome: Outcome, for_formula: bool) -> Floats:
    """What a model learns as noise is partly real differences that it missed, so a reading keeps some say.

    One that is only suspected keeps all of it.
    """
    model, rows = surrogates.model(outcome.name), surrogates.measured(outcome.name)
    assert model is not None
    missed = (outcome.noise is None) * (tuning.LISTED_MISFIT if surrogates.layout.listed else tuning.MISFIT)
    values, mean = np.full(len(surrogates.runs), np.nan), model.surrogate.mean(surrogates.x[rows])
    latent = mean + np.where(model.kept, missed, 1) * (model.y - mean)
    values[rows] = (
        from_latent(outcome, model.scale, latent) if for_formula else model.scale.from_latent(latent)
    )
    return values


def clearly_apart(
    surrogates: Surrogates, outcome: Outcome, estimates: dict[str, Floats], pair: list[int]
) -> bool:
    """Whether two runs' estimates differ by enough to say which is better."""
    model, x = surrogates.model(outcome.name), surrogates.x[pair]
    assert model is not None
    contrast, latent = np.array([1, -1]), model.scale.to_latent(estimates[outcome.name][pair])
    variance = contrast @ model.surrogate.covariance(x, x) @ contrast
    return bool((contrast @ latent) ** 2 > tuning.CLEAR_LEAD**2 * variance)
