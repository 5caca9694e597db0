"""The few matrix routines that the methods share."""

import numpy as np

from kfda_face.base.arrays import Floats, Indices, blocks
from kfda_face.base.errors import SettingError

SMALL = 700
"""Up to this order, importing scipy.linalg takes longer than its in-place eigensolver saves."""


def class_sums(rows: Floats, labels: Indices, classes: int) -> Floats:
    """Add up the rows of each class: (n, d), (n,) -> (classes, d)."""
    sums = np.zeros((classes, rows.shape[1]), rows.dtype)
    if classes <= 128:  # Few enough for BLAS to beat a loop.
        return np.matmul(np.eye(classes, dtype=rows.dtype)[labels].T, rows, out=sums)
    for label, row in zip(labels, rows, strict=True):
        sums[label] += row
    return sums


def leading_eigenpairs(matrix: Floats, above: float) -> tuple[Floats, Floats]:
    """Return a symmetric matrix's eigenvalues over `above`, largest first, and their vectors.

    Each vector's largest entry is positive, so axes do not flip from run to run.
    A large matrix is overwritten.
    """
    if len(matrix) <= SMALL:
        values, vectors = np.linalg.eigh(matrix)
    else:
        from scipy.linalg import eigh

        values, vectors = eigh(matrix.T, overwrite_a=True, check_finite=False, driver="evd")
    kept = np.flatnonzero(values > above)[::-1]
    values, vectors = values[kept], vectors[:, kept]
    vectors *= np.where(vectors.max(axis=0, initial=0) < -vectors.min(axis=0, initial=0), -1, 1)
    return values, vectors


class Cholesky:
    """A positive definite matrix as L L', factorised in place, a block of columns at a time.

    scipy's routine holds the GIL, takes longer to import than a small fit, and brings a second
    pool of BLAS threads that fights numpy's. Nearly all the work here is matrix products.
    """

    def __init__(self, matrix: Floats) -> None:
        self._lower = matrix  # L, with each diagonal block inverted.
        self._blocks = blocks(len(matrix), min(max(len(matrix) // 16, 64), 512))
        for own in self._blocks:
            done, below = slice(own.start), slice(own.stop, None)
            matrix[own.start :, own] -= matrix[own.start :, done] @ matrix[own, done].T
            try:
                matrix[own, own] = _invert_lower(np.linalg.cholesky(matrix[own, own]))
            except np.linalg.LinAlgError:
                raise SettingError(
                    "The kernel matrix is not positive definite at this precision.",
                    "Raise the ridge, or lower the degree.",
                ) from None
            matrix[below, own] = matrix[below, own] @ matrix[own, own].T

    def solve(self, right: Floats) -> Floats:
        """Return matrix^-1 right, in the place of `right`: (n, k)."""
        lower = self._lower
        for own in self._blocks:
            done = slice(own.start)
            right[own] = lower[own, own] @ (right[own] - lower[own, done] @ right[done])
        for own in reversed(self._blocks):
            done = slice(own.stop, None)
            right[own] = lower[own, own].T @ (right[own] - lower[done, own].T @ right[done])
        return right

    def inverse_root(self, first: int = 0) -> Floats:
        """Return an F with F F' = matrix^-1[first:, first:], after which `solve` cannot be used.

        That corner of the inverse depends on the same corner of L alone.
        """
        lower, parts = self._lower, [part for part in self._blocks if part.stop > first]
        for index, own in enumerate(parts):
            lower[own, own.stop :] = 0
            for other in parts[:index]:
                span = slice(other.start, own.start)
                lower[own, other] = -lower[own, own] @ (lower[own, span] @ lower[span, other])
        return lower[first:, first:].T


def _invert_lower(lower: Floats) -> Floats:
    """Invert [A 0; B C] in place as [A^-1 0; -C^-1 B A^-1, C^-1].

    numpy's general inverse takes four times as long, which would double a small fit.
    """
    half = len(lower) // 2
    if half <= 16:
        lower[:] = np.linalg.inv(lower)
    else:
        first, second = _invert_lower(lower[:half, :half]), _invert_lower(lower[half:, half:])
        lower[half:, :half] = -second @ lower[half:, :half] @ first
    return lower
