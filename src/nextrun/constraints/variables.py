"""What an expression needs to know of the things that it names."""

from collections.abc import Mapping, Sequence
from typing import Protocol

# By name, a number or a word for each level; or the reason why it could not be read.
Properties = Mapping[str, tuple[float | str, ...] | str]


class Variable(Protocol):
    """A named column of the points that an expression is evaluated on, such as a parameter."""

    @property
    def name(self) -> str: ...

    @property
    def categorical(self) -> bool: ...

    @property
    def values(self) -> Sequence[object] | None:
        """A category's levels. Its column holds an index into them."""

    @property
    def bounds(self) -> tuple[float, float]: ...

    @property
    def properties(self) -> Properties: ...


def sd_name(outcome: str) -> str:
    """Of the variable that holds the standard deviation of an outcome's replicates."""
    return f"sd({outcome})"
