"""Campaigns of any size, written to a folder as a user would have them."""

from dataclasses import dataclass, field, replace
from itertools import islice, product
from pathlib import Path

import numpy as np
import pandas as pd
import tomlkit

from nextrun import Campaign

FILE = "process.toml"
MESSY_OUTCOMES = {
    "impurity": {"max": 0.6, "detection_limit": 0.1},
    "stable": {"values": ["fail", "pass"], "min": "pass"},
}


def cube(count: int) -> dict[str, dict]:
    return {f"x{i}": {"range": [0, 1]} for i in range(count)}


def category(count: int) -> dict:
    return {"values": [f"level {i}" for i in range(count)]}


@dataclass(frozen=True)
class Workload:
    runs: int = 100
    parameters: dict[str, dict] = field(default_factory=lambda: cube(6))
    objectives: int = 1
    limit: dict | None = None  # the keys of one more outcome
    specifications: int = 0  # more outcomes, each with a limit that most settings meet
    rules: tuple[str, ...] = ()
    method: dict = field(default_factory=dict)
    candidates: int = 0
    descriptors: int = 0  # of the parameter `solvent`
    related: tuple[int, ...] = ()  # the runs of each related campaign
    molecules: int = 0  # levels of one more parameter, each with a SMILES
    messy: bool = False  # slips, lots, dates, a drift, readings under a detection limit, and pass or fail
    expect: dict = field(default_factory=dict)  # more keys of the first objective
    points: int = 0  # the objective is a spectrum of so many, to be matched
    aim: str = "best"
    seed: int = 0  # of the settings
    recorded: bool = True  # otherwise the runs are only in runs.csv
    workbook: bool = False  # they are in runs.xlsx too

    def write(self, folder: Path) -> None:
        rng, file = np.random.default_rng(self.seed), folder / FILE
        outcomes = {f"y{i}": {"goal": "min"} for i in range(self.objectives)}
        outcomes |= {"heat": self.limit} if self.limit else {}
        outcomes |= {f"z{i}": {"max": 1.3} for i in range(self.specifications)}
        measured = list(outcomes)
        outcomes |= {"y0": outcomes["y0"] | self.expect} if self.expect else {}
        if self.points:
            wanted = _spectra(np.full((1, 6), 0.4), self.points)[0].round(4).tolist()
            outcomes["y0"] = {"at": {"from": 1, "to": self.points, "step": 1}, "goal": wanted}
        parameters = dict(self.parameters)
        document = {"seed": 0, "aim": self.aim, "rules": list(self.rules), "method": self.method}
        if self.messy:
            outcomes |= MESSY_OUTCOMES
            document["sheet"] = {"blocks": ["lot"], "date": "made"}
        if self.candidates:
            self._settings(self.candidates, rng).round(2).to_csv(folder / "candidates.csv", index=False)
            document["candidates"] = "candidates.csv"
        if self.descriptors:
            levels = pd.Index(parameters["solvent"]["values"], name="solvent")
            table = pd.DataFrame(rng.normal(size=(len(levels), self.descriptors)), index=levels)
            table.add_prefix("d").to_csv(folder / "solvents.csv")
            parameters["solvent"] = parameters["solvent"] | {"descriptors": "solvents.csv"}
        for i, runs in enumerate(self.related):
            (folder / f"earlier{i}").mkdir()
            replace(self, runs=runs, related=(), seed=i + 1).write(folder / f"earlier{i}")
            document.setdefault("related", {})[f"earlier{i}"] = f"earlier{i}/{FILE}"
        if self.molecules:
            _amines(self.molecules).to_csv(folder / "amines.csv", index=False)
            parameters["amine"] = {"values": "amines.csv", "smiles": "SMILES"}
        file.write_text(tomlkit.dumps(document | {"parameters": parameters, "outcomes": outcomes}), "utf-8")
        if not self.runs:
            return
        if self.rules:  # random settings would break them
            with Campaign(file, storage=":memory:") as campaign:
                settings = campaign.suggest(self.runs)[list(parameters)]
        else:
            settings = self._settings(self.runs, rng)
        if self.seed or self.related:  # related campaigns share their optimum
            rng = np.random.default_rng(0)
        runs = _measured(settings, measured, rng)
        if self.points:
            spectra = rng.normal(_spectra(settings.to_numpy(float), self.points), 0.003).round(4)
            runs = runs.drop(columns="y0").join(pd.DataFrame(spectra).rename(columns=lambda j: f"y0_{j + 1}"))
        runs = _messy(runs, rng) if self.messy else runs
        runs.to_csv(folder / "runs.csv", index=False)
        if self.workbook:
            runs.to_excel(folder / "runs.xlsx", index=False, engine="xlsxwriter")
        if self.recorded:
            with Campaign(file) as campaign:
                campaign.record(folder / "runs.csv")

    def _settings(self, count: int, rng: np.random.Generator) -> pd.DataFrame:
        columns = {
            name: rng.choice(keys["values"], count)
            if "values" in keys
            else rng.uniform(*keys["range"], count)
            for name, keys in self.parameters.items()
        }
        if self.molecules:
            columns["amine"] = rng.choice(_amines(self.molecules)["amine"], count)
        return pd.DataFrame(columns).round(4)


def _amines(count: int) -> pd.DataFrame:
    groups = ["C", "CC", "OC", "F", "Cl", "C#N", "C(F)(F)F", "C(C)C", "C(=O)OC", "c2ccccc2"]
    smiles = ["Nc1c({})c({})c({})cc1{}".format(*four) for four in islice(product(groups, repeat=4), count)]
    return pd.DataFrame({"amine": [f"amine {i}" for i in range(count)], "SMILES": smiles})


def _measured(settings: pd.DataFrame, outcomes: list[str], rng: np.random.Generator) -> pd.DataFrame:
    """Each outcome is a noisy bowl in the first six parameters, with a centre of its own."""
    x = settings.iloc[:, :6].rank(pct=True).to_numpy(float)
    bowls = {name: ((x - rng.random(x.shape[1])) ** 2).sum(axis=1) for name in outcomes}
    return settings.assign(**{name: rng.normal(y, 0.01).round(4) for name, y in bowls.items()})


def _spectra(x: np.ndarray, points: int) -> np.ndarray:
    """What three bands let through. Six parameters set their heights and shift them."""
    places = np.linspace(0, 1, points)
    bands = (
        x[:, [j]] * np.exp(-(((places - 0.2 - 0.25 * j - 0.1 * x[:, [j + 3]]) / 0.1) ** 2)) for j in range(3)
    )
    return np.exp(-sum(bands))


def _messy(runs: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    count = len(runs)
    time, lots = np.linspace(0, 1, count), rng.integers(4, size=count)
    y = runs["y0"] + 0.3 * time + rng.normal(0, 0.2, 4)[lots]
    impurity = rng.normal(runs["x0"] * runs["x1"], 0.02).round(3)
    return runs.assign(
        y0=np.where(rng.random(count) < 0.03, 10 * y, y).round(4),
        impurity=np.where(impurity < 0.1, "n.d.", impurity.astype(str)),
        stable=np.where(rng.normal(runs["x2"], 0.1) < 0.8, "pass", "fail"),
        lot=[f"lot {lot}" for lot in lots],
        made=(pd.Timestamp("2024-01-01") + pd.to_timedelta(365 * time, "D")).date,
    )
