"""What each demo optimizes, and for how long."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from nextrun.demos import processes, scale_up, screening
from nextrun.demos.processes import Columns
from nextrun.errors import NextrunError, did_you_mean


@dataclass(frozen=True)
class Demo:
    name: str
    title: str
    document: Mapping[str, Any]  # what its campaign file would say
    process: Callable[[Columns], Columns]
    noise: Mapping[str, float]  # standard deviations, which the campaign is not told
    runs: int  # besides the earlier ones; with cheap runs, the budget counted in final ones
    batch: int = 1
    earlier: Sequence[Mapping[str, float]] = ()  # settings measured before the first suggestion
    screen: Sequence[int] = ()  # the first batches, which are planned to learn the process

    def unit_of(self, column: str) -> str | None:
        """Of an outcome, or of a curve's point."""
        outcomes = self.document["outcomes"]
        unit: str | None = outcomes[column if column in outcomes else column.rpartition("_")[0]].get("unit")
        return unit

    def using(self, **method: str) -> "Demo":
        """The same demo with these keys under [method]."""
        return replace(self, document={**self.document, "method": method})


def _reactor(**limit: bool) -> dict[str, Any]:
    return {
        "parameters": {
            "temperature": {"range": [80, 150], "unit": "°C"},
            "pressure": {"range": [30, 80], "unit": "bar"},
        },
        "outcomes": {
            "rate": {"goal": "max", "unit": "kg/h"},
            "thermometer": {"max": 130, "unit": "°C", **limit},
            "gauge": {"max": 60, "unit": "bar", **limit},
        },
    }


_WELLS = {"parameters": {"x": {"range": [0, 20]}}, "outcomes": {"y": {"goal": "min"}}}
_REACTOR_NOISE = {"rate": 0.5, "thermometer": 0.1, "gauge": 0.1}
_KNOWN_SAFE = [(100, 40), (105, 45), (110, 50), (95, 35), (90, 40)]

_ALL = [
    Demo(
        "coupling",
        "A coupling reaction: the most yield with at most 2 % impurity",
        {
            "parameters": {
                "temperature": {"range": [50, 120], "step": 1, "unit": "°C"},
                "time": {"range": [1, 12], "step": 0.5, "unit": "h"},
                "catalyst": {"range": [0.5, 3], "step": 0.1, "unit": "mol%"},
                "solvent": {"values": list(processes.SOLVENTS)},
            },
            "outcomes": {"yield": {"goal": "max", "unit": "%"}, "impurity": {"max": 2, "unit": "%"}},
        },
        processes.coupling,
        noise={"yield": 1, "impurity": 0.05},
        runs=24,
        batch=4,
    ),
    Demo(
        "yield-energy",
        "Yield against energy",
        {
            "parameters": {
                "temperature": {"range": [50, 150], "unit": "°C"},
                "pressure": {"range": [20, 80], "unit": "bar"},
            },
            "outcomes": {"yield": {"goal": "max"}, "energy": {"goal": "min", "unit": "kWh"}},
        },
        processes.yield_and_energy,
        noise={"yield": 1, "energy": 2},
        runs=30,
    ),
    Demo("limited-reactor", "A reactor with limits", _reactor(), processes.reactor, _REACTOR_NOISE, runs=20),
    Demo(
        "safe-reactor",
        "A reactor with safety limits",
        _reactor(safety=True),
        processes.reactor,
        noise=_REACTOR_NOISE,
        runs=20,
        earlier=[{"temperature": t, "pressure": p} for t, p in _KNOWN_SAFE],
    ),
    Demo(
        "ten-parameters",
        "Ten parameters",
        {
            "parameters": {f"x{i}": {"range": [0, 1]} for i in range(10)},
            "outcomes": {"quality": {"goal": "max"}},
        },
        processes.ten_knobs,
        noise={"quality": 0.01},
        runs=60,
        batch=2,
    ),
    Demo(
        "forbidden-middle",
        "A middle that a rule forbids",
        {"rules": ["not (5 < x < 15)"], **_WELLS},
        processes.three_wells,
        noise={"y": 0.5},
        runs=30,
    ),
    Demo("failing-middle", "A middle where runs fail", _WELLS, processes.three_wells, {"y": 0.5}, runs=30),
    Demo(
        "flow-reactor",
        "Aromatic substitution in a flow reactor",
        {
            "parameters": {
                "residence_time": {"range": [0.5, 2], "unit": "min"},
                "equivalents": {"range": [1, 5]},
                "concentration": {"range": [0.1, 0.5], "unit": "mol/L"},
                "temperature": {"range": [30, 120], "unit": "°C"},
            },
            "outcomes": {
                "space_time_yield": {"goal": "max", "unit": "kg/m³/h"},
                "e_factor": {"goal": "min", "unit": "kg/kg"},
            },
        },
        processes.flow_reactor,
        noise={"space_time_yield": 20, "e_factor": 0.1},
        runs=32,
        batch=2,
    ),
    Demo(
        "granulation",
        "Wet granulation: the ranges that meet the specification",
        {
            "aim": "window",
            "parameters": {
                "water": {"range": [15, 40], "step": 0.1, "unit": "%"},
                "kneading": {"range": [2, 12], "step": 0.1, "unit": "min"},
                "drying": {"range": [40, 80], "step": 0.5, "unit": "°C"},
            },
            "outcomes": {
                "size": {"min": 170, "max": 330, "unit": "µm"},
                "moisture": {"max": 2.8, "unit": "%"},
                "dissolved": {"min": 85, "unit": "%"},
            },
        },
        processes.granulation,
        noise={"size": 6, "moisture": 0.08, "dissolved": 0.7},
        runs=24,
        batch=4,
    ),
    Demo(
        "dissolution",
        "A tablet that must match a dissolution profile",
        {
            "parameters": {
                "polymer": {"range": [10, 45], "step": 0.5, "unit": "%"},
                "lactose": {"range": [0, 40], "step": 0.5, "unit": "%"},
                "coat": {"range": [0, 6], "step": 0.1, "unit": "%"},
                "hardness": {"range": [60, 180], "step": 5, "unit": "N"},
            },
            "outcomes": {
                "released": {
                    "at": processes.HOURS,
                    "at_unit": "h",
                    "goal": [8, 25, 54, 73, 85, 95],
                    "unit": "%",
                    "possible": [0, 100],
                }
            },
        },
        processes.dissolution,
        noise={f"released_{hours}": 0.5 for hours in processes.HOURS},
        runs=20,
        batch=4,
    ),
    Demo(
        "scale-up",
        "From the bench to a pilot plant",
        scale_up.DOCUMENT,
        scale_up.scale_up,
        noise={"yield": 1},
        runs=8,
    ),
    Demo(
        "spray-dryer",
        "Spray drying: from a screen of eight parameters to the best setting",
        screening.DOCUMENT,
        screening.spray_dryer,
        noise={"recovery": 0.8},
        runs=32,
        batch=4,
        screen=(12, 6, 6),
    ),
]
DEMOS = {demo.name: demo for demo in _ALL}


def find_demo(name: str) -> Demo:
    demo = DEMOS.get(name.lower().replace("_", "-").replace(" ", "-"))
    if demo is None:
        listing = "".join(f"\n  {each.name:18}{each.title}" for each in _ALL)
        raise NextrunError(f"There is no demo '{name}'.{did_you_mean(name, DEMOS)} The demos are:{listing}")
    return demo
