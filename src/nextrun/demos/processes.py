"""The simulated processes: settings in, outcomes without noise out. NaN is a run that fails."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nextrun.arrays import Floats

Columns = Mapping[str, NDArray[Any]]

_GAS_CONSTANT = 8.314e-3  # kJ/(mol K)

# How much each solvent speeds the coupling, the catalyst's decay and the side reaction. They are made up.
SOLVENTS = {
    "toluene": (0.5, 0.9, 0.8),
    "dioxane": (1.0, 0.7, 0.8),
    "DMF": (1.3, 1.5, 2.0),
    "butanol": (0.7, 1.3, 1.2),
}


def _arrhenius(activation: float | Floats, celsius: float | Floats) -> Floats:
    """A rate constant, as a multiple of its value at 90 °C. The activation energy is in kJ/mol."""
    return np.asarray(np.exp(-activation / _GAS_CONSTANT * (1 / (celsius + 273.15) - 1 / 363.15)))


def coupling(settings: Columns) -> Columns:
    """Heat speeds the reaction, but it also kills the catalyst and turns product into an impurity."""
    celsius, hours, catalyst = settings["temperature"], settings["time"], settings["catalyst"]
    speed, decay, side = np.array([SOLVENTS[name] for name in settings["solvent"]]).T
    decay = 0.4 * decay * _arrhenius(85, celsius)
    active_hours = -np.expm1(-decay * hours) / decay
    made = -100 * np.expm1(-0.5 * speed * catalyst * _arrhenius(55, celsius) * active_hours)
    impurity = made * -np.expm1(-0.005 * side * catalyst * _arrhenius(70, celsius) * hours)
    return {"yield": made - impurity, "impurity": impurity}


def yield_and_energy(settings: Columns) -> Columns:
    t, p = settings["temperature"], settings["pressure"]
    made = 50 + 20 * np.sin(t / 20) + 15 * np.cos(p / 10) - 0.1 * (t - 100) ** 2 - 0.05 * (p - 50) ** 2
    return {"yield": made, "energy": 0.5 * t + 0.3 * p + 0.01 * t * p}


def reactor(settings: Columns) -> Columns:
    t, p = settings["temperature"], settings["pressure"]
    rate = 10 + 0.5 * t + 0.3 * p - 0.002 * t**2 - 0.001 * p**2 + 0.01 * t * p
    return {"rate": rate, "thermometer": t, "gauge": p}


def ten_knobs(settings: Columns) -> Columns:
    x = np.array([settings[f"x{i}"] for i in range(10)])
    return {"quality": 0.1 * x.sum(axis=0) - ((x[[0, 1, 5]] - 0.5) ** 2).sum(axis=0)}


def granulation(settings: Columns) -> Columns:
    """Water and kneading grow the granules, and large ones dry and dissolve slowly. It is made up."""
    water, minutes, celsius = settings["water"], settings["kneading"], settings["drying"]
    size = 90 * np.exp(0.055 * (water - 15)) * (minutes / 2) ** 0.25
    return {
        "size": size,
        "moisture": 0.4 + 0.3 * water * np.exp(-0.045 * (celsius - 30) * (250 / size) ** 0.3),
        "dissolved": 99 - 9 * (size / 300) ** 2 - 12 * ((celsius - 40) / 40) ** 3,
    }


HOURS = [1, 2, 4, 6, 8, 12]


def dissolution(settings: Columns) -> Columns:
    """A coat delays a tablet's release, polymer slows it, and lactose steepens it. It is made up."""
    polymer, lactose, coat = settings["polymer"], settings["lactose"], settings["coat"]
    slowness = 1.5 * np.exp(0.055 * polymer - 0.012 * lactose) * (settings["hardness"] / 100) ** 0.5
    curve = {}
    for hours in HOURS:
        wet = np.logaddexp(0, 3 * (hours - 0.3 * coat)) / 3
        curve[f"released_{hours}"] = -100 * np.expm1(-((wet / slowness) ** (0.7 + 0.015 * lactose)))
    return curve


def three_wells(settings: Columns) -> Columns:
    x = settings["x"]
    density = np.exp(-0.5 * ((x - 1.6) / 0.45) ** 2) / (0.45 * np.sqrt(2 * np.pi))
    return {"y": np.where((x > 5) & (x < 15), np.nan, np.sin(x) - 2.55 * density)}


# Aromatic substitution, with the kinetics of Hone et al. (2017).
# Species: starting material, amine, ortho product (wanted), para product, twice substituted.
_MOLAR_MASSES = np.array([159.09, 71.12, 210.21, 210.21, 261.33])  # g/mol
_RATES_AT_90 = 0.6 * np.array([57.9, 2.70, 0.865, 1.63])  # L/(mol min)
_ACTIVATION = np.array([33.3, 35.3, 38.9, 44.8])  # kJ/mol
_ETHANOL = 789  # g/L


def flow_reactor(settings: Columns) -> Columns:
    names = ("residence_time", "equivalents", "concentration", "temperature")
    grams = _MOLAR_MASSES * [_outlet(*run) for run in zip(*(settings[name] for name in names), strict=True)]
    product = grams[:, 2]
    waste = _ETHANOL + grams.sum(axis=1) - product
    return {"space_time_yield": 60 * product / settings["residence_time"], "e_factor": waste / product}


def _outlet(minutes: float, equivalents: float, molar: float, celsius: float) -> Floats:
    """The concentration of each species at the end of the tube."""
    from scipy.integrate import odeint  # slow to load, and no other demo needs it

    rates = _RATES_AT_90 * _arrhenius(_ACTIVATION, celsius)

    def change(species: Floats, _time: float) -> list[float]:
        ortho, para, from_ortho, from_para = rates * species[1] * species[[0, 0, 2, 3]]
        twice = from_ortho + from_para
        return [-ortho - para, -ortho - para - twice, ortho - from_ortho, para - from_para, twice]

    outlet: Floats = odeint(change, [molar, equivalents * molar, 0, 0, 0], [0, minutes])[-1]
    return outlet
