"""Safe mode: which settings the safety readings so far can certify.

A model fitted to a few safe runs is sure that everywhere is safe. So a setting must also satisfy a
cautious model, which expects the limit wherever it has no data, and lie near a run that read safe.
"""

from nextrun.safety.expansion import Expansion
from nextrun.safety.forecast import no_longer_safe
from nextrun.safety.plant import is_running, method_for
from nextrun.safety.safe_set import SafeSet, safety_test, safety_warnings
from nextrun.safety.travel import Travel

__all__ = [
    "Expansion",
    "SafeSet",
    "Travel",
    "is_running",
    "method_for",
    "no_longer_safe",
    "safety_test",
    "safety_warnings",
]
