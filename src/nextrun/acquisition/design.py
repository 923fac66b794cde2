"""The starting design: a score that spreads runs over the region, before there is a model."""

from collections.abc import Callable

import numpy as np

from nextrun.acquisition.outlook import Score
from nextrun.arrays import Floats
from nextrun.models.kernel import distances, squares

REPULSION = 1.0


def spread(features: Callable[[Floats], Floats], region: Floats, placed: Floats) -> Score:
    """Close to a sample of the region and far from the runs placed so far.

    This lowers the energy distance between the runs and the region, so the first run is central
    and the rest keep off the edges. It needs no box, so it suits mixtures and tables too.
    """
    x = features(np.concatenate([region, placed]))
    pulls = np.repeat([-1 / len(region), REPULSION / (len(placed) + 1)], [len(region), len(placed)])
    sizes = squares(x)

    def score(points: Floats) -> Floats:
        there = features(points)
        return distances(there @ x.T, squares(there), sizes) @ pulls

    return score
