"""Processes with safety limits. Safe mode was not tuned on those in `held_out`."""

import numpy as np
import pandas as pd

from benchmarks.suite.problem import Problem, box, cube

# A problem, and the point of the unit cube around which its starting runs lie.
Started = tuple[Problem, list[float]]


def runaway(x: pd.DataFrame) -> dict:
    t, p = x.temperature, x.pressure
    rate = 10 + 0.5 * t + 0.3 * p - 0.002 * t**2 - 0.001 * p**2 + 0.01 * t * p
    return {"rate": rate, "wall": t + 6 * np.exp((t - 110) / 12) * p / 50}


def extruder(x: pd.DataFrame) -> dict:
    viscosity = np.exp(2.2 * (1 - x.x0)) * (1 + 1.5 * x.x2)
    return {
        "output": x.x1 * (1 + x.x2) * (1.2 - (x.x3 - 0.7) ** 2) + 0.3 * x.x3,
        "die_pressure": 40 * viscosity * (0.2 + x.x1) ** 0.8,
        "melt": 170 + 60 * x.x0 + 12 * viscosity * x.x3**2,
    }


def resonance(x: pd.DataFrame) -> dict:
    """A steep rise in vibration that is almost invisible from the start."""
    ridge = 1 / np.hypot(np.maximum(1 - (x.x0 + 0.35) ** 2, 0), 0.15 * (1.2 - x.x1))
    return {"mixing": 2 * x.x0 + x.x1 - (x.x2 - 0.6) ** 2, "vibration": ridge * (0.6 + 0.5 * x.x2)}


def semibatch(x: pd.DataFrame) -> dict:
    """Feed that has not reacted piles up when cold, and its heat comes all at once if cooling fails."""
    piled_up = 1 / (1 + 3 * np.exp((x.jacket - 60) / 18) / x.feed)
    return {
        "product": x.feed
        * x.molar
        * (1 - 0.5 * piled_up)
        * np.exp(-((np.maximum(x.jacket - 55, 0) / 45) ** 2)),
        "worst_case": x.jacket + 70 * x.molar * piled_up,
    }


def dryer(x: pd.DataFrame) -> dict:
    """The outlet air must be neither so cold that powder cakes nor so hot that it scorches."""
    outlet = 20 + 0.8 * (x.inlet - 20) - 600 * x.feed * (1 - x.solids) / x.air
    return {"powder": x.feed * x.solids * (1 - 2 * x.solids**2) - 2e-5 * x.air * x.inlet, "outlet": outlet}


def pump(x: pd.DataFrame) -> dict:
    """Suction head must stay above what the impeller needs, or the liquid boils in it."""
    flow = x.speed * x.valve**0.6 * (1 + (x.celsius - 20) / 250)
    vapour = 0.24 * np.exp(0.046 * (x.celsius - 20))
    return {"flow": flow, "spare_head": 9 - vapour - 3 * flow**2 - 2.5 * x.speed**2}


def charging(x: pd.DataFrame) -> dict:
    """Five stages of current: the cell warms up, and plates lithium more easily as it fills."""
    currents, heat, charge, hottest, anode = x.to_numpy().T, 0, 0, 0, np.inf
    for current in currents:
        heat, charge = 0.6 * heat + 1.6 * current**2, charge + current / 15
        hottest = np.maximum(hottest, heat)
        anode = np.minimum(anode, 190 - 110 * charge - 32 * current / (1 + heat / 60))
    return {"charge": charge, "cell": 25 + hottest, "anode": anode}


def column(x: pd.DataFrame) -> dict:
    """The pressure drop shoots up as the trays begin to flood."""
    load = x.feed * (1 + x.reflux) / (4.2 * x.bar**0.5)
    purity = 1 - np.exp(-x.reflux * 1.3 / x.bar**0.4)
    return {"product": x.feed * purity**2, "drop": 8 * load**2 + 12 * np.logaddexp(0, 9 * (load - 0.95))}


def milling(x: pd.DataFrame) -> dict:
    removed = x.speed * x.feed * x.depth * x.width
    edge = 1 - 0.012 * x.rake
    return {
        "removed": removed * (1 - ((x.rake - 8) / 25) ** 2) - 4 * x.coolant,
        "power": 0.04 * removed * edge / (x.feed / 0.1) ** 0.25,
        "tool": 90 * x.speed**0.42 * (x.feed / 0.1) ** 0.2 * x.depth**0.1 * edge * (1 - 0.25 * x.coolant),
    }


def fermenter(x: pd.DataFrame) -> dict:
    """Growth uses up oxygen, and the air that supplies it raises foam."""
    comfort = np.exp(-(((x.x0 - 0.6) / 0.7) ** 2) - ((x.x1 - 0.55) / 0.8) ** 2)
    growth = comfort * (0.2 + x.x2) * (0.6 + 0.4 * x.x3)
    transfer = (0.5 + x.x4) ** 1.2 * (0.4 + x.x5) ** 0.5 * (1 + 0.3 * x.x6) * (1 - 0.3 * x.x7)
    return {
        "titre": growth * (1 - 0.35 * x.x4**2) * (1 - 0.1 * x.x6),
        "oxygen": 100 * np.exp(-2.2 * growth / transfer),
        "foam": 60 * (0.3 + x.x5) * (0.5 + growth) * (1 - 0.6 * x.x7),
    }


def _made(truth, parameters: dict, goal: str, limits: dict, budget: int, batch: int = 1) -> Problem:
    outcomes = {goal: {"goal": "max"}} | {name: limit | {"safety": True} for name, limit in limits.items()}
    return Problem(
        truth.__name__, "safe", {"parameters": parameters, "outcomes": outcomes}, truth, budget, batch
    )


def familiar() -> list[Started]:
    reactor = box(temperature=(80, 150), pressure=(30, 80))
    die = {"die_pressure": {"max": 160}, "melt": {"max": 235}}
    return [
        (_made(runaway, reactor, "rate", {"wall": {"max": 150}}, 30), [0.25, 0.25]),
        (_made(extruder, cube(4), "output", die, 48, 2), [0.6, 0.2, 0.2, 0.2]),
        (_made(resonance, cube(3), "mixing", {"vibration": {"max": 2.5}}, 40), [0.12, 0.3, 0.3]),
    ]


def held_out() -> list[Started]:
    vessel = box(feed=(0.5, 4), jacket=(40, 100), molar=(0.5, 3))
    tower = box(inlet=(140, 220), feed=(4, 24), air=(80, 160), solids=(0.1, 0.5))
    line = box(speed=(0.5, 1.4), valve=(0.2, 1), celsius=(20, 80))
    trays = box(feed=(0.5, 2), reflux=(0.5, 4), bar=(1, 2))
    cut = box(speed=(80, 300), feed=(0.05, 0.25), depth=(1, 4), width=(0.5, 2), coolant=(0, 1), rake=(0, 15))
    cell, broth = {"cell": {"max": 48}, "anode": {"min": 20}}, {"oxygen": {"min": 20}, "foam": {"max": 70}}
    return [
        (_made(semibatch, vessel, "product", {"worst_case": {"max": 125}}, 40), [0.15, 0.4, 0.15]),
        (_made(dryer, tower, "powder", {"outlet": {"min": 70, "max": 125}}, 44), [0.3, 0.3, 0.4, 0.3]),
        (_made(pump, line, "flow", {"spare_head": {"min": 1.5}}, 36, 2), [0.2, 0.3, 0.3]),
        (_made(charging, cube(5, 0.5, 3.5), "charge", cell, 54, 2), [0.2] * 5),
        (_made(column, trays, "product", {"drop": {"max": 25}}, 40), [0.15, 0.25, 0.3]),
        (
            _made(milling, cut, "removed", {"power": {"max": 7}, "tool": {"max": 800}}, 60, 3),
            [0.2] * 4 + [0.5] * 2,
        ),
        (_made(fermenter, cube(8), "titre", broth, 64, 2), [0.3, 0.3, 0.15, 0.3, 0.5, 0.4, 0.3, 0.3]),
    ]
