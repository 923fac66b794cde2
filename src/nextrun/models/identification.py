"""Whether the runs identify an outlier, a shift or a drift, or leave it open.

Evidence under a smooth prior cannot tell a narrow peak from an error: it only says that the prior is
surprised. So each claim is estimated again under a rough prior, in which a peak or a cliff as high as the
claimed error may stand anywhere. Only a repeat, a run close by, or a great many places pin it down then.
"""

from typing import NamedTuple

import numpy as np

from nextrun import tuning
from nextrun.arrays import Floats
from nextrun.models.linalg import add_to_diagonal, inverse_cholesky, squared_distances
from nextrun.models.settings_kernel import Layout


class Share(NamedTuple):
    """How much of a claimed error is seen under the rough prior, and the standard error of that."""

    seen: float
    error: float

    @property
    def refuted(self) -> bool:
        return self.seen < 0.5

    @property
    def identified(self) -> bool:
        return not self.refuted and min(self.seen, 1) >= tuning.IDENTIFIED_SIGMAS * self.error


def share_of(claimed: Floats, residuals: Floats, covariance: Floats, x: Floats, layout: Layout) -> Share:
    """By generalized least squares. `covariance` is that of the residuals at x, if the claim is left out."""
    rough = _exponential(x)
    if layout.per_batch:  # batches that differ in these may differ by anything
        rough += _exponential(x[:, list(layout.per_batch)])
    root = inverse_cholesky(add_to_diagonal(covariance + np.ptp(claimed) ** 2 * rough, 1e-12))
    claimed, residuals = root @ claimed, root @ residuals
    information = float(claimed @ claimed) + 1e-300
    return Share(float(claimed @ residuals) / information, information**-0.5)


def _exponential(x: Floats) -> Floats:
    """The roughest of the Matérn kernels, with no parameter taken to be without effect."""
    return np.asarray(np.exp(-np.sqrt(squared_distances(x, x)) / tuning.ROUGH_LENGTHSCALE))
