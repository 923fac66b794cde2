"""Nothing above `models` needs more of a model than the `Surrogate` protocol."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

from nextrun.models import OutcomeModel, Smoothness, Surrogate, plain_scale
from nextrun.surrogates import surrogates
from tests.planner.labs import MAX, MIN, campaign, cube, measured, play
from tests.safety.test_safe_mode import START


def terms(x):
    return np.column_stack([np.ones(len(x)), x, x**2])


@dataclass(frozen=True, eq=False)
class Parabolas(Surrogate):
    """Bayesian linear regression, which has no kernel."""

    x: np.ndarray
    y: np.ndarray
    noise: float = 1e-3

    @property
    def _weights_covariance(self):
        return np.linalg.inv(
            terms(self.x).T @ terms(self.x) / self.noise + np.eye(terms(self.x).shape[1]) / 100
        )

    def mean(self, x):
        return terms(x) @ self._weights_covariance @ terms(self.x).T @ self.y / self.noise

    def predict(self, x):
        return self.mean(x), np.sqrt((terms(x) @ self._weights_covariance * terms(x)).sum(axis=1))

    def covariance(self, a, b):
        return terms(a) @ self._weights_covariance @ terms(b).T

    def fantasize(self, x, exactly=False):
        return replace(self, x=np.vstack([self.x, x]), y=np.append(self.y, self.mean(x)))

    def leave_one_out(self):
        mean, sd = self.predict(self.x)
        spare = 1 - sd**2 / self.noise
        return self.y - (self.y - mean) / spare, np.sqrt(self.noise / spare)


@pytest.fixture(autouse=True)
def asked(monkeypatch):
    asked = []

    def model_outcome(request):
        x, y = request.observations.x, request.observations.y
        asked.append(len(y))
        scale, smoothness = plain_scale(y, ()), Smoothness(request.layout, np.ones(x.shape[1]))
        latent = scale.to_latent(y)
        return OutcomeModel(scale, Parabolas(x, latent), smoothness, np.ones(len(y), dtype=bool), latent)

    monkeypatch.setattr(surrogates, "model_outcome", model_outcome)
    yield
    assert asked


def process(runs):
    return {"y": -((runs.x0 - 0.7) ** 2) - (runs.x1 - 0.3) ** 2, "wall": 40 + 100 * runs.x0}


def test_it_optimizes_among_failures_and_is_drawn(tmp_path):
    def failing(runs):
        failed = runs.x1 > 0.7
        results = {name: values.mask(failed) for name, values in process(runs).items()}
        return results | {"status": np.where(failed, "failed", "done")}

    made = campaign(cube(2), {"y": MAX, "wall": {"max": 120}})
    runs = play(made, failing, 5, n=3)
    assert (runs.status == "failed").any()
    assert made.best(model=True)[["x0", "x1"]].iloc[0].tolist() == pytest.approx([0.7, 0.3], abs=0.1)
    assert made.status().advice
    made.report(tmp_path / "report.html")
    assert len(made.figures().catalogue()) > 4


def test_it_trades_off_two_goals():
    made = campaign(cube(2), {"y": MAX, "wall": MIN})
    play(made, process, 4, n=3)
    assert len(made.best()) > 4


def test_it_climbs_in_safe_mode(tmp_path):
    made = campaign(cube(2), {"y": MAX, "wall": {"max": 100, "safety": True}}, measured(START, process))
    assert 85 < play(made, process, 12).wall.max() < 100
    made.report(tmp_path / "report.html")
