"""What is predicted at a setting that is to be confirmed, in the form in which it is stored."""

import numpy as np

from nextrun.acquisition.input_noise import tolerances
from nextrun.arrays import Floats
from nextrun.confirmation_record import SCORES, PlannedSetting, Prediction
from nextrun.handover import tuning
from nextrun.handover.settings import settings_at
from nextrun.surrogates import Surrogates
from nextrun.surrogates.formulas import from_latent

NEAR, NEAR_CONTEXT = 0.02, 0.1  # of a range: how far from its plan a run may be made


def planned_setting(surrogates: Surrogates, point: Floats, places: tuple[int, ...]) -> PlannedSetting:
    """The record of one row of settings, with its predictions. `places` are the runs that are made there."""
    settings = settings_at(surrogates, point)
    nearby, nearby_mean, points = {}, {}, [point]
    single, mean = _near(surrogates, point, 1), _near(surrogates, point, max(len(places), 1))
    for j, parameter in enumerate(surrogates.spec.parameters):
        if parameter.name in settings and not parameter.categorical and parameter.final is None:
            nearby[parameter.name] = tuple(single[:, j].tolist())
            nearby_mean[parameter.name] = tuple(mean[:, j].tolist())
            points.append(np.where(np.arange(point.size) == j, single[:, [j]], point))
    predictions = {
        outcome.name: found
        for outcome in surrogates.spec.outcomes
        if outcome.goal is not None or outcome.limited
        if (found := _prediction(surrogates, outcome.name, np.concatenate(points), list(nearby)))
    }
    return PlannedSetting(
        settings=settings, places=places, nearby=nearby, nearby_mean=nearby_mean, predictions=predictions
    )


def _near(surrogates: Surrogates, point: Floats, runs: int) -> Floats:
    """A row of the lowest means over so many runs that count as this setting, and one of the highest."""
    spec, axes, ways = surrogates.spec, surrogates.space.axes, np.array([[-1.0], [1.0]])
    shares = np.array([NEAR_CONTEXT if parameter.context else NEAR for parameter in spec.parameters])
    ends = axes.from_unit(axes.to_unit(point) + ways * shares)
    scattered = point + ways * tuning.TOLERANCES * tolerances(spec) / np.sqrt(runs)
    defined = (scattered > 0) | ~np.array([parameter.log for parameter in spec.parameters])
    return np.where((ways * scattered > ways * ends) & defined, scattered, ends)


def _prediction(surrogates: Surrogates, name: str, points: Floats, moved: list[str]) -> Prediction | None:
    """An outcome at the first point, or None. The others are the two ends of each parameter in `moved`."""
    outcome = surrogates.spec.outcome(name)
    if predictive := surrogates.predictive(name, points):
        if not surrogates.known(name):
            return None
        expected, sd = predictive.reading()
        true, read = predictive.marginal(False), predictive.marginal(True)
        noise = max(1 - float(true.sd[0] / read.sd[0]) ** 2, 0.0)
        variance = noise + tuning.WIDENING**2 * (1 - noise)
        latent = read.quantile(np.sqrt(variance) * np.array(SCORES)[:, None])[:, 0]
        quantiles, share = from_latent(outcome, predictive.scale, latent), noise / variance
    else:
        expected, sd = surrogates.outcome(name, points)
        quantiles, share = np.full(len(SCORES), expected[0]), 0.0
    if not np.isfinite([expected[0], sd[0], share, *quantiles]).all():
        return None
    ends = np.where(np.isfinite(expected[1:]), expected[1:], expected[0]).reshape(-1, 2).tolist()
    return Prediction(
        expected=expected[0],
        plus_sd=expected[0] + sd[0] * (not outcome.values),
        quantiles=tuple(quantiles.tolist()),
        noise_share=share,
        nearby={} if outcome.values else dict(zip(moved, map(tuple, ends), strict=True)),
    )
