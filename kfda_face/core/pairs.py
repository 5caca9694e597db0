"""Compare two vectors with each other, neither of which need be of anybody enrolled."""

import numpy as np

from kfda_face.base.arrays import Floats, Vectors, blocks, widen
from kfda_face.core.open_set.similarity import similarity
from kfda_face.core.recogniser import Recogniser

_PAIRS_AT_ONCE = 64


def pair_scores(
    recogniser: Recogniser, vectors: tuple[Vectors, Vectors], values: tuple[Floats, Floats]
) -> Floats:
    """Return the cosine, or minus the distance, between rows x_i and y_i in the subspace: (p,).

    vectors: x and y, (p, d). values: their k(., basis), (p, b). The inner product is z(x).z(y) plus
    that of the parts outside the axes, where most of what tells two unseen people apart may lie.
    """
    subspace, kernel = recogniser.subspace, recogniser.table.kernel
    wide, z = [widen(rows) for rows in vectors], [subspace.embed(rows) for rows in values]
    seen = [z[0][:, :0], z[1][:, :0]]
    if outside := subspace.outside:
        seen = [
            np.hstack([(rows - subspace.origin.values) @ outside.factor, own * outside.shares**0.5])
            for rows, own in zip(values, z, strict=True)
        ]

    def product(a: int, b: int) -> Floats:
        inside = np.einsum("ij,ij->i", z[a], z[b], dtype=np.float64)
        if not outside:
            return np.asarray(inside)
        parts, origin = blocks(len(inside), _PAIRS_AT_ONCE), subspace.origin
        plain = np.concatenate([kernel(wide[a][p], wide[b][p]).diagonal() for p in parts])
        centred = plain + (origin.values - values[a] - values[b]) @ origin.weights
        return np.asarray(inside + centred - np.einsum("ij,ij->i", seen[a], seen[b]))

    across, first, second = product(0, 1), product(0, 0), product(1, 1)
    if recogniser.classifier.distance == "cosine":
        return np.asarray(across / np.sqrt(np.maximum(first * second, 1e-300)))
    return np.asarray(-np.sqrt(np.maximum(first + second - 2 * across, 0)))


def pair_similarity(x: Vectors, y: Vectors, mirror: bool) -> Floats:
    """Return `similarity` between rows x_i and y_i, which needs nothing fitted: (p,)."""
    parts = blocks(len(x), _PAIRS_AT_ONCE)
    return np.concatenate(
        [np.empty(0), *(similarity(x[p], y[p], mirror).diagonal() for p in parts)]
    )
