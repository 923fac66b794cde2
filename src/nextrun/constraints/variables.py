"""What an expression needs to know of the things that it names."""

from collections.abc import Sequence
from typing import Protocol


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
