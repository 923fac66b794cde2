"""Surrogate models: arrays in, predictions out.

`fit` takes `Observations`, a kernel, a mean and a likelihood, and finds their hyperparameters by name.
The result is a `Surrogate`, in an `OutcomeModel`. Those two are all that the rest of nextrun asks of a model.

x is a matrix of features with a row for each run, centred so that a range spans -0.5 to 0.5.
"""

from nextrun.models.candidate_model import FitRequest
from nextrun.models.classifier import LogProbability, forest_classifier, gp_classifier, probit_posterior
from nextrun.models.composed import CompositeSurrogate, normal_scores
from nextrun.models.drift_forecast import DriftForecast
from nextrun.models.expectation_propagation import expectation_propagation, truncated_moments
from nextrun.models.fitting import Fit, fit, marginal_likelihood
from nextrun.models.gp import GaussianProcess, cautious_posterior, exact_posterior, sparse_posterior
from nextrun.models.kernels import ColumnsKernel, ConstantKernel, Kernel
from nextrun.models.likelihoods import Gaussian
from nextrun.models.linalg import one_blas_thread, squared_distances, squares
from nextrun.models.marginals import Marginal, NormalMarginal, SampledMarginal
from nextrun.models.means import Mean, ZeroMean
from nextrun.models.modelling import model_before_runs, model_outcome
from nextrun.models.observations import Observations
from nextrun.models.outcome import OutcomeModel
from nextrun.models.random_effects import Block, Drift, Effect, LocalDrift, Shift
from nextrun.models.scaling import Scale, Warp, plain_scale
from nextrun.models.settings_kernel import Layout, SettingsKernel, Smoothness
from nextrun.models.surrogate import Surrogate

__all__ = [
    "Block",
    "ColumnsKernel",
    "CompositeSurrogate",
    "ConstantKernel",
    "Drift",
    "DriftForecast",
    "Effect",
    "Fit",
    "FitRequest",
    "Gaussian",
    "GaussianProcess",
    "Kernel",
    "Layout",
    "LocalDrift",
    "LogProbability",
    "Marginal",
    "Mean",
    "NormalMarginal",
    "Observations",
    "OutcomeModel",
    "SampledMarginal",
    "Scale",
    "SettingsKernel",
    "Shift",
    "Smoothness",
    "Surrogate",
    "Warp",
    "ZeroMean",
    "cautious_posterior",
    "exact_posterior",
    "expectation_propagation",
    "fit",
    "forest_classifier",
    "gp_classifier",
    "marginal_likelihood",
    "model_before_runs",
    "model_outcome",
    "normal_scores",
    "one_blas_thread",
    "plain_scale",
    "probit_posterior",
    "sparse_posterior",
    "squared_distances",
    "squares",
    "truncated_moments",
]
