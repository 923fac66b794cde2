"""Acquisition functions: how much a run at each point is worth, in logarithms.

Everything here is on the surrogates' latent scales, and every objective is a cost to minimize.
"""

from nextrun.acquisition.box_decomposition import undominated_boxes
from nextrun.acquisition.context import AcquisitionContext, Forecast
from nextrun.acquisition.hypervolume import hypervolume_improvement
from nextrun.acquisition.ieci import conditional_improvement
from nextrun.acquisition.improvement import Bonus, expected_improvement
from nextrun.acquisition.meta_features import MetaFeatures
from nextrun.acquisition.quantities import Calculated, Measured, Quantity
from nextrun.acquisition.scalarized import chebyshev_improvement, confidence_bound, swept_weights
from nextrun.acquisition.space_filling import log_novelty, spread

__all__ = [
    "AcquisitionContext",
    "Bonus",
    "Calculated",
    "Forecast",
    "Measured",
    "MetaFeatures",
    "Quantity",
    "chebyshev_improvement",
    "conditional_improvement",
    "confidence_bound",
    "expected_improvement",
    "hypervolume_improvement",
    "log_novelty",
    "spread",
    "swept_weights",
    "undominated_boxes",
]
