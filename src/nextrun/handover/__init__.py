"""What is handed over to production: a set-point, an operating window, and runs that confirm them."""

from nextrun.handover.confirmation import corner_plan, repeat_plan
from nextrun.handover.robustness import rate_text, robustness_notes
from nextrun.handover.verdict import Verdict, verdicts
from nextrun.handover.window import WINDOW_COLUMNS, Window, hoped_share

__all__ = [
    "WINDOW_COLUMNS",
    "Verdict",
    "Window",
    "corner_plan",
    "hoped_share",
    "rate_text",
    "repeat_plan",
    "robustness_notes",
    "verdicts",
]
