"""The posterior of a formula of outcomes. It is a view of its parts' models, and nothing is fitted for it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from nextrun.arrays import Floats, Ints
from nextrun.models import CompositeSurrogate, DriftForecast, OutcomeModel, Scale, normal_scores, plain_scale
from nextrun.models.composed import UNDEFINED
from nextrun.models.curve_surrogates import IndependentParts
from nextrun.records import Records, formula_table, grade_of, marks, sign_of
from nextrun.spec import Outcome, Spec

SCALE_RUNS = 500


def from_latent(outcome: Outcome, scale: Scale, latent: Floats) -> Floats:
    """Values that the outcome can have: within what is possible, or the numbers of its grades."""
    values = scale.from_latent(latent)
    return (
        values.clip(*outcome.extent) if outcome.grades is None else outcome.grades[grade_of(outcome, values)]
    )


def worked_out(spec: Spec, name: str, points: Floats, measured: Mapping[str, Floats]) -> Floats:
    """Any outcome, from values of the measured ones. These may be samples × points."""
    if name in measured:
        return measured[name]
    if name in spec.formulas:
        return spec.formulas[name].evaluate(points)
    parts = {part: worked_out(spec, part, points, measured) for part in spec.outcomes_in(name)}
    values = spec.derived[name].roughly(formula_table(spec, name, points, parts))
    shape = np.broadcast_shapes(*(part.shape for part in parts.values()))
    return values.reshape(shape).clip(*spec.outcome(name).extent)


def formula_model(records: Records, outcome: Outcome, models: Mapping[str, OutcomeModel]) -> OutcomeModel:
    """`models` has one for each measured outcome that goes into it."""
    spec, rows, parts = (
        records.spec,
        records.measured(outcome.name),
        records.spec.measured_parts(outcome.name),
    )
    named = np.array([parameter.name in spec.names_behind(outcome.name) for parameter in spec.parameters])

    def values(x: Floats, latents: Sequence[Floats]) -> Floats:
        measured = {
            p.name: from_latent(p, models[p.name].scale, z) for p, z in zip(parts, latents, strict=True)
        }
        return worked_out(spec, outcome.name, records.space.features.inverse(x, named), measured)

    ordered = [models[part.name] for part in parts]
    places = [records.measured(p.name).searchsorted(rows).clip(max=len(models[p.name].y) - 1) for p in parts]
    x = records.x[records.runs.finished]
    x = x[:: 1 + len(x) // SCALE_RUNS]
    usual = values(x, [model.surrogate.mean(x) for model in ordered])
    scale = plain_scale(
        usual[np.isfinite(usual)] if np.isfinite(usual).any() else np.zeros(1), marks(outcome)
    )
    # A run may lack some points of a curve, and still have a distance. Those points are predicted.
    read = np.array([np.isin(rows, records.measured(part.name)) for part in parts])
    terms = list(zip(ordered, places, read, strict=True))
    latents = [model.y[place] for model, place, _ in terms]
    for latent, (model, _, has) in zip(latents, terms, strict=True):
        if not has.all():
            latent[~has] = model.surrogate.mean(records.x[rows[~has]])
    y = values(records.x[rows], latents)
    kept = np.all([model.kept[place] & has for model, place, has in terms], axis=0)
    independent = IndependentParts([model.surrogate for model in ordered])
    surrogate = CompositeSurrogate(
        tuple(independent.parts),
        lambda x, samples: scale.to_latent(values(x, independent.latents(samples))),
        normal_scores(len(independent.parts)),
        records.x[rows[kept]],
        independent.observations([model.kept.cumsum()[place[kept]] - 1 for model, place, _ in terms]),
        UNDEFINED * (sign_of(outcome) or (-1 if outcome.max is None else 1)),
    )
    shortest = np.min([model.smoothness.lengthscales for model in ordered], axis=0)
    return OutcomeModel(
        scale,
        surrogate,
        ordered[0].smoothness._replace(lengthscales=shortest),
        kept,
        scale.to_latent(np.where(np.isnan(y), records.values(outcome.name)[rows], y)),
        corrected=any(model.corrected for model in ordered),
        drift=cache(partial(_drift, surrogate, ordered, records.x[rows], places)),
    )


def _drift(
    surrogate: CompositeSurrogate, models: list[OutcomeModel], x: Floats, places: list[Ints], ahead: int
) -> DriftForecast:
    """Each part's drift counts by the formula's slope, and by its chance beside the likeliest part's."""
    forecasts = [model.forecast(ahead) for model in models]
    likeliest, slopes = max(forecasts, key=lambda each: each.log_odds), surrogate.slopes(x)
    slopes *= np.array([[each.chance] for each in forecasts]) / (likeliest.chance or 1)
    changes, sds = np.swapaxes(
        [(f.changes[p], f.change_sds[p]) for f, p in zip(forecasts, places, strict=True)], 0, 1
    )
    return DriftForecast(
        replace(surrogate, parts=tuple(each.drifting for each in forecasts)),
        replace(surrogate, parts=tuple(each.steady for each in forecasts)),
        likeliest.log_odds,
        (slopes * changes).sum(axis=0),
        np.linalg.norm(slopes * sds, axis=0),
    )
