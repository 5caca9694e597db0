"""Fisher's discriminant with a ridge: after kernel PCA, or both steps in one solve.

The axes w solve Sb w = lambda (Sw + r I) w and are scaled to w'(Sw + r I) w = r. Distances are
then those of the feature space, shrunk along the directions in which one person varies.
"""

import numpy as np

from kfda_face.base.arrays import Floats, Indices
from kfda_face.core.kernels import KernelTable
from kfda_face.core.kpca import Components, centre
from kfda_face.core.linalg import class_sums, leading_eigenpairs, solve_positive
from kfda_face.core.subspace import Outside, Subspace


def lda(components: Components, ridge: float, outside: bool) -> Subspace:
    """Run LDA on principal components, with r = ridge trace(Kc) / n."""
    r = max(ridge * components.total / components.counts.sum(), components.noise)
    axes, shares = fisher_axes(components.between, components.scatter, r)
    if not outside:
        return components.along(axes)
    factor = components.weights * np.sqrt(components.scatter / (components.scatter + r))
    return components.along(axes, Outside(factor, shares))


def fisher_axes(between: Floats, scatter: Floats, r: float) -> tuple[Floats, Floats]:
    """Return the axes (m, dims) and 1 - mu, for Sb = B'B and Sw + Sb = diag(scatter).

    between: B, (classes, m). With A = (diag(scatter) + r I)^-1 B', the small eigenproblem
    B A = V diag(mu) V' gives the axes A V sqrt(r / (mu (1 - mu))).
    """
    solved = between.T / (scatter + r)[:, None]
    mix, mu = _mix(between @ solved, r)
    return solved @ mix, 1 - mu


def kpca_lda(
    table: KernelTable, rows: Indices, labels: Indices, ridge: float, outside: bool
) -> Subspace:
    """Equal `lda` on all of `exact_components`, with one Cholesky and no n x n eigenproblem.

    With E (n, classes) the one-hot labels, centred and divided by sqrt(class size),
    A = (Kc + r I)^-1 E and E'(E - r A) = V diag(mu) V', the weights are
    A V sqrt(r / (mu (1 - mu))).
    """
    gram = table.values(rows, rows)
    origin = centre(gram, rows)
    counts, noise = np.bincount(labels), table.noise(rows)
    total = float(np.trace(gram, dtype=np.float64))
    if total <= noise:  # Every vector is the same.
        return Subspace(origin, np.zeros((len(rows), 0)), np.zeros((len(counts), 0)))
    r = max(ridge * total / len(rows), noise)
    # Kc's null vector, all ones, is where centring leaves its rounding errors. Lifting it keeps
    # the matrix positive definite, and changes nothing that is centred.
    gram += total / len(rows) ** 2
    gram.flat[:: len(rows) + 1] += r

    roots = np.sqrt(counts).astype(gram.dtype)
    targets = np.tile(-roots[:, None] / len(rows), len(rows)).T
    targets[np.arange(len(rows)), labels] += 1 / roots[labels]
    solved, factor = solve_positive(gram, targets, factor=outside)
    del gram, targets  # The eigenproblem needs their memory.
    solved = np.ascontiguousarray(solved)
    solved -= solved.mean(axis=0)

    fitted = np.eye(len(counts), dtype=solved.dtype) - np.outer(roots, roots / len(rows))
    fitted -= r * class_sums(solved, labels, len(counts)) / roots[:, None]
    mix, mu = _mix(fitted, r)
    weights, means = solved @ mix, mix * mu / roots[:, None]
    if factor is None:
        return Subspace(origin, weights, means)
    factor -= factor.mean(axis=0)
    return Subspace(origin, weights, means, Outside(factor, 1 - mu))


def _mix(fitted: Floats, r: float) -> tuple[Floats, Floats]:
    """Return V sqrt(r / (mu (1 - mu))) and mu, for fitted = V diag(mu) V'."""
    precision = float(np.finfo(fitted.dtype).eps)
    mu, vectors = leading_eigenpairs(fitted, precision**0.5)
    mu = np.minimum(mu[: len(fitted) - 1], 1 - precision)
    return vectors[:, : len(mu)] * np.sqrt(r / (mu * (1 - mu))), mu
