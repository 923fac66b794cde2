"""From a campaign file and its runs to the next settings. Nothing here reads or writes anything."""

from nextrun.planner.planner import Plan, plan
from nextrun.planner.queries import acquisition_values, explained_variance, model_best, safe_set, sample
from nextrun.planner.safety import predictions, safety_warnings
from nextrun.planner.surrogates import Surrogates

__all__ = [
    "Plan",
    "Surrogates",
    "acquisition_values",
    "explained_variance",
    "model_best",
    "plan",
    "predictions",
    "safe_set",
    "safety_warnings",
    "sample",
]
