"""Surrogate models: arrays in, predictions out.

`fit` takes `Observations`, a kernel, a mean and a likelihood, and finds their hyperparameters by name.
The result is a `Surrogate`, and that protocol is all that the rest of nextrun asks of a model.

x is a matrix of features with a row for each run, centred so that a range spans -0.5 to 0.5.
"""

from nextrun.models.classifier import LogProbability, forest_classifier, gp_classifier, probit_posterior
from nextrun.models.effects import Block, Drift, Effect, Step
from nextrun.models.fitting import Fit, fit, marginal_likelihood
from nextrun.models.gp import GaussianProcess, exact_posterior, sparse_posterior
from nextrun.models.hypotheses import Task
from nextrun.models.kernels import Kernel, Layout, SettingsKernel
from nextrun.models.likelihoods import Gaussian
from nextrun.models.linalg import one_blas_thread, squared_distances, squares
from nextrun.models.means import Mean, ZeroMean
from nextrun.models.observations import Observations
from nextrun.models.outcome import OutcomeModel, model_before_runs, model_outcome
from nextrun.models.propagation import propagate, truncated_moments
from nextrun.models.scaling import Scale, Warp, plain_scale
from nextrun.models.surrogate import Surrogate, sample_jointly

__all__ = [
    "Block",
    "Drift",
    "Effect",
    "Fit",
    "Gaussian",
    "GaussianProcess",
    "Kernel",
    "Layout",
    "LogProbability",
    "Mean",
    "Observations",
    "OutcomeModel",
    "Scale",
    "SettingsKernel",
    "Step",
    "Surrogate",
    "Task",
    "Warp",
    "ZeroMean",
    "exact_posterior",
    "fit",
    "forest_classifier",
    "gp_classifier",
    "marginal_likelihood",
    "model_before_runs",
    "model_outcome",
    "one_blas_thread",
    "plain_scale",
    "probit_posterior",
    "propagate",
    "sample_jointly",
    "sparse_posterior",
    "squared_distances",
    "squares",
    "truncated_moments",
]
