"""Points as a model sees them: a column for each number, and a few for each category."""

import numpy as np

from nextrun.arrays import Floats
from nextrun.space.axes import Axes

WIDEST_CODE = 64
DESCRIPTOR_COLUMNS = 16
DESCRIPTOR_SHARE = 0.5


class Features:
    def __init__(self, axes: Axes, level_counts: dict[int, int], descriptors: dict[int, Floats]) -> None:
        self._axes = axes
        self._numeric = np.flatnonzero(~axes.categorical)
        self._codes = {j: _code(count, descriptors.get(j)) for j, count in level_counts.items()}
        widths = [1] * len(self._numeric) + [code.shape[1] for code in self._codes.values()]
        self.parameter = np.repeat([*self._numeric, *self._codes], widths)  # that each column belongs to
        variances = [code.var(axis=0) for code in self._codes.values()]
        self.variance = np.concatenate([np.full(len(self._numeric), 1 / 12), *variances])

    def __call__(self, points: Floats) -> Floats:
        centred = self._axes.to_unit(points) - 0.5
        if not self._codes:
            return centred
        codes = [code[points[:, j].astype(int)] for j, code in self._codes.items()]
        return np.concatenate([centred[:, self._numeric], *codes], axis=1)


def _code(count: int, descriptors: Floats | None) -> Floats:
    """A row for each level, about 1 from the others. Levels with like descriptors lie closer."""
    if count <= WIDEST_CODE:
        own: Floats = np.eye(count)
    else:
        own = np.random.default_rng(0).choice([-1.0, 1.0], (count, WIDEST_CODE))  # nearly orthogonal
    own = _unit_apart(own)
    if descriptors is None:
        return own
    described = np.zeros((count, min(*descriptors.shape, DESCRIPTOR_COLUMNS)))  # dropped levels are average
    described[: len(descriptors)] = _unit_apart(_components(descriptors)[:, :DESCRIPTOR_COLUMNS])
    return np.hstack([np.sqrt(DESCRIPTOR_SHARE) * described, np.sqrt(1 - DESCRIPTOR_SHARE) * own])


def _components(descriptors: Floats) -> Floats:
    centred = descriptors - descriptors.mean(axis=0)
    spread = centred.std(axis=0)
    varies = spread > 1e-9 * np.abs(descriptors).max(axis=0)
    left, sizes, _ = np.linalg.svd(centred / np.where(varies, spread, np.inf), full_matrices=False)
    return np.asarray(left * sizes)


def _unit_apart(rows: Floats) -> Floats:
    """Centred, with a mean squared distance of 1 between two different rows."""
    centred: Floats = rows - rows.mean(axis=0)
    apart = 2 * float((centred**2).sum()) / max(len(rows) - 1, 1)
    return centred / np.sqrt(apart) if apart > 0 else centred
