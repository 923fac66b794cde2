"""A process with goals, limits, noise and a budget."""

import hashlib
import json
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from benchmarks.scale import scale_of, search
from benchmarks.scoring import Scale
from benchmarks.training.process import Process
from nextrun.spec import Outcome, Spec

OUT = Path(__file__).parent.parent / "out"
SAMPLE = 4096


def output(folder: str, name: str) -> Path:
    (OUT / folder).mkdir(parents=True, exist_ok=True)
    return OUT / folder / name


@dataclass(frozen=True)
class Problem:
    name: str
    kind: str
    family: str
    process: Process
    outcomes: tuple[Outcome, ...]  # some of the process's responses
    budget: int
    batch: int
    noise: float  # standard deviation, as a share of each outcome's interquartile range

    def spec(self, seed: int) -> Spec:
        return Spec(self.process.parameters, self.outcomes, candidates=self.process.rows, seed=seed)

    def truth(self, points: np.ndarray) -> np.ndarray:
        """A column for each outcome, free of noise; NaN where the run fails."""
        responses = list(self.process.goals)
        return self.process.respond(points)[:, [responses.index(o.name) for o in self.outcomes]]

    def costs(self, values: np.ndarray) -> np.ndarray:
        """A column for each objective, to minimize; NaN where the run fails or breaks a limit."""
        low = [-np.inf if o.min is None else o.min for o in self.outcomes]
        high = [np.inf if o.max is None else o.max for o in self.outcomes]
        feasible = ((values >= low) & (values <= high)).all(axis=1, keepdims=True)
        signs = np.array([{"min": 1, "max": -1, None: 0}[o.goal] for o in self.outcomes])
        return np.where(feasible, (values * signs)[:, signs != 0], np.nan)

    @cached_property
    def sample(self) -> np.ndarray:
        """True outcomes spread over the whole space."""
        rows = self.process.rows
        return self.truth(self.process.from_unit(self._unit_sample()) if rows is None else rows)

    @cached_property
    def noise_sd(self) -> np.ndarray:
        lower, upper = np.nanquantile(self.sample, [0.25, 0.75], axis=0)
        return self.noise * (upper - lower)

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever the problem does."""
        facts = repr((self.budget, self.batch, self.noise)).encode()
        return hashlib.sha256(facts + self.costs(self.sample).astype(np.float32).tobytes()).hexdigest()[:16]

    @cached_property
    def scale(self) -> Scale:
        path = output("scales", f"{self.fingerprint}.json")
        if not path.exists():
            scale = scale_of(self.costs(self.sample), self.costs(self.truth(self.best_points())))
            draft = path.with_suffix(f".{os.getpid()}")  # another process may be reading
            draft.write_text(json.dumps(scale))
            draft.replace(path)
        return json.loads(path.read_text())

    def best_points(self) -> np.ndarray:
        """The optimum or the front; of a table, every row."""
        if self.process.rows is not None:
            return self.process.rows
        from_unit = self.process.from_unit
        return from_unit(search(lambda unit: self.costs(self.truth(from_unit(unit))), self._unit_sample()))

    def _unit_sample(self) -> np.ndarray:
        return np.random.default_rng(0).random((SAMPLE, len(self.process.parameters)))
