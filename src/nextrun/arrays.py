"""Names for the kinds of array that pass between the parts.

`points` is runs × parameters: the settings, as the search moves them. `x`, or features, is runs × model
columns: the same runs as a model sees them. `Space.features` turns the first into the second.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Objects = NDArray[np.object_]
Score = Callable[[Floats], Floats]  # from n rows, of points unless said otherwise, to n numbers; higher wins
