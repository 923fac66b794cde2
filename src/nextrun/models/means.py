"""Prior means: what is expected of an outcome where no run is near."""

from abc import ABC, abstractmethod

import numpy as np

from nextrun.arrays import Floats
from nextrun.models.hyperparameters import Parameterized, Pullback


class Mean(Parameterized, ABC):
    @abstractmethod
    def __call__(self, x: Floats) -> Floats: ...

    def differentiated(self, x: Floats) -> tuple[Floats, Pullback]:
        return self(x), lambda _: {}


class ZeroMean(Mean):
    """On a standardized scale, the mean of the readings."""

    def __call__(self, x: Floats) -> Floats:
        return np.zeros(len(x))
