"""Points as a model sees them: a column for each number, and a few for each category."""

import numpy as np

from nextrun.arrays import Bools, Floats
from nextrun.space.axes import Axes
from nextrun.space.conditional_parameters import Conditions
from nextrun.space.descriptors import principal_components

WIDEST_CODE = 64
HALF_SIZE = 0.5**0.5  # own code and descriptors together are as large as a plain code
SWITCH = 0.5  # between applying and not, as a share of a range


class Features:
    """Columns are in groups that share a lengthscale: one for each parameter, then one for each table.

    Descriptors sit beside a category's own code, so the runs decide how much each of the two explains.
    Where a conditional parameter does not apply its columns are zero, and one more column says so.
    """

    def __init__(
        self, axes: Axes, level_counts: dict[int, int], descriptors: dict[int, Floats], conditions: Conditions
    ) -> None:
        self._axes, self._conditions = axes, conditions
        self._numeric = np.flatnonzero(~axes.categorical)
        own = [
            (j, _own_code(count) * (HALF_SIZE if j in descriptors else 1))
            for j, count in level_counts.items()
        ]
        described = [(j, HALF_SIZE * _described(table, level_counts[j])) for j, table in descriptors.items()]
        self._codes = own + described
        tables = len(axes.low) + np.arange(len(described))
        widths = [1] * len(self._numeric) + [code.shape[1] for _, code in self._codes]
        self._owners = np.repeat([*self._numeric, *level_counts, *descriptors], widths)
        groups = np.repeat([*self._numeric, *level_counts, *tables], widths)
        self.group = np.append(groups, np.array(conditions.columns, dtype=int))
        self.levels = np.array([level_counts.get(j, 0.0) for j in [*range(len(axes.low)), *descriptors]])
        variances = [code.var(axis=0) for _, code in self._codes]
        variances.append(np.full(len(conditions.columns), SWITCH**2 / 4))
        self.variance = np.concatenate([np.full(len(self._numeric), 1 / 12), *variances])

    def __call__(self, points: Floats) -> Floats:
        if not self._conditions:
            return self._plain(points)
        applies = self._conditions.applies(points)
        switches = SWITCH * (applies[:, self._conditions.columns] - 0.5)
        return np.concatenate([self._plain(points) * applies[:, self._owners], switches], axis=1)

    def _plain(self, points: Floats) -> Floats:
        centred = self._axes.to_unit(points) - 0.5
        if not self._codes:
            return centred
        codes = [code[points[:, j].astype(int)] for j, code in self._codes]
        return np.concatenate([centred[:, self._numeric], *codes], axis=1)

    def inverse(self, x: Floats, wanted: Bools) -> Floats:
        """The points that have these features. A category that is not `wanted` may be left at any level."""
        axes = self._axes
        unit = np.zeros((len(x), len(axes.low)))
        unit[:, self._numeric] = x[:, : len(self._numeric)] + 0.5
        points = axes.from_unit(unit)
        snapped = axes.snap(points)
        points = np.where(np.abs(snapped - points) <= 1e-12 * (axes.high - axes.low), snapped, points)
        for j, code in self._codes[: np.count_nonzero(axes.categorical)]:
            if wanted[j] or self._conditions:
                own = x[:, np.flatnonzero(self.group == j)[: code.shape[1]]]
                points[:, j] = (2 * own @ code.T - np.vecdot(code, code)).argmax(axis=1)
        return self._conditions.canonical(points)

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
    rows = _unit_apart(principal_components(descriptors))
    return np.pad(rows, ((0, count - len(rows)), (0, 0)))


def _unit_apart(rows: Floats) -> Floats:
    """Centred, with a mean squared distance of 1 between two different rows."""
    centred: Floats = rows - rows.mean(axis=0)
    apart = 2 * float((centred**2).sum()) / max(len(rows) - 1, 1)
    return centred / np.sqrt(apart) if apart > 0 else centred
