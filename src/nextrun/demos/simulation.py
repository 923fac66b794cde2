"""Plays the lab's part in a demo: runs what is suggested and records noisy results."""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from nextrun.arrays import Floats
from nextrun.campaign import Campaign
from nextrun.demos.catalogue import Demo
from nextrun.runner.budget import allowance, spent
from nextrun.space.space import Fixed
from nextrun.spec import Parameter, Spec


def begin(demo: Demo, seed: int) -> Campaign:
    """The demo's campaign, in memory, with its earlier runs recorded."""
    campaign = Campaign({**demo.document, "seed": seed}, storage=":memory:")
    if demo.earlier:
        campaign.record(_measure(demo, pd.DataFrame(demo.earlier), _rng(campaign, "earlier")))
    return campaign


def _screen(demo: Demo, campaign: Campaign) -> None:
    """Adds the runs of the demo's screen, which a copy of the campaign plans with `aim = "learn"`."""
    rng, document = _rng(campaign, "screen"), {**demo.document, "aim": "learn", "method": {}}
    with Campaign(document | {"seed": campaign.spec.seed}, storage=":memory:") as learning:
        for size in demo.screen:
            learning.record(results := _measure(demo, learning.suggest(size), rng))
            campaign.record(results[[*demo.document["parameters"], *demo.document["outcomes"]]], new=True)


def play(demo: Demo, campaign: Campaign, progress: Callable[[int, int], None] | None = None) -> None:
    if campaign.spec.fidelity:
        _play_within_budget(demo, campaign, None, progress)
        return
    if demo.screen:
        _screen(demo, campaign)
    rng = _rng(campaign, "noise")
    for done in range(sum(demo.screen), demo.runs, demo.batch):
        if progress:
            progress(done, demo.runs)
        campaign.record(_measure(demo, campaign.suggest(min(demo.batch, demo.runs - done)), rng))
    if campaign.spec.aim == "window" and len(campaign.window()):
        campaign.record(_measure(demo, campaign.confirm(demo.batch), rng))


def _play_within_budget(
    demo: Demo, campaign: Campaign, fixed: Fixed, progress: Callable[[int, int], None] | None = None
) -> None:
    spec, rng = campaign.spec, _rng(campaign, "noise")
    assert spec.fidelity is not None
    cost = spec.fidelity.final_cost
    while (
        paid := allowance(demo.runs * cost, spec, runs := campaign.surrogates().runs, (), demo.batch, fixed)
    ).count:
        if progress:
            progress(int(spent(spec, runs) / cost), demo.runs)
        campaign.record(_measure(demo, campaign.suggest(paid.count, paid.fixed), rng))


def play_at_random(demo: Demo, campaign: Campaign) -> None:
    """As many runs as `play` makes, drawn from the settings that the rules allow."""
    spec, rng = campaign.spec, _rng(campaign, "random")
    points = np.empty((0, len(spec.parameters)))
    while len(points) < demo.runs:
        drawn = np.column_stack([_draw(parameter, demo.runs, rng) for parameter in spec.parameters])
        for rule in spec.rules:
            drawn = drawn[rule.holds(drawn)]
        points = np.vstack([points, drawn])
    settings = {
        parameter.name: np.take(parameter.values, column.astype(int)) if parameter.values else column
        for parameter, column in zip(spec.parameters, points[: demo.runs].T, strict=True)
    }
    campaign.record(_measure(demo, pd.DataFrame(settings | _final(spec)), rng))


def _final(spec: Spec) -> dict[str, Any]:
    return {parameter.name: parameter.final for parameter in spec.parameters if parameter.final is not None}


def _draw(parameter: Parameter, count: int, rng: np.random.Generator) -> Floats:
    """Numbers from a range, or the indices of a category's levels."""
    (low, high), step = parameter.bounds, 1 if parameter.categorical else parameter.step
    if step is None:
        return rng.uniform(low, high, count)
    return np.round(low + step * rng.integers(round((high - low) / step) + 1, size=count), 9)


@contextmanager
def comparisons(demo: Demo, seed: int) -> Iterator[dict[str, Campaign]]:
    """The campaigns that the demo's report sets beside it."""
    if demo.document.get("aim") == "window":  # it has no best run to compare
        yield {}
        return
    with ExitStack() as stack:
        others = {"random search": stack.enter_context(begin(demo, seed))}
        play_at_random(demo, others["random search"])
        outcomes = demo.document["outcomes"]
        if any(keys.get("safety") for keys in outcomes.values()):
            plain_limits = {name: keys | {"safety": False} for name, keys in outcomes.items()}
            ordinary = replace(demo, document={**demo.document, "outcomes": plain_limits})
            others["ordinary mode"] = stack.enter_context(begin(ordinary, seed))
            play(ordinary, others["ordinary mode"])
        if final := _final(others["random search"].spec):
            others["no cheap runs"] = stack.enter_context(begin(demo, seed))
            _play_within_budget(demo, others["no cheap runs"], final)
        yield others


def true_outcomes(demo: Demo, settings: pd.DataFrame) -> pd.DataFrame:
    columns = {name: settings[name].to_numpy() for name in demo.document["parameters"]}
    return pd.DataFrame(dict(demo.process(columns)), index=settings.index)


def _rng(campaign: Campaign, purpose: str) -> np.random.Generator:
    return np.random.default_rng([campaign.spec.seed or 0, *purpose.encode()])


def _measure(demo: Demo, settings: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    readings = true_outcomes(demo, settings)
    for name, noise in demo.noise.items():
        decimals = 1 - math.floor(math.log10(noise))  # an instrument shows one digit past its noise
        readings[name] = (readings[name] + rng.normal(0, noise, len(readings))).round(decimals)
        if demo.unit_of(name) == "%":
            readings[name] = readings[name].clip(0, 100)
    readings["status"] = np.where(readings.isna().all(axis=1), "failed", "done")
    return settings.join(readings)
