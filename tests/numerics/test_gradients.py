"""Every kernel that a campaign fits has its gradient checked, in the model in which it is used."""

import inspect
from dataclasses import fields, is_dataclass

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from nextrun.models import Block, Drift, Gaussian, LocalDrift, Shift, ZeroMean, fitting
from nextrun.models.hyperparameters import Normal, StandardScores
from nextrun.models.kernels import Kernel
from tests.numerics.test_error_models import KERNEL, readings
from tests.planner.labs import MAX, campaign, cube, scattered

PARAMETERS = cube(2) | {"solvent": {"values": ["a", "b", "c"]}}


def runs(count, seed):
    rows = scattered(cube(2), count, seed).assign(solvent=np.resize(["a", "b", "c"], count))
    return rows.assign(y=np.exp(np.sin(3 * rows.x0) + (1 + seed / 10) * rows.x1) + (rows.solvent == "b"))


def fits_of_a_campaign_with_head_starts(monkeypatch):
    """The parts, the hyperprior and the observations of each fit."""
    found, priors, original = {}, [], fitting.marginal_likelihood

    def noting(*arguments):
        found.setdefault(len(priors), (priors[-1], arguments))
        return original(*arguments)

    monkeypatch.setattr(
        fitting, "StandardScores", lambda prior: priors.append(prior) or StandardScores(prior)
    )
    monkeypatch.setattr(fitting, "marginal_likelihood", noting)
    related = {"first": runs(13, 1), "second": runs(11, 2)}
    campaign(PARAMETERS, {"y": MAX}, runs(9, 3), related=related).suggest()
    return list(found.values())


def fit_with_every_effect():
    effects = [Drift(), LocalDrift(), Shift(0.4), Block(0), Block(1, current=2)]
    likelihood = Gaussian(effects={effect: effect.covariance(KERNEL) for effect in effects})
    prior = dict.fromkeys(
        ["noise", "matern", "linear", "quadratic", "curved", *(e.name for e in effects)], Normal(-1.0, 1.0)
    )
    prior |= {"lengthscales": Normal(np.zeros(1), np.eye(1))}
    return prior, (readings(), KERNEL + KERNEL * KERNEL, ZeroMean(), likelihood)


def kinds_in(part):
    if isinstance(part, dict):
        return set().union(*map(kinds_in, part.values()))
    if not (is_dataclass(part) and isinstance(part, Kernel | Gaussian)):
        return set()
    return {type(part)}.union(*(kinds_in(getattr(part, field.name)) for field in fields(part)))


def every_kind(of=Kernel):
    below = set().union(*map(every_kind, of.__subclasses__()))
    return below if inspect.isabstract(of) else below | {of}


def test_each_kernels_gradient_agrees_with_finite_differences(monkeypatch):
    fits, checked = [*fits_of_a_campaign_with_head_starts(monkeypatch), fit_with_every_effect()], set()
    monkeypatch.undo()
    for prior, (observations, *parts) in fits:
        standard = StandardScores(prior)

        def cost(scores, observations=observations, parts=parts, standard=standard):
            return fitting.marginal_likelihood(observations, *(p.at(standard.values(scores)) for p in parts))

        scores = np.random.default_rng(0).normal(0, 0.5, standard.size)
        expected = approx_fprime(scores, lambda s, cost=cost: cost(s)[0], 1e-6)
        assert standard.gradient(cost(scores)[1]) == pytest.approx(expected, rel=1e-3, abs=1e-3)
        checked = checked.union(*map(kinds_in, parts))
    assert not every_kind() - checked
