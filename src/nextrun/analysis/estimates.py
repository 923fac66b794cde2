"""What each run was probably worth, as against what it happened to read."""

import numpy as np

from nextrun import tuning
from nextrun.arrays import Floats
from nextrun.spec import Outcome
from nextrun.surrogates import Surrogates


def as_of_today(surrogates: Surrogates, outcome: Outcome) -> Floats:
    """For each run, its reading without shifts and drift. NaN where that is set aside."""
    values, model = np.full(len(surrogates.runs), np.nan), surrogates.model(outcome.name)
    kept = surrogates.kept(outcome.name)
    shifted = model is not None and model.offsets
    values[kept] = (
        model.scale.from_latent(model.y) if model and shifted else surrogates.values(outcome.name)[kept]
    )
    return values


def without_luck(surrogates: Surrogates, outcome: Outcome) -> Floats | None:
    """For each run, its true value today. None where there are too few runs to tell noise from signal.

    What a model learns as noise is partly real differences that it missed, so a reading keeps some say.
    """
    model, kept = surrogates.model(outcome.name), surrogates.kept(outcome.name)
    if model is None or (outcome.noise is None and len(kept) < tuning.FEWEST_TROUBLED):
        return None
    missed = tuning.LISTED_MISFIT if surrogates.layout.listed else tuning.MISFIT
    values, mean = np.full(len(surrogates.runs), np.nan), model.surrogate.mean(model.x)
    values[kept] = model.scale.from_latent(mean + (outcome.noise is None) * missed * (model.y - mean))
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
