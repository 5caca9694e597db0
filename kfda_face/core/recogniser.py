"""The one way to fit and the one way to score."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kfda_face.base.arrays import Floats, Indices, Vectors, blocks, evenly_spaced, widen
from kfda_face.core.classifiers import Classifier, Templates, templates_for
from kfda_face.core.kernels import BLOCK, Kernel, KernelTable
from kfda_face.core.methods import Method
from kfda_face.core.open_set.similarity import similarity
from kfda_face.core.subspace import Subspace

LARGE = 3000
"""Above this many vectors, float32 halves the time and memory that matter."""
KEPT_WIDE = 25_000_000
"""A basis of more numbers than this is widened a part at a time, not kept as floats."""
CROWD = 500
"""With this many people little lies outside the axes, and leaving it out saves an n x n factor."""


@dataclass(frozen=True)
class Chain:
    """Kernel, subspace method and classifier: all that decides the scores, given the vectors."""

    kernel: Kernel
    method: Method
    classifier: Classifier

    def sized(self, count: int, people: int, exact_limit: int, landmarks: int) -> Chain:
        """Settle what depends on the gallery's size, so that all its folds are treated alike."""
        method = replace(
            self.method,
            landmarks=landmarks if count > exact_limit else None,
            outside=self.method.outside and people < CROWD,
        )
        return replace(self, method=method)

    def table(self, vectors: Vectors, *, cached: bool = True) -> KernelTable:
        """Return a kernel table, in float32 if it is large and the ridge hides the rounding."""
        table = KernelTable(self.kernel, vectors, cached=cached)
        if not self.may_use_float32(len(vectors)):
            return table
        narrow, sample = (
            replace(table, dtype=np.float32),
            widen(vectors[:: len(vectors) // 256 + 1]),
        )
        gram = self.kernel(sample, sample)
        ridge = self.method.ridge * (gram.diagonal().mean() - gram.mean())
        noise = narrow.noise(evenly_spaced(len(vectors), self.method.landmarks or len(vectors)))
        return narrow if ridge > 4 * noise and narrow.diagonal.max() < 1e9 else table

    def may_use_float32(self, count: int) -> bool:
        """Say whether float32 is worth it, and precise enough."""
        return count > LARGE and self.method.hides_rounding


@dataclass(frozen=True, eq=False)
class Recogniser:
    """A subspace and its templates, fitted to some rows of a kernel table."""

    table: KernelTable
    rows: Indices
    labels: Indices  # Of `rows`, from 0 to people - 1.
    classifier: Classifier
    subspace: Subspace
    templates: Templates

    @property
    def has_axes(self) -> bool:
        """False if there is nobody to tell apart. Scores are then plain similarity."""
        return len(self.subspace.means) > 1 and self.subspace.weights.shape[1] > 0

    def score(self, probes: Vectors) -> Floats:
        """Score new vectors: (p, d) -> (p, people), larger is more alike."""
        return self._in_blocks(len(probes), lambda part: self._score_new(probes[part]))

    def score_rows(self, rows: Indices) -> Floats:
        """Score rows of the table, as `score` would."""
        return self._in_blocks(len(rows), lambda part: self._score_rows(rows[part]))

    def embed(self, probes: Vectors) -> Floats:
        """Return coordinates in the subspace: (p, d) -> (p, dims)."""
        return self.subspace.embed(self.values(widen(probes)))

    def values(self, probes: Floats) -> Floats:
        """Return k(probe, basis): (p, d) -> (p, b)."""
        basis, dtype = self.subspace.origin.basis, self.subspace.means.dtype.type
        if len(basis) * probes.shape[1] <= KEPT_WIDE:
            return self.table.kernel(probes, self._basis, dtype)
        parts = (self.table.widened(basis[part]) for part in blocks(len(basis), 256))
        return np.hstack([self.table.kernel(probes, part, dtype) for part in parts])

    def similarity(self, probes: Vectors, people: Indices) -> Floats:
        """Return how like each probe is to the nearest photo of the person given for it: (p,)."""
        alike = np.empty(len(probes))
        for person in set(people.tolist()):
            theirs, photos = people == person, self.table.vectors[self.rows[self.labels == person]]
            alike[theirs] = similarity(probes[theirs], photos, self.table.kernel.mirror).max(axis=1)
        return alike

    @cached_property
    def _basis(self) -> Floats:
        return self.table.widened(self.subspace.origin.basis)

    def _score_new(self, probes: Vectors) -> Floats:
        if not self.has_axes:
            people = range(len(self.subspace.means))
            return np.transpose([self.similarity(probes, np.full(len(probes), j)) for j in people])
        wide = widen(probes)
        return self._compare(self.values(wide), self.table.kernel.diagonal(wide))

    def _score_rows(self, rows: Indices) -> Floats:
        if not (self.has_axes and self.table.cached):
            return self._score_new(self.table.vectors[rows])
        values = self.table.values(rows, self.subspace.origin.basis)
        return self._compare(values, self.table.diagonal[rows])

    def _compare(self, values: Floats, diagonal: Floats) -> Floats:
        z = self.subspace.embed(values)
        outside = self.subspace.remainder(values, diagonal, z)
        return self.templates.scores(self.classifier, z, outside, self.subspace.split)

    def _in_blocks(self, count: int, score: Callable[[slice], Floats]) -> Floats:
        # Rounding to float32 also hides the last bits, which vary with the BLAS thread count.
        scores = np.empty((count, len(self.subspace.means)), np.float32)
        for part in blocks(count, BLOCK):
            scores[part] = np.clip(score(part), -1e38, 1e38)
        return scores


def fit(
    chain: Chain,
    table: KernelTable,
    rows: Indices,
    labels: Indices,
    subspace: Subspace | None = None,
    sample_weight: Floats | None = None,
) -> Recogniser:
    """Fit to the table's `rows`, or only add the classifier if their `subspace` is at hand.

    sample_weight: (rows,), how many rows each counts as.
    """
    found = subspace or chain.method.fit(table, rows, labels, sample_weight)

    def embedded() -> Floats:
        values = (table.values(rows[p], found.origin.basis) for p in blocks(len(rows), BLOCK))
        return np.concatenate([found.embed(part) for part in values])

    templates = templates_for(chain.classifier.kind, found.means, embedded, labels, sample_weight)
    return Recogniser(table, rows, labels, chain.classifier, found, templates)
