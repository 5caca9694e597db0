"""Kernel PCA, exact (Schölkopf, Smola and Müller 1998) or within the span of some landmarks.

Wherever `sample_weight` (n,) is taken, row i counts as that many rows, whole or not.
"""

from dataclasses import dataclass, replace

import numpy as np

from kfda_face.base.arrays import Floats, Indices, blocks
from kfda_face.core.kernels import BLOCK, KernelTable
from kfda_face.core.linalg import class_sums, leading_eigenpairs
from kfda_face.core.subspace import Origin, Outside, Subspace


@dataclass(frozen=True, eq=False)
class Components:
    """Principal axes y(x) = (k(x, basis) - k(mean, basis)) W, with all that LDA needs of y."""

    origin: Origin
    weights: Floats  # (b, m)
    scatter: Floats  # (m,) the training set's sum of y^2, largest first
    means: Floats  # (classes, m)
    counts: Floats  # (classes,)
    total: float  # The scatter in all directions, kept or not.
    noise: float  # Scatter below this is rounding error.

    def leading(self, count: int | None) -> Components:
        """Keep the first `count` axes, or all if there are no more."""
        kept = slice(count)
        weights, means = self.weights[:, kept], self.means[:, kept]
        return replace(self, weights=weights, scatter=self.scatter[kept], means=means)

    @property
    def between(self) -> Floats:
        """B, (classes, m), with Sb = B'B and so Sw = diag(scatter) - B'B."""
        return np.asarray(np.sqrt(self.counts)[:, None] * self.means)

    def ridge(self, relative: float) -> float:
        """Return r = relative trace(Kc) / n, and never less than rounding error."""
        return max(relative * self.total / float(self.counts.sum()), self.noise)

    def along(self, axes: Floats, outside: Outside | None = None, split: int = 0) -> Subspace:
        """Return the subspace z = y axes. axes: (m, dims)."""
        return Subspace(self.origin, self.weights @ axes, self.means @ axes, outside, split)


def class_sizes(labels: Indices, sample_weight: Floats | None) -> Floats:
    """Return how many rows each class counts as: (classes,)."""
    return np.bincount(labels, sample_weight).astype(np.float64)


def centre(gram: Floats, rows: Indices, sample_weight: Floats | None = None) -> Origin:
    """Turn K into Kc = H K H in place, with H = I - 1/n, and return the mean that it took out.

    With `sample_weight` w, it becomes S Kc S for S = diag(sqrt(w)), which has the eigenvalues that
    repeating the rows would give.
    """
    if sample_weight is None:
        shares, means = np.full(len(rows), 1 / len(rows)), gram.mean(axis=1, dtype=np.float64)
    else:
        shares = sample_weight / sample_weight.sum()
        means = np.einsum("ij,j->i", gram, shares)
    gram -= means.astype(gram.dtype)
    gram -= (means - means @ shares).astype(gram.dtype)[:, None]
    if sample_weight is not None:
        roots = np.sqrt(sample_weight).astype(gram.dtype)
        gram *= roots
        gram *= roots[:, None]
    return Origin(rows, means.astype(gram.dtype), shares)


def unweigh(columns: Floats, sample_weight: Floats | None) -> Floats:
    """Turn vectors in the space of `centre`'s matrix into weights that add up to 0, in place."""
    if sample_weight is None:
        columns -= columns.mean(axis=0)
    else:
        columns *= np.sqrt(sample_weight)[:, None]
        columns -= np.outer(sample_weight / sample_weight.sum(), columns.sum(axis=0))
    return columns


def rounding_noise(table: KernelTable, rows: Indices, sample_weight: Floats | None) -> float:
    """Return the size below which an eigenvalue of `centre`'s matrix is rounding error."""
    return table.noise(rows) * (1 if sample_weight is None else float(sample_weight.mean()))


def exact_components(
    table: KernelTable,
    rows: Indices,
    labels: Indices,
    sample_weight: Floats | None = None,
    *,
    rough: bool = False,
) -> Components:
    """Solve Kc u = lambda u; then y_j(x) = u_j.kc(x) / sqrt(lambda_j).

    rough: solve in float32, in a third of the time. That loses the components below a millionth
    of the first, and so suits only a search with a ridge that hides them.
    """
    gram = table.values(rows, rows).astype(np.float64, copy=False)
    origin = centre(gram, rows, sample_weight)
    noise, counts = rounding_noise(table, rows, sample_weight), class_sizes(labels, sample_weight)
    if rough:
        noise = max(noise, float(np.finfo(np.float32).eps * np.linalg.norm(gram)))
        gram, counts = gram.astype(np.float32), counts.astype(np.float32)
    scatter, vectors = leading_eigenpairs(gram, noise)
    vectors = unweigh(vectors, sample_weight)
    means = class_sums(vectors, labels, len(counts)) * np.sqrt(scatter) / counts[:, None]
    vectors /= np.sqrt(scatter)
    return Components(origin, vectors, scatter, means, counts, float(scatter.sum()), noise)


def nystrom_components(
    table: KernelTable,
    rows: Indices,
    labels: Indices,
    landmarks: Indices,
    sample_weight: Floats | None = None,
) -> Components:
    """Do PCA on f(x) = k(x, L) K_LL^-1/2, the projection of phi(x) onto the landmarks' span.

    Williams and Seeger 2001. Time is linear in the rows, and memory does not grow with them.
    """
    gram = table.values(landmarks, landmarks).astype(np.float64, copy=False)
    values, whiten = leading_eigenpairs(gram, table.noise(landmarks))
    whiten /= np.sqrt(values)
    noise, counts = (
        rounding_noise(table, landmarks, sample_weight),
        class_sizes(labels, sample_weight),
    )
    mean, scatter, means = _moments(table, rows, labels, landmarks, sample_weight)
    scatter, turn = leading_eigenpairs(whiten.T @ scatter @ whiten, noise)
    origin, weights = Origin(landmarks, mean, whiten @ (mean @ whiten)), whiten @ turn
    variance = np.average(table.diagonal[rows], weights=sample_weight) - mean @ origin.weights
    total = float(counts.sum() * variance)
    return Components(origin, weights, scatter, means @ weights, counts, total, noise)


def column_components(
    table: KernelTable,
    rows: Indices,
    labels: Indices,
    basis: Indices,
    sample_weight: Floats | None = None,
) -> Components:
    """Do plain PCA on the vectors k(x, basis), the space in which KFD is regularised.

    If a class has one row, the vectors are centred as kc(x) is, so that their scatter is Kc^2.
    """
    mean, scatter, means = _moments(table, rows, labels, basis, sample_weight)
    counts = class_sizes(labels, sample_weight)
    if counts.min() <= 1:
        centre(scatter, basis)
    total = float(np.trace(scatter))
    noise = 1e-14 * total + table.noise(rows) * rounding_noise(table, rows, sample_weight)
    scatter, weights = leading_eigenpairs(scatter, noise)
    origin = Origin(basis, mean, np.zeros(len(basis)))
    return Components(origin, weights, scatter, means @ weights, counts, total, noise)


def _moments(
    table: KernelTable, rows: Indices, labels: Indices, basis: Indices, sample_weight: Floats | None
) -> tuple[Floats, Floats, Floats]:
    """Return the mean (b,), scatter (b, b) and centred class means (classes, b) of k(x, basis)."""
    counts = class_sizes(labels, sample_weight)
    sums, scatter = np.zeros((len(counts), len(basis))), np.zeros((len(basis), len(basis)))
    # A rough mean, taken out first so that the scatter keeps its digits.
    shift = np.zeros(len(basis))
    for part in blocks(len(rows), 2 * BLOCK):
        values = table.values(rows[part], basis).astype(np.float64, copy=False)
        if part.start == 0:
            shift = values.mean(axis=0)
        values -= shift
        weighted = values if sample_weight is None else values * sample_weight[part, None]
        scatter += values.T @ weighted
        sums += class_sums(weighted, labels[part], len(counts))
    mean = sums.sum(axis=0) / counts.sum()
    scatter -= counts.sum() * np.outer(mean, mean)
    return mean + shift, scatter, sums / counts[:, None] - mean
