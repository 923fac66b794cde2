"""From a campaign file and its runs to the next settings. Nothing here reads or writes anything."""

from nextrun.planner.findings import Shift, change_text, findings, shifts_of, slips_of
from nextrun.planner.goals import band, margin, sign_of
from nextrun.planner.helps import Constant, Help, constants_of, helps
from nextrun.planner.planner import Plan, plan
from nextrun.planner.predictive import Z90, with_words
from nextrun.planner.queries import acquisition_values, explained_variance, model_best, safe_set, sample
from nextrun.planner.safety import no_longer_safe, predictions, safety_warnings
from nextrun.planner.surrogates import Surrogates

__all__ = [
    "Z90",
    "Constant",
    "Help",
    "Plan",
    "Shift",
    "Surrogates",
    "acquisition_values",
    "band",
    "change_text",
    "constants_of",
    "explained_variance",
    "findings",
    "helps",
    "margin",
    "model_best",
    "no_longer_safe",
    "plan",
    "predictions",
    "safe_set",
    "safety_warnings",
    "sample",
    "shifts_of",
    "sign_of",
    "slips_of",
    "with_words",
]
