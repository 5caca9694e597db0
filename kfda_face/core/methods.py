"""The subspace methods, each a few steps on top of kernel PCA. docs/methods.md derives them."""

from dataclasses import dataclass

import numpy as np

from kfda_face.base.arrays import Indices, evenly_spaced
from kfda_face.core.kernels import KernelTable
from kfda_face.core.kpca import Components, column_components, exact_components, nystrom_components
from kfda_face.core.lda import fisher_axes, kpca_lda, lda
from kfda_face.core.linalg import leading_eigenpairs
from kfda_face.core.subspace import Outside, Subspace

METHODS = ("lda", "kpca", "fisherfaces", "kfd", "ckfd")


@dataclass(frozen=True)
class Method:
    """How to find the axes. `components` None keeps all; `landmarks` None is exact."""

    kind: str = "lda"
    components: int | None = None
    ridge: float = 0.01
    outside: bool = False
    landmarks: int | None = None

    @property
    def one_solve(self) -> bool:
        """Whether a Cholesky factorisation can stand in for kernel PCA."""
        return self.kind == "lda" and self.components is None and self.landmarks is None

    def fit(self, table: KernelTable, rows: Indices, labels: Indices) -> Subspace:
        """Fit to the table's `rows`, whose `labels` cover 0 to classes - 1."""
        if self.one_solve:
            return kpca_lda(table, rows, labels, self.ridge, self.outside)
        return self.finish(self.decompose(table, rows, labels))

    def decompose(self, table: KernelTable, rows: Indices, labels: Indices) -> Components:
        """Do the costly step, which depends on neither `components` nor `ridge`."""
        basis = rows[_landmarks(labels, self.landmarks or len(rows))]
        if self.kind == "kfd":
            return column_components(table, rows, labels, basis)
        if self.landmarks is None:
            return exact_components(table, rows, labels)
        return nystrom_components(table, rows, labels, basis)

    def finish(self, components: Components) -> Subspace:
        """Choose the axes among the principal components."""
        components = components.leading(self.components)
        match self.kind:
            case "kpca":
                return _principal(components, self.outside)
            case "fisherfaces":
                return _fisherfaces(components, self.ridge)
            case "kfd":
                return _kfd(components, self.ridge)
            case "ckfd":
                return _ckfd(components, self.ridge)
        return lda(components, self.ridge, self.outside)


def _landmarks(labels: Indices, count: int) -> Indices:
    """Pick one row of each class, as far as `count` allows, and the rest evenly."""
    firsts = np.unique(labels, return_index=True)[1]
    firsts = firsts[evenly_spaced(len(firsts), count)]
    others = np.delete(np.arange(len(labels)), firsts)
    return np.sort(np.append(firsts, others[evenly_spaced(len(others), count - len(firsts))]))


def _principal(components: Components, outside: bool) -> Subspace:
    """Keep the components as they are. Outside them lies kc(x, x) - |z|^2."""
    weights = components.weights
    rest = Outside(weights[:, :0], np.ones(weights.shape[1])) if outside else None
    return Subspace(components.origin, weights, components.means, rest)


def _fisherfaces(components: Components, ridge: float) -> Subspace:
    """Keep n - c components, so that Sw is regular, and give Fisher's axes unit length."""
    n, classes = components.counts.sum(), len(components.counts)
    kept = components.leading(max(n - classes, classes - 1))
    r = max(ridge * kept.total / n, kept.noise)
    axes, _ = fisher_axes(kept.between, kept.scatter, r)
    return kept.along(axes / np.linalg.norm(axes, axis=0))


def _kfd(columns: Components, ridge: float) -> Subspace:
    """Solve M a = lambda (N + eps I) a, with eps = ridge trace(N) / n.

    M and N are the scatter of the vectors k(x) between and within classes.
    """
    within = columns.total - np.square(columns.between).sum()
    eps = max(ridge * within / columns.counts.sum(), columns.noise)
    return columns.along(fisher_axes(columns.between, columns.scatter, eps)[0])


def _ckfd(components: Components, ridge: float) -> Subspace:
    """Join Fisher's axes in the range of Sw to the axes of largest Sb in its null space."""
    between, noise = components.between, components.noise
    within, turn = leading_eigenpairs(np.diag(components.scatter) - between.T @ between, -np.inf)
    regular = within > noise
    r = ridge * components.total / components.counts.sum()
    parts = []
    for space in (turn[:, regular] / np.sqrt(within[regular] + r), turn[:, ~regular]):
        spread = between @ space
        values, mix = leading_eigenpairs(spread @ spread.T, 1e-12 * np.square(spread).sum())
        parts.append(space @ (spread.T @ mix / np.sqrt(values)))
    first, second = (part.shape[1] for part in parts)
    return components.along(np.hstack(parts), split=first if second else 0)
