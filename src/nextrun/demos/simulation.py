"""Plays the lab's part in a demo: runs what is suggested and records noisy results."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from nextrun.campaign import Campaign
from nextrun.demos.catalogue import Demo
from nextrun.planner import sample
from nextrun.runs import Runs


def begin(demo: Demo, seed: int) -> Campaign:
    """The demo's campaign, in memory, with its earlier runs recorded."""
    campaign = Campaign({**demo.document, "seed": seed}, storage=":memory:")
    if demo.earlier:
        campaign.record(_measure(demo, pd.DataFrame(demo.earlier), _rng(campaign, "earlier")))
    return campaign


def play(demo: Demo, campaign: Campaign, progress: Callable[[int, int], None] | None = None) -> None:
    rng = _rng(campaign, "noise")
    for done in range(0, demo.runs, demo.batch):
        if progress:
            progress(done, demo.runs)
        campaign.record(_measure(demo, campaign.suggest(min(demo.batch, demo.runs - done)), rng))


def play_at_random(demo: Demo, campaign: Campaign) -> None:
    """As many runs as `play` makes, drawn from the settings that the rules allow."""
    surrogates, rng = campaign.surrogates(), _rng(campaign, "random")
    settings = surrogates.space.settings(sample(surrogates, demo.runs, rng))
    campaign.record(_measure(demo, pd.DataFrame(settings), rng))


def comparisons(demo: Demo, seed: int) -> dict[str, Runs]:
    """What the demo's report sets beside it."""
    with begin(demo, seed) as campaign:
        play_at_random(demo, campaign)
        others = {"random search": campaign.surrogates().runs}
    outcomes = demo.document["outcomes"]
    if any(keys.get("safety") for keys in outcomes.values()):
        plain_limits = {name: keys | {"safety": False} for name, keys in outcomes.items()}
        with begin(replace(demo, document={**demo.document, "outcomes": plain_limits}), seed) as campaign:
            play(demo, campaign)
            others["ordinary mode"] = campaign.surrogates().runs
    return others


def true_outcomes(demo: Demo, settings: pd.DataFrame) -> pd.DataFrame:
    columns = {name: settings[name].to_numpy(float) for name in demo.document["parameters"]}
    return pd.DataFrame(dict(demo.process(columns)), index=settings.index)


def _rng(campaign: Campaign, purpose: str) -> np.random.Generator:
    return np.random.default_rng([campaign.spec.seed or 0, *purpose.encode()])


def _measure(demo: Demo, settings: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    readings = true_outcomes(demo, settings)
    for name, noise in demo.noise.items():
        decimals = 1 - math.floor(math.log10(noise))  # an instrument shows one digit past its noise
        readings[name] = (readings[name] + rng.normal(0, noise, len(readings))).round(decimals)
    readings["status"] = np.where(readings.isna().all(axis=1), "failed", "done")
    return settings.join(readings)
