"""The few matrix routines that the methods share."""

from typing import Any

import numpy as np

from kfda_face.base.arrays import Floats, Indices
from kfda_face.base.errors import SettingError

SMALL = 700
"""Up to this order, importing scipy.linalg takes longer than its in-place routines save."""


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


def solve_positive(matrix: Floats, right: Floats, *, factor: bool) -> tuple[Floats, Floats | None]:
    """Return matrix^-1 right and, if asked for, an F with F F' = matrix^-1.

    matrix: (n, n), positive definite. right: (n, k). Large arguments are overwritten.
    """
    try:
        if len(matrix) <= SMALL:
            root = _invert_lower(np.linalg.cholesky(matrix)).T
            return root @ (root.T @ right), root if factor else None
        from scipy.linalg import cho_factor, cho_solve, get_lapack_funcs

        lower = cho_factor(matrix.T, lower=True, overwrite_a=True, check_finite=False)[0]
    except np.linalg.LinAlgError:
        raise SettingError(
            "The kernel matrix is not positive definite at this precision.",
            "Raise the ridge, or lower the degree.",
        ) from None
    solution = cho_solve((lower, True), right, overwrite_b=True, check_finite=False)
    if not factor:
        return solution, None
    invert: Any = get_lapack_funcs("trtri", (lower,))
    root = invert(lower, lower=True, overwrite_c=True)[0].T
    for index, row in enumerate(root):
        row[:index] = 0  # LAPACK leaves the other triangle as it was.
    return solution, root


def _invert_lower(lower: Floats) -> Floats:
    """Invert [A 0; B C] in place as [A^-1 0; -C^-1 B A^-1, C^-1].

    numpy's general inverse takes four times as long, which would double a small fit.
    """
    half = len(lower) // 2
    if half < 16:
        lower[:] = np.linalg.inv(lower)
    else:
        first, second = _invert_lower(lower[:half, :half]), _invert_lower(lower[half:, half:])
        lower[half:, :half] = -second @ lower[half:, :half] @ first
    return lower
