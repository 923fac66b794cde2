"""Names for the kinds of array that pass between the parts."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Objects = NDArray[np.object_]
Score = Callable[[Floats], Floats]  # from points to a number for each; higher is better
