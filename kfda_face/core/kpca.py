"""Kernel PCA, exact (Schölkopf, Smola and Müller 1998) or within the span of some landmarks."""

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
    counts: Indices  # (classes,)
    total: float  # The scatter in all directions, kept or not.
    noise: float  # Scatter below this is rounding error.

    def leading(self, count: int | None) -> "Components":
        """Keep the first `count` axes, or all if there are no more."""
        kept = slice(count)
        weights, means = self.weights[:, kept], self.means[:, kept]
        return replace(self, weights=weights, scatter=self.scatter[kept], means=means)

    @property
    def between(self) -> Floats:
        """B, (classes, m), with Sb = B'B and so Sw = diag(scatter) - B'B."""
        return np.asarray(np.sqrt(self.counts)[:, None] * self.means)

    def along(self, axes: Floats, outside: Outside | None = None, split: int = 0) -> Subspace:
        """Return the subspace z = y axes. axes: (m, dims)."""
        return Subspace(self.origin, self.weights @ axes, self.means @ axes, outside, split)


def centre(gram: Floats, rows: Indices) -> Origin:
    """Turn K into Kc = H K H in place, with H = I - 1/n, and return the mean that it took out."""
    means = gram.mean(axis=1, dtype=np.float64)
    gram -= means.astype(gram.dtype)
    gram -= (means - means.mean()).astype(gram.dtype)[:, None]
    return Origin(rows, means.astype(gram.dtype), np.full(len(rows), 1 / len(rows)))


def exact_components(table: KernelTable, rows: Indices, labels: Indices) -> Components:
    """Solve Kc u = lambda u; then y_j(x) = u_j.kc(x) / sqrt(lambda_j)."""
    gram = table.values(rows, rows).astype(np.float64, copy=False)
    origin = centre(gram, rows)
    noise, counts = table.noise(rows), np.bincount(labels)
    scatter, vectors = leading_eigenpairs(gram, noise)
    vectors -= vectors.mean(axis=0)
    means = class_sums(vectors, labels, len(counts)) * np.sqrt(scatter) / counts[:, None]
    vectors /= np.sqrt(scatter)
    return Components(origin, vectors, scatter, means, counts, float(scatter.sum()), noise)


def nystrom_components(
    table: KernelTable, rows: Indices, labels: Indices, landmarks: Indices
) -> Components:
    """Do PCA on f(x) = k(x, L) K_LL^-1/2, the projection of phi(x) onto the landmarks' span.

    Williams and Seeger 2001. Time is linear in the rows, and memory does not grow with them.
    """
    noise = table.noise(landmarks)
    gram = table.values(landmarks, landmarks).astype(np.float64, copy=False)
    values, whiten = leading_eigenpairs(gram, noise)
    whiten /= np.sqrt(values)
    mean, scatter, means = _moments(table, rows, labels, landmarks)
    scatter, turn = leading_eigenpairs(whiten.T @ scatter @ whiten, noise)
    origin = Origin(landmarks, mean, whiten @ (mean @ whiten))
    weights, total = whiten @ turn, origin.total_scatter(table.diagonal[rows])
    return Components(origin, weights, scatter, means @ weights, np.bincount(labels), total, noise)


def column_components(
    table: KernelTable, rows: Indices, labels: Indices, basis: Indices
) -> Components:
    """Do plain PCA on the vectors k(x, basis), the space in which KFD is regularised."""
    mean, scatter, means = _moments(table, rows, labels, basis)
    total = float(np.trace(scatter))
    noise = 1e-14 * total + table.noise(rows) ** 2
    scatter, weights = leading_eigenpairs(scatter, noise)
    origin = Origin(basis, mean, np.zeros(len(basis)))
    return Components(origin, weights, scatter, means @ weights, np.bincount(labels), total, noise)


def _moments(
    table: KernelTable, rows: Indices, labels: Indices, basis: Indices
) -> tuple[Floats, Floats, Floats]:
    """Return the mean (b,), scatter (b, b) and centred class means (classes, b) of k(x, basis)."""
    counts = np.bincount(labels)
    sums, scatter = np.zeros((len(counts), len(basis))), np.zeros((len(basis), len(basis)))
    shift = None  # A rough mean, taken out first so that the scatter keeps its digits.
    for part in blocks(len(rows), 2 * BLOCK):
        values = table.values(rows[part], basis).astype(np.float64, copy=False)
        shift = values.mean(axis=0) if shift is None else shift
        values -= shift
        scatter += values.T @ values
        sums += class_sums(values, labels[part], len(counts))
    mean = sums.sum(axis=0) / len(rows)
    scatter -= len(rows) * np.outer(mean, mean)
    return mean + shift, scatter, sums / counts[:, None] - mean
