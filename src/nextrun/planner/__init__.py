"""From a campaign file and its runs to the next settings. Nothing here reads or writes anything."""

from nextrun.planner.planner import plan
from nextrun.planner.queries import acquisition_values, explained_variance, safe_set, sample

__all__ = ["acquisition_values", "explained_variance", "plan", "safe_set", "sample"]
