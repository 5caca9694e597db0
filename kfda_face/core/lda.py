"""Fisher's discriminant with a ridge: after kernel PCA, or both steps in one solve.

The axes w solve Sb w = lambda (Sw + r I) w and are scaled to w'(Sw + r I) w = r. Distances are
then those of the feature space, shrunk along the directions in which one person varies.
"""

from dataclasses import replace

import numpy as np

from kfda_face.base.arrays import Floats, Indices, squared_lengths
from kfda_face.core.kernels import KernelTable
from kfda_face.core.kpca import Components, centre, class_sizes, rounding_noise, unweigh
from kfda_face.core.linalg import Cholesky, class_sums, leading_eigenpairs
from kfda_face.core.subspace import Outside, Subspace


def lda(components: Components, ridge: float, outside: bool) -> Subspace:
    """Run LDA on principal components, with r = ridge trace(Kc) / n."""
    r = components.ridge(ridge)
    axes, shares = fisher_axes(components.between, components.scatter, r)
    if not outside:
        return components.along(axes)
    factor = components.weights * np.sqrt(components.scatter / (components.scatter + r))
    return components.along(axes, Outside(factor, shares))


def fisher_axes(
    between: Floats, scatter: Floats, r: float, without: Floats | None = None
) -> tuple[Floats, Floats]:
    """Return the axes (m, dims) and 1 - mu, for Sb = B'B and Sw + Sb = diag(scatter).

    between: B, (classes, m). With A = (diag(scatter) + r I)^-1 B', the small eigenproblem
    B A = V diag(mu) V' gives the axes A V sqrt(r / (mu (1 - mu))).
    without: (m, k), directions to which the axes must be orthogonal.
    """
    solved = between.T / (scatter + r)[:, None]
    if without is not None:
        barred = without / (scatter + r)[:, None]
        solved -= barred @ np.linalg.solve(without.T @ barred, without.T @ solved)
    mix, mu = _mix(between @ solved, r)
    return solved @ mix, 1 - mu


def kpca_lda(
    table: KernelTable,
    rows: Indices,
    labels: Indices,
    ridge: float,
    outside: bool,
    sample_weight: Floats | None = None,
) -> Subspace:
    """Equal `lda` on all of `exact_components`, with one Cholesky and no n x n eigenproblem.

    With E (n, classes) the one-hot labels, centred and divided by sqrt(class size),
    A = (Kc + r I)^-1 E and E'(E - r A) = V diag(mu) V', the weights are
    A V sqrt(r / (mu (1 - mu))).
    """
    subspace, mu, factor, _ = _regress(
        table, rows, labels, ridge, sample_weight, len(rows) * outside
    )
    if factor is None:
        return subspace
    return replace(subspace, outside=Outside(unweigh(factor, sample_weight), 1 - mu))


def kpca_lda_with_trials(
    table: KernelTable,
    rows: Indices,
    labels: Indices,
    ridge: float,
    sample_weight: Floats | None,
    trials: int,
) -> tuple[Subspace, Floats]:
    """Return `kpca_lda`, and the z (trials, dims) of the last rows, each as if it were left out.

    z is a ridge regression onto each class's mean over mu. Without row i, that regression gives
    z_i = (i's target) - W_i / G_ii, where G = (Kc + r I)^-1 without its constant vector.
    """
    subspace, mu, factor, lifted = _regress(table, rows, labels, ridge, sample_weight, trials)
    if factor is None:
        return subspace, np.zeros((trials, len(mu)))
    last = slice(len(rows) - trials, None)
    own = squared_lengths(factor) - subspace.origin.weights[last] / lifted
    own *= 1 if sample_weight is None else sample_weight[last]
    return subspace, subspace.means[labels[last]] / mu - subspace.weights[last] / own[:, None]


def _regress(
    table: KernelTable,
    rows: Indices,
    labels: Indices,
    ridge: float,
    sample_weight: Floats | None,
    corner: int,
) -> tuple[Subspace, Floats, Floats | None, float]:
    """Return the axes, mu, a root of the inverse's last `corner`, and the lifted eigenvalue."""
    gram = table.values(rows, rows)
    origin = centre(gram, rows, sample_weight)
    counts, noise = class_sizes(labels, sample_weight), rounding_noise(table, rows, sample_weight)
    total, count = float(np.trace(gram, dtype=np.float64)), float(counts.sum())
    if total <= noise:  # Every vector is the same.
        nothing = Subspace(origin, np.zeros((len(rows), 0)), np.zeros((len(counts), 0)))
        return nothing, np.zeros(0), None, 0.0
    r, lift = max(ridge * total / count, noise), total / len(rows)
    roots = np.sqrt(counts).astype(gram.dtype)
    targets = np.tile(-roots / count, (len(rows), 1))
    targets[np.arange(len(rows)), labels] += 1 / roots[labels]
    # Kc's null vector is where centring leaves its rounding errors. Lifting it keeps the matrix
    # positive definite, and changes nothing that is centred.
    if sample_weight is None:
        gram += lift / count
    else:
        null = np.sqrt(sample_weight).astype(gram.dtype)
        gram += np.outer(null, null * (lift / count))
        targets *= null[:, None]
    gram.flat[:: len(rows) + 1] += r
    cholesky = Cholesky(gram)
    solved = unweigh(cholesky.solve(targets), sample_weight)
    factor = cholesky.inverse_root(len(rows) - corner) if corner else None
    del gram, cholesky  # The eigenproblem needs their memory.

    fitted = np.eye(len(counts), dtype=solved.dtype) - np.outer(roots, roots / count)
    fitted -= r * class_sums(solved, labels, len(counts)) / roots[:, None]
    mix, mu = _mix(fitted, r)
    return Subspace(origin, solved @ mix, mix * mu / roots[:, None]), mu, factor, lift + r


def _mix(fitted: Floats, r: float) -> tuple[Floats, Floats]:
    """Return V sqrt(r / (mu (1 - mu))) and mu, for fitted = V diag(mu) V'."""
    precision = float(np.finfo(fitted.dtype).eps)
    mu, vectors = leading_eigenpairs(fitted, precision**0.5)
    mu = np.minimum(mu[: len(fitted) - 1], 1 - precision)
    return vectors[:, : len(mu)] * np.sqrt(r / (mu * (1 - mu))), mu
