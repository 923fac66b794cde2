"""Problems made from measured tables, by source. A problem's kind is its source's name.

Choices may be made on the sources in TUNING. Those in HELD_OUT are only for reporting.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import pandas as pd

from benchmarks.suite.problem import Problem, table

TUNING = ("amination", "arylation", "barrel", "films", "hplc")
HELD_OUT = ("suzuki", "blends", "concrete", "inhibitors")
RUNS, BATCH = 40, 4


@cache
def measured(folder: Path) -> list[Problem]:
    sources = [_amination, _arylation, _barrel, _films, _hplc, _suzuki, _blends, _concrete, _inhibitors]
    return [
        table(f"{source}/{name}", source, data, goals, RUNS, BATCH)
        for source, cases in zip(TUNING + HELD_OUT, sources, strict=True)
        for name, data, goals in cases(folder)
    ]


Cases = Iterator[tuple[str, pd.DataFrame, dict[str, str]]]


def _screen(path: Path, substrate: list[str]) -> Cases:
    """Each substrate alone; then conditions that suit two, for the three pairs that agree least."""
    data = pd.read_csv(path).drop(columns="entry")
    conditions = [column for column in data if column not in (*substrate, "yield")]
    yields = data.pivot_table("yield", conditions, data.groupby(substrate).ngroup())
    for number in yields:
        yield str(number), yields[number].dropna().rename("yield").reset_index(), {"yield": "max"}
    working = yields.loc[:, yields.median() > 10]
    for _ in range(3):
        pair = list(working.corr("spearman").stack().idxmin())
        both = working[pair].dropna().set_axis(["first", "second"], axis=1).reset_index()
        yield "{}+{}".format(*pair), both, {"first": "max", "second": "max"}
        working = working.drop(columns=pair)


def _amination(folder: Path) -> Cases:
    return _screen(folder / "amination_screen.csv", ["Aryl_halide_SMILES"])


def _suzuki(folder: Path) -> Cases:
    return _screen(folder / "suzuki_screen.csv", ["Electrophile_SMILES", "Nucleophile_SMILES"])


def _arylation(folder: Path) -> Cases:
    data = pd.read_csv(folder / "arylation_yield_cost.csv").drop(columns="new_index")
    for celsius, rows in data.groupby("temperature"):
        yield f"{celsius}C", rows.drop(columns=["temperature", "cost"]), {"yield": "max"}
    for molar, rows in data.groupby("concentration"):
        yield f"{molar}M+cost", rows.drop(columns="concentration"), {"yield": "max", "cost": "min"}


def _barrel(folder: Path) -> Cases:
    data = pd.read_csv(folder / "crossed_barrel.csv")
    yield "toughness", data, {"toughness": "max"}
    struts = data["n"] * data["r"] * data["t"]
    yield "toughness+material", data.assign(material=struts), {"toughness": "max", "material": "min"}


def _films(folder: Path) -> Cases:
    data = pd.read_csv(folder / "p3ht_cnt.csv")
    yield "conductivity", data, {data.columns[-1]: "max"}


def _hplc(folder: Path) -> Cases:
    data = pd.read_csv(folder / "hplc.csv")
    yield "area", data, {"peak_area": "max"}
    drawn = data["sample_loop"] + data["additional_volume"]
    yield "area+sample", data.assign(drawn=drawn), {"peak_area": "max", "drawn": "min"}


def _blends(folder: Path) -> Cases:
    first, second = (pd.read_csv(folder / f"photo_{polymer}.csv") for polymer in ("pce10", "wf3"))
    yield "pce10", first, {"degradation": "min"}
    yield "wf3", second, {"degradation": "min"}
    yield "pce10+wf3", first.assign(other=second["degradation"]), {"degradation": "min", "other": "min"}


def _concrete(folder: Path) -> Cases:
    data = pd.read_csv(folder / "as-saved" / "boxcrete_data.csv")
    parts = ["Cement", "Fly Ash", "Slag", "Water", "HRWR", "Fine Aggregate", "Coarse Aggregates"]
    columns = [*(f"{part} (kg/m3)" for part in parts), "Strength (Mean)", "GWP"]
    for days in (1, 28):
        rows = data.loc[data["Time"] == days, columns].dropna()
        yield f"day{days}", rows.drop(columns="GWP"), {"Strength (Mean)": "max"}
    yield "day28+emissions", rows, {"Strength (Mean)": "max", "GWP": "min"}


def _inhibitors(folder: Path) -> Cases:
    blocks = ["template_name", "alkyne_name"]
    data = pd.read_csv(folder / "abl_synthesis.csv", dtype=dict.fromkeys(blocks, str))
    potency = data["abl1_pIC50"].where(data["synthesis_success"] == "yes")
    yield "potency", data[blocks].assign(potency=potency), {"potency": "max"}
