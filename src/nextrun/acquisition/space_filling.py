"""Scores that spread runs out, for when the models have nothing to say."""

import numpy as np
from scipy.spatial.distance import cdist

from nextrun.arrays import Floats
from nextrun.models import squared_distances


def spread(x: Floats, region: Floats, placed: Floats) -> Floats:
    """High close to a sample of the region, and far from the runs placed so far.

    This lowers the energy distance between the runs and the region, so the first run is central
    and the rest keep off the edges. It needs no box, so it suits mixtures and tables too. The
    city-block term spreads each parameter's own values, and balances the levels of a category.
    """
    others = np.concatenate([region, placed])
    pulls = np.repeat([-1 / len(region), 1 / (len(placed) + 1)], [len(region), len(placed)])
    apart = np.sqrt(squared_distances(x, others)) + cdist(x, others, "cityblock") / np.sqrt(x.shape[1])
    return np.asarray(apart @ pulls)


def log_novelty(x: Floats, tried: Floats) -> Floats:
    """The log of the distance to the nearest of some runs, as a share of the space's diagonal."""
    if not len(tried):
        return np.zeros(len(x))
    return np.asarray(0.5 * np.log(squared_distances(x, tried).min(axis=1) / x.shape[1] + 1e-24))
