"""A spray dryer with eight settings, of which four change the powder that is recovered. It is made up."""

import numpy as np

from nextrun.demos.processes import Columns

DOCUMENT = {
    "parameters": {
        "inlet": {"range": [120, 200], "step": 1, "unit": "°C"},
        "feed": {"range": [5, 25], "step": 0.5, "unit": "mL/min"},
        "solids": {"range": [5, 20], "step": 0.5, "unit": "%"},
        "airflow": {"range": [25, 40], "step": 0.5, "unit": "m³/h"},
        "pressure": {"range": [1, 3], "step": 0.1, "unit": "bar"},
        "stirring": {"range": [100, 500], "step": 10, "unit": "rpm"},
        "hold": {"range": [0, 60], "step": 5, "unit": "min"},
        "carrier": {"values": ["lactose", "mannitol"]},
    },
    "outcomes": {"recovery": {"goal": "max", "unit": "%"}},
}


def spray_dryer(settings: Columns) -> Columns:
    """Powder sticks to the wall if it is too wet or too hot, and a faster feed needs more heat."""
    heat, feed = (settings["inlet"] - 160) / 40, (settings["feed"] - 15) / 10
    sticking = 9 * (heat - 0.2 - 0.4 * feed) ** 2 + 3 * feed
    cyclone = 6 * np.tanh((settings["airflow"] - 30) / 6)
    return {"recovery": 70 - sticking + cyclone + 5 * (settings["carrier"] == "mannitol")}
