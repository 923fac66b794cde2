"""A raw table of descriptors, boiled down to a few columns."""

from functools import lru_cache

import numpy as np

from nextrun.arrays import Floats

COMPONENTS = 16
ALIKE = 0.95  # the correlation above which two columns say the same thing
MOST_COMPARED = 2_000  # a larger table is judged by a sample of its rows and columns
BLOCK = 256


def principal_components(table: Floats) -> Floats:
    """A row for each level. They are asked for again with every new result, so they are cached."""
    return _components(table.astype(float, copy=False).tobytes(), len(table))


@lru_cache(maxsize=16)
def _components(data: bytes, levels: int) -> Floats:
    z = _standardized(np.frombuffer(data).reshape(levels, -1))
    # Computed tables say some things, such as size, in hundreds of columns, which would drown out the rest.
    left, sizes, _ = np.linalg.svd(z / _copies(z), full_matrices=False)
    return np.asarray((left * sizes)[:, sizes > 1e-6 * sizes[0]][:, :COMPONENTS])


def _copies(table: Floats) -> Floats:
    """For each column, how many are alike, itself included."""
    rng = np.random.default_rng(0)
    z = _standardized(table[rng.permutation(len(table))[:MOST_COMPARED]]).astype(np.float32)
    some = rng.permutation(z.shape[1])[:MOST_COMPARED]
    others, blocks = z[:, some] / len(z), np.array_split(z.T, 1 + z.shape[1] // BLOCK)
    counts = np.concatenate([np.count_nonzero(np.abs(block @ others) > ALIKE, axis=1) for block in blocks])
    counts[some] -= 1
    return np.asarray(1 + counts.clip(0) * z.shape[1] / len(some))


def _standardized(table: Floats) -> Floats:
    """A column that never changes becomes zeros."""
    centred = table - table.mean(axis=0)
    spread = centred.std(axis=0)
    return np.asarray(centred / np.where(spread > 1e-9 * np.abs(table).max(axis=0), spread, np.inf))
