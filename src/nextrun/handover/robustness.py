"""What the scatter of the settings does at a set-point."""

from dataclasses import replace

import numpy as np

from nextrun import tuning
from nextrun.acquisition.input_noise import InputNoise, tolerances
from nextrun.arrays import Floats
from nextrun.handover.risk import Risk
from nextrun.models import one_blas_thread
from nextrun.records import margin
from nextrun.spec import Outcome
from nextrun.surrogates import Surrogates
from nextrun.wording import SPREAD_DIGITS, amount, listed, number, percent

RATE_PAIRS, SHARE_PAIRS = 1024, 64
BINDING_SIGMAS = 2 * tuning.INPUT_NOISE_SIGMAS  # the scatter has to fit within a limit that is nearer
TOO_OFTEN = 0.05


def rate_text(rate: float) -> str:
    return "under 0.1%" if rate < 0.001 else f"about {number(100 * rate, 1 if rate < 0.01 else 2)}%"


def out_of_spec_rate(surrogates: Surrogates, point: Floats) -> float:
    """The expected share of production whose true outcomes miss a limit."""
    spec = surrogates.spec
    points = InputNoise(surrogates.space, tolerances(spec), RATE_PAIRS).around(point)
    with one_blas_thread():
        risks = Risk(surrogates)(points)
    for outcome in spec.limits:
        if formula := spec.formulas.get(outcome.name):
            risks[~(margin(outcome, formula.evaluate(points)) >= 0)] = 1
    return float(risks.mean())


def robustness_notes(surrogates: Surrogates, point: Floats) -> list[str]:
    """For one set-point: the means, the rate out of specification, and whose scatter costs most."""
    spec = surrogates.spec
    if not (sizes := tolerances(spec)).any():
        return []
    input_noise = InputNoise(surrogates.space, sizes, SHARE_PAIRS)
    aimed = [outcome for outcome in spec.outcomes if outcome.goal is not None or outcome.limited]
    values = {o.name: surrogates.outcome(o.name, input_noise.around(point))[0] for o in aimed}
    means = [
        f"{o.name} = {amount(values[o.name].mean(), o)} ± {number(values[o.name].std(), SPREAD_DIGITS)}"
        for o in aimed
        if not o.values
    ]
    alone = "That ± leaves out noise, and what the models do not know."
    notes = [f"Under the scatter of the settings, expect {listed(means)}. {alone}"] if means else []
    if spec.limits:
        rate = out_of_spec_rate(surrogates, point)
        remedy = " No set-point is known to do better: make more runs, or cut the scatter."
        failures = " Runs that fail by chance come on top of that." if surrogates.runs.failed.any() else ""
        notes.append(
            f"Allowing for the models' errors, the expected rate out of specification is {rate_text(rate)}."
            f"{remedy * (rate > TOO_OFTEN)}{failures}"
        )
    return notes + _dearest(surrogates, input_noise, point, _most_exposed(aimed, values))


def _most_exposed(outcomes: list[Outcome], values: dict[str, Floats]) -> Outcome:
    """The outcome whose scatter comes nearest to a limit or, where none comes near, the weightiest goal."""

    def sigmas(outcome: Outcome) -> float:
        return float(margin(outcome, values[outcome.name]).mean() / (values[outcome.name].std() + 1e-100))

    nearest, goals = min(outcomes, key=sigmas), [o for o in outcomes if o.goal is not None]
    return max(goals, key=lambda o: o.weight or 1) if goals and sigmas(nearest) > BINDING_SIGMAS else nearest


def _dearest(surrogates: Surrogates, input_noise: InputNoise, point: Floats, outcome: Outcome) -> list[str]:
    """A sentence on the parameter whose scatter moves an outcome most, if several scatter.

    The measure is the mean squared change that each makes alone, which counts a loss on a peak too.
    """
    scattering = np.flatnonzero(input_noise.sizes)
    alone = [replace(input_noise, sizes=input_noise.sizes * (np.arange(point.size) == j)) for j in scattering]
    nominal = surrogates.outcome(outcome.name, point)[0]
    losses = np.array(
        [np.mean((surrogates.outcome(outcome.name, s.around(point))[0] - nominal) ** 2) for s in alone]
    )
    if len(losses) < 2 or not losses.sum() > 0:
        return []
    name = surrogates.spec.parameters[scattering[losses.argmax()]].name
    share = percent(min(losses.max() / losses.sum(), 0.999))
    return [f"The scatter of {name} costs most: it makes {share} of the variation in {outcome.name}."]
