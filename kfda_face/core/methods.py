"""The subspace methods, each a few steps on top of kernel PCA. docs/methods.md derives them."""

from dataclasses import dataclass

import numpy as np

from kfda_face.base.arrays import Floats, Indices, evenly_spaced
from kfda_face.core.kernels import KernelTable
from kfda_face.core.kpca import Components, column_components, exact_components, nystrom_components
from kfda_face.core.lda import fisher_axes, kpca_lda, lda
from kfda_face.core.linalg import leading_eigenpairs
from kfda_face.core.subspace import Outside, Subspace

METHODS = ("lda", "kpca", "fisherfaces", "kfd", "ckfd")
FEWEST_AXES = 0.5
"""Complete KFD fuses its parts only if each has over this share of the axes that it could have."""


@dataclass(frozen=True)
class Method:
    """How to find the axes. `components` or `axes` None keeps all; `landmarks` None is exact."""

    kind: str = "lda"
    components: int | None = None
    ridge: float = 0.01
    outside: bool = False
    landmarks: int | None = None
    axes: int | None = None

    @property
    def one_solve(self) -> bool:
        """Whether a Cholesky factorisation can stand in for kernel PCA."""
        return self.kind == "lda" and self.components is None and self.landmarks is None

    @property
    def decomposer(self) -> Method:
        """The plainest method with the same `decompose`."""
        return Method("kfd" if self.kind == "kfd" else "lda", landmarks=self.landmarks)

    @property
    def hides_rounding(self) -> bool:
        """Whether float32 would resolve Fisher ratios under this ridge."""
        return self.kind == "lda" and 1e-3 <= self.ridge <= 100

    def fit(
        self,
        table: KernelTable,
        rows: Indices,
        labels: Indices,
        sample_weight: Floats | None = None,
    ) -> Subspace:
        """Fit to the table's `rows`, whose `labels` cover 0 to classes - 1.

        sample_weight: (rows,), how many rows each counts as.
        """
        if self.one_solve:
            subspace = kpca_lda(table, rows, labels, self.ridge, self.outside, sample_weight)
            return subspace.leading(self.axes)
        return self.finish(self.decompose(table, rows, labels, sample_weight))

    def decompose(
        self,
        table: KernelTable,
        rows: Indices,
        labels: Indices,
        sample_weight: Floats | None = None,
    ) -> Components:
        """Do the costly step, which depends on neither `components`, `ridge` nor `axes`."""
        basis = rows[_landmarks(labels, self.landmarks)] if self.landmarks else rows
        if self.kind == "kfd":
            return column_components(table, rows, labels, basis, sample_weight)
        if self.landmarks is None:
            return exact_components(table, rows, labels, sample_weight)
        return nystrom_components(table, rows, labels, basis, sample_weight)

    def finish(self, components: Components) -> Subspace:
        """Choose the axes among the principal components."""
        components = components.leading(self.components)
        match self.kind:
            case "kpca":
                return _principal(components, self.outside)
            case "fisherfaces":
                subspace = _fisherfaces(components, self.ridge)
            case "kfd":
                subspace = _kfd(components, self.ridge)
            case "ckfd":
                subspace = _ckfd(components, self.ridge)
            case _:
                subspace = lda(components, self.ridge, self.outside)
        return subspace.leading(self.axes)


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
    n, classes = round(float(components.counts.sum())), len(components.counts)
    kept = components.leading(max(n - classes, classes - 1))
    axes, _ = fisher_axes(kept.between, kept.scatter, kept.ridge(ridge))
    return kept.along(axes / np.linalg.norm(axes, axis=0))


def _kfd(columns: Components, ridge: float) -> Subspace:
    """Solve M a = lambda (N + eps I + rho T^1/2) a, with eps = ridge trace(N) / n.

    M and N are the scatter of the vectors k(x) between and within classes, and T = M + N.
    A class of one row shows no scatter, so it gets the ridge that `lda` has, with T^1/2 = Kc:
    rho = ridge (share of such classes) trace(T^1/2) / n.
    """
    count, between = columns.counts.sum(), columns.between
    within = columns.total - np.square(between).sum()
    eps = max(float(ridge * within / count), columns.noise)
    roots, lone = np.sqrt(columns.scatter), np.mean(columns.counts <= 1)
    rho = lone * max(ridge, 1e-6) * roots.sum() / count
    stretch = np.sqrt(1 + rho * roots / eps)  # Makes the whole ridge eps I.
    axes, _ = fisher_axes(between / stretch, columns.scatter / stretch**2, eps)
    return columns.along(axes / stretch[:, None])


def _ckfd(components: Components, ridge: float) -> Subspace:
    """Join Fisher's axes in the range of Sw to the axes of largest Sb in its null space.

    With St = diag(scatter), that null space is St^-1 B'u for the u that B St^-1 B' leaves as they
    are. A part with few axes would get half the vote and spoil it, so Fisher's then serve alone.
    """
    between, scatter, r = components.between, components.scatter, components.ridge(ridge)
    solved = between.T / scatter[:, None]
    mu, mix = leading_eigenpairs(between @ solved, 1e-9)
    null = np.linalg.qr(solved @ mix[:, mu > 1 - 1e-9])[0]
    if min(null.shape[1], len(scatter) - null.shape[1]) <= FEWEST_AXES * len(mu):
        return components.along(fisher_axes(between, scatter, r)[0])
    if null.shape[1] < len(mu):
        # Dropped components leave Sw eigenvalues below St's least, which it cannot have with all.
        r += float(scatter[-1])
    regular, spread = fisher_axes(between, scatter, r, null)[0], between @ null
    irregular = null @ leading_eigenpairs(spread.T @ spread, 0)[1]
    return components.along(np.hstack([regular, irregular]), split=regular.shape[1])
