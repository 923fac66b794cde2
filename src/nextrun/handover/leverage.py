"""Hidden extrapolation: values that the runs had one by one, but nothing like together."""

import numpy as np

from nextrun.arrays import Bools, Floats
from nextrun.handover import tuning

RIDGE = 0.02  # of each variance: settings that always moved together may still part a little
LEAST_VARIANCE = 1e-4


class Leverage:
    """How far settings lie from some runs. Both are rows in the unit cube, with a mask of what applies.

    There are two measures. The Mahalanobis distance, as in regression, finds settings that always moved
    together. The product of each two settings, less the part that the two explain one by one, finds those
    that never did: where one factor was changed at a time, no run shows their interaction.
    """

    def __init__(self, unit: Floats, applies: Bools) -> None:
        # Each stretch of the region counts once, however many runs gathered there.
        distinct = np.unique(np.rint(10 * unit), axis=0, return_index=True)[1]
        self._centre = (unit * applies)[distinct].sum(axis=0) / np.maximum(applies[distinct].sum(axis=0), 1)
        offsets = np.where(applies, unit - self._centre, 0)

        covariance = offsets[distinct].T @ offsets[distinct] / len(distinct)
        variances = covariance.diagonal() + LEAST_VARIANCE
        covariance += np.diag(RIDGE * covariance.diagonal() + LEAST_VARIANCE)
        whitening = np.linalg.cholesky(np.linalg.inv(covariance))
        highest = max(((offsets @ whitening) ** 2).sum(axis=1).max(), 1.5 * len(variances))
        self._whitening = whitening / np.sqrt(tuning.LEVERAGE * highest)

        self._pairs = np.triu_indices(len(variances), 1)
        first, second = (offsets[distinct].T[columns] for columns in self._pairs)
        terms = np.stack([np.ones(first.shape), first, second], axis=2)  # pairs × runs × 3
        self._planes = (np.linalg.pinv(terms, 1e-6) @ (first * second)[..., None])[..., 0].T
        least = np.sqrt(RIDGE * variances[self._pairs[0]] * variances[self._pairs[1]])
        self._reach = tuning.INTERACTION * np.maximum(self._interactions(offsets).max(axis=0), least)

    def distance(self, unit: Floats, applies: Bools) -> Floats:
        """For each setting, the larger measure. It is 1 at the edge of the region that the runs cover."""
        offsets = np.where(applies, unit - self._centre, 0)
        together = np.sqrt((self._interactions(offsets) / self._reach).max(axis=1, initial=0))
        return np.asarray(np.maximum(np.linalg.norm(offsets @ self._whitening, axis=1), together))

    def _interactions(self, offsets: Floats) -> Floats:
        """The size of each product's residual from its plane, as settings × pairs."""
        first, second = (offsets[:, columns] for columns in self._pairs)
        level, along_first, along_second = self._planes
        return np.asarray(np.abs(first * second - level - along_first * first - along_second * second))
