"""The coupling reaction, on the bench and in a pilot plant that mixes and cools less well."""

import numpy as np

from nextrun.demos.processes import Columns, coupling

DOCUMENT = {
    "parameters": {
        "scale": {"values": ["bench", "pilot"], "final": "pilot", "run_cost": [1, 10]},
        "temperature": {"range": [50, 120], "step": 1, "unit": "°C"},
        "time": {"range": [1, 12], "step": 0.5, "unit": "h"},
        "catalyst": {"range": [0.5, 3], "step": 0.1, "unit": "mol%"},
        "solvent": {"values": ["toluene", "dioxane", "DMF", "butanol"]},
    },
    "outcomes": {"yield": {"goal": "max", "unit": "%"}},
}


def scale_up(settings: Columns) -> Columns:
    """The large vessel runs hot, and less of the catalyst is at work. The figures are made up."""
    pilot = settings["scale"] == "pilot"
    inside = {
        "temperature": settings["temperature"] + np.where(pilot, 4 * settings["catalyst"], 0),
        "catalyst": settings["catalyst"] * np.where(pilot, 0.7, 1),
    }
    return {"yield": coupling({**settings, **inside})["yield"]}
