"""Distances, factorizations that never fail, and the BLAS threads that they run on."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import numpy as np
from scipy.linalg import blas, lapack
from threadpoolctl import ThreadpoolController

from nextrun.arrays import Floats


def squares(z: Floats) -> Floats:
    total: Floats = np.vecdot(z, z)
    return total


def squared_distances(a: Floats, b: Floats) -> Floats:
    total = (-2 * a) @ b.T
    total += squares(a)[:, None]
    total += squares(b)
    return np.abs(total, out=total)  # rounding can leave a tiny negative


def cholesky(covariance: Floats) -> Floats:
    """The lower factor, with as much added to the diagonal as rounding makes necessary."""
    factor, failed = lapack.dpotrf(covariance.T, lower=True)
    for power in range(-10, 2):
        if not failed:
            break
        jitter = 10.0**power * max(float(covariance.diagonal().mean()), 1e-12)
        factor, failed = lapack.dpotrf(covariance + jitter * np.eye(len(covariance)), lower=True)
    return np.asarray(factor)


def inverse_cholesky(covariance: Floats) -> Floats:
    """The lower triangular W with WᵀW equal to the inverse of the covariance."""
    return np.asarray(lapack.dtrtri(cholesky(covariance), lower=True, overwrite_c=True)[0])


def times_lower(rows: Floats, lower: Floats) -> Floats:
    """rows @ lower.T, in half the work. It may overwrite the rows."""
    if not rows.size:
        return rows
    return np.asarray(blas.dtrmm(1.0, lower, rows.T, lower=True, overwrite_b=True).T)


def lower_root(root: Floats) -> Floats:
    """The lower triangular W with WᵀW equal to rootᵀroot."""
    return np.asfortranarray(np.flip(np.linalg.qr(root[:, ::-1], mode="r")))


def add_to_diagonal(matrix: Floats, values: Floats | float) -> Floats:
    np.einsum("ii->i", matrix)[:] += values
    return matrix


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()


class _OneThread:
    """The limit is process-wide, so the first caller in sets it and the last one out restores it."""

    def __init__(self) -> None:
        self._lock, self._users, self._limit = threading.Lock(), 0, ExitStack()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if self._users == 0:
                self._limit.enter_context(_controller().limit(limits=1, user_api="blas"))
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if self._users == 0:
                    self._limit.close()


# On matrices of a lab's size more threads only wait for each other, and results would depend on their number.
one_blas_thread = _OneThread()
