"""Points as a model sees them: a column for each number, and a few for each category."""

import numpy as np

from nextrun.arrays import Floats
from nextrun.space.axes import Axes

WIDEST_CODE = 64
DESCRIPTOR_COLUMNS = 16
OWN_SIZE, DESCRIBED_SIZE = 0.8, 0.6  # their squares add up to 1


class Features:
    """Columns are in groups that share a lengthscale: one for each parameter, then one for each table.

    Descriptors sit beside a category's own code, so the runs decide how much each of the two explains.
    """

    def __init__(self, axes: Axes, level_counts: dict[int, int], descriptors: dict[int, Floats]) -> None:
        self._axes = axes
        self._numeric = np.flatnonzero(~axes.categorical)
        own = [
            (j, _own_code(count) * (OWN_SIZE if j in descriptors else 1)) for j, count in level_counts.items()
        ]
        described = [
            (j, DESCRIBED_SIZE * _described(table, level_counts[j])) for j, table in descriptors.items()
        ]
        self._codes = own + described
        tables = len(axes.low) + np.arange(len(described))
        widths = [1] * len(self._numeric) + [code.shape[1] for _, code in self._codes]
        self.group = np.repeat([*self._numeric, *level_counts, *tables], widths)
        self.categorical = np.append(axes.categorical, np.ones(len(described)))  # for each group
        variances = [code.var(axis=0) for _, code in self._codes]
        self.variance = np.concatenate([np.full(len(self._numeric), 1 / 12), *variances])

    def __call__(self, points: Floats) -> Floats:
        centred = self._axes.to_unit(points) - 0.5
        if not self._codes:
            return centred
        codes = [code[points[:, j].astype(int)] for j, code in self._codes]
        return np.concatenate([centred[:, self._numeric], *codes], axis=1)

    def undescribed(self, points: Floats) -> Floats:
        """The features without descriptors, in which every level is as far from every other."""
        return self(points)[:, self.group < len(self._axes.low)]


def _own_code(count: int) -> Floats:
    """A row for each level, about 1 from the others."""
    if count <= WIDEST_CODE:
        return _unit_apart(np.eye(count))
    return _unit_apart(
        np.random.default_rng(0).choice([-1.0, 1.0], (count, WIDEST_CODE))
    )  # nearly orthogonal


def _described(descriptors: Floats, count: int) -> Floats:
    """Levels with like descriptors lie close. Those that the file has dropped count as average."""
    rows = _unit_apart(_components(descriptors)[:, :DESCRIPTOR_COLUMNS])
    return np.pad(rows, ((0, count - len(rows)), (0, 0)))


def _components(descriptors: Floats) -> Floats:
    centred = descriptors - descriptors.mean(axis=0)
    spread = centred.std(axis=0)
    varies = spread > 1e-9 * np.abs(descriptors).max(axis=0)
    left, sizes, _ = np.linalg.svd(centred / np.where(varies, spread, np.inf), full_matrices=False)
    # Many columns often say the same thing, such as size, so the leading components are toned down.
    return np.asarray(left * sizes**0.3 * (sizes > 1e-6 * sizes[0]))


def _unit_apart(rows: Floats) -> Floats:
    """Centred, with a mean squared distance of 1 between two different rows."""
    centred: Floats = rows - rows.mean(axis=0)
    apart = 2 * float((centred**2).sum()) / max(len(rows) - 1, 1)
    return centred / np.sqrt(apart) if apart > 0 else centred
