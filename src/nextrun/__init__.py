"""nextrun tells a process engineer or lab scientist which experiments to run next."""

from importlib import import_module
from typing import TYPE_CHECKING

from nextrun.errors import NextrunError, RunFailed

if TYPE_CHECKING:
    from nextrun.campaign import Campaign
    from nextrun.pareto import hypervolume, pareto_mask

__all__ = ["Campaign", "NextrunError", "RunFailed", "hypervolume", "pareto_mask"]

# Loaded on first use, so that `nextrun --help` does not wait for NumPy and pandas.
_HOMES = {"Campaign": "campaign", "hypervolume": "pareto", "pareto_mask": "pareto"}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'nextrun' has no attribute {name!r}")
    return getattr(import_module(f"nextrun.{_HOMES[name]}"), name)
