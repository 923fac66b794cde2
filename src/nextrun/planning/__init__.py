"""From a campaign file and its runs to the next settings. Nothing here reads or writes anything."""

from nextrun.planning.belief import Belief
from nextrun.planning.planner import Plan, plan
from nextrun.planning.safety import predictions, safety_warnings
from nextrun.planning.views import acquisition_values, explained_variance, model_best, safe_set, sample

__all__ = [
    "Belief",
    "Plan",
    "acquisition_values",
    "explained_variance",
    "model_best",
    "plan",
    "predictions",
    "safe_set",
    "safety_warnings",
    "sample",
]
