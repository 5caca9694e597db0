"""Score folds that each lack one training row, from one decomposition in place of a fit for each.

Nearest mean after kernel PCA and LDA sees only the inner product <a, b> = r a'(Sw + r I)^-1 b in
feature space. Taking out a row x of a class of n rows and mean m lowers Sw by d d', where
d = sqrt(n / (n - 1)) (x - m). In the eigenvectors of Sw, with a~ = a sqrt(r / (eigenvalues + r)):

    <a, b> = a~.b~ + (a~.d~) (b~.d~) / (r - d~.d~)

The basis spans the probe too, but no inner product depends on the basis, so nothing leaks.
"""

import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kfda_face.base.arrays import Floats, Indices, Vectors, squared_lengths, widen
from kfda_face.core.classifiers import Templates
from kfda_face.core.kernels import KernelTable, scaled_gamma
from kfda_face.core.kpca import centre
from kfda_face.core.linalg import class_sums, leading_eigenpairs
from kfda_face.core.recogniser import Chain
from kfda_face.evaluation.running.folds import Fold, Outcome, size_of
from kfda_face.settings.schema import Settings

FEWEST_FOLDS = 30
"""Fewer fits than this take no longer than the decomposition."""
GAMMA_SPREAD = 0.005
"""Over this relative range of gamma, a parabola gives the scores to the precision of float32."""


def quick_outcomes(
    vectors: Vectors, folds: Sequence[Fold], settings: Settings
) -> dict[int, Outcome]:
    """Return the outcomes, by the fold's place, of those folds for which the shortcut holds."""
    single = all(len(fold.scored) == 1 and not fold.stranger[0] for fold in folds)
    if len(folds) < FEWEST_FOLDS or not single:
        return {}
    started = time.perf_counter()
    chain = settings.chain(*size_of(folds))
    method = chain.method
    plain = method.one_solve and method.hides_rounding and method.axes is None
    if not (plain and chain.classifier.kind == "nearest-mean"):
        return {}

    # The whole training set is the rows that most folds have.
    votes = np.bincount(np.concatenate([fold.rows for fold in folds]), minlength=len(vectors))
    rows = np.flatnonzero(2 * votes > len(folds))
    label_of = np.zeros(len(vectors), np.intp)
    for fold in folds:
        label_of[fold.rows] = fold.labels
    people, labels = np.unique(label_of[rows], return_inverse=True)
    lacking = _rows_lacking(folds, rows, labels)
    if len(people) < 2 or len(lacking) < FEWEST_FOLDS:
        return {}
    gammas = np.full(len(lacking), chain.kernel.gamma)
    if settings.fits_gamma:
        wide = widen(vectors)
        gammas = np.array([scaled_gamma(chain.kernel.kind, wide[folds[i].rows]) for i in lacking])
    if np.ptp(gammas) > GAMMA_SPREAD * gammas.min():
        return {}

    probes = np.array([folds[place].probe_rows[0] for place in lacking])
    scores = np.zeros((len(probes), len(people)))
    for gamma, weights in _parabola(gammas):
        own = replace(chain, kernel=replace(chain.kernel, gamma=gamma))
        whitening = _Whitening(own, vectors, rows, labels, probes)
        if not whitening.has_axes:
            return {}
        found = [whitening.scores(*each) for each in zip(probes, lacking.values(), strict=True)]
        scores += weights[:, None] * np.array(found)
    seconds = (time.perf_counter() - started) / len(probes)
    return {
        place: Outcome(people, row[None].astype(np.float32), np.ones(1, bool), seconds)
        for place, row in zip(lacking, scores, strict=True)
    }


def _rows_lacking(folds: Sequence[Fold], rows: Indices, labels: Indices) -> dict[int, int | None]:
    """Return the place in `rows` that each fold lacks, if it is at most one and nobody's last."""
    sizes = np.bincount(labels)
    lacking: dict[int, int | None] = {}
    for place, fold in enumerate(folds):
        absent = np.flatnonzero(~np.isin(rows, fold.rows))
        within = len(fold.rows) + len(absent) == len(rows)
        if (
            len(fold.probe_rows)
            and within
            and len(absent) <= 1
            and (sizes[labels[absent]] > 1).all()
        ):
            lacking[place] = int(absent[0]) if len(absent) else None
    return lacking


def _parabola(gammas: Floats) -> list[tuple[float, Floats]]:
    """Return the gammas to compute with, each with its Lagrange weight in every fold."""
    low, high = float(gammas.min()), float(gammas.max())
    if high - low < 1e-8 * low:
        return [(low, np.ones(len(gammas)))]
    x = (2 * gammas - low - high) / (high - low)
    return [(low, x * (x - 1) / 2), ((low + high) / 2, 1 - x**2), (high, x * (x + 1) / 2)]


class _Whitening:
    """The training rows and the probes in feature space, on the eigenvectors of the whole Sw."""

    def __init__(
        self, chain: Chain, vectors: Vectors, rows: Indices, labels: Indices, probes: Indices
    ) -> None:
        self._chain = chain
        self._labels = labels
        self._used = np.union1d(rows, probes)
        table = KernelTable(chain.kernel, vectors, cached=False)
        self._noise = table.noise(rows)
        gram = table.values(self._used, self._used)
        centre(gram, self._used)
        scatter, points = leading_eigenpairs(gram, self._noise / len(rows))
        points *= np.sqrt(scatter)
        self._train = np.searchsorted(self._used, rows)
        points -= points[self._train].mean(axis=0)

        self._sizes = np.bincount(labels)
        means = class_sums(points[self._train], labels, len(self._sizes)) / self._sizes[:, None]
        deviations = points[self._train] - means[labels]
        self._within, turn = np.linalg.eigh(deviations.T @ deviations)
        self._points = points @ turn
        self._means = means @ turn
        self._total = float(squared_lengths(points[self._train]).sum())
        self.has_axes = self._total > self._noise

    def scores(self, probe: int, absent: int | None) -> Floats:
        """Return a probe's score for each person, without the training row `absent`: (people,)."""
        means = self._means.copy()
        count = len(self._labels)
        total = self._total
        d = np.zeros(means.shape[1])
        if absent is not None:
            x = self._points[self._train[absent]]
            person = self._labels[absent]
            size = self._sizes[person]
            d = (x - means[person]) * (size / (size - 1)) ** 0.5
            means[person] -= (x - means[person]) / (size - 1)
            total -= float(x @ x) * count / (count - 1)
            count -= 1
        r = max(self._chain.method.ridge * total / count, self._noise)

        shrink = np.sqrt(r / (self._within + r))
        points = np.vstack([means, self._points[np.searchsorted(self._used, probe)]])
        points = (points - means.mean(axis=0)) * shrink
        d *= shrink
        along = points @ d
        products = points @ points.T + np.outer(along, along) / (r - d @ d)

        # The axes span the people's means.
        lengths, axes = np.linalg.eigh(products[:-1, :-1])
        kept = lengths > 1e-10 * lengths[-1]
        roots = np.sqrt(lengths[kept])
        z = products[-1:, :-1] @ axes[:, kept] / roots
        outside = np.maximum(products[-1, -1] - squared_lengths(z), 0)
        if not self._chain.method.outside:
            outside[:] = 0
        templates = Templates(axes[:, kept] * roots, np.arange(len(means)))
        return np.asarray(templates.scores(self._chain.classifier, z, outside, 0)[0])
