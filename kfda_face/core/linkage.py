"""Average-linkage clustering of unit vectors, with no n x n matrix.

The mean likeness between two groups is the inner product of their plain means. Merging two groups
never brings them nearer to a third than the nearer of them was. So all pairs that are each other's
nearest can merge at once, a group's nearest stays so until one of the two changes, and a group
with nobody near enough is finished.
"""

import numpy as np

from kfda_face.base.arrays import Floats, Indices, Vectors, blocks, squared_lengths

CELLS = 1 << 23
"""Inner products held at once."""


def directions(vectors: Vectors, mirror: bool) -> Floats:
    """Return float32 unit rows whose inner products are Pearson's r: (n, d) -> (n, d).

    That is `likeness`, except that a folded descriptor does not also count as its mirror image.
    """
    rows = vectors.astype(np.float32)
    even = rows[:, : rows.shape[1] // 2] if mirror else rows
    even -= even.mean(axis=1, keepdims=True)
    rows /= np.sqrt(squared_lengths(rows))[:, None] + 1e-12
    return rows


def average_linkage(rows: Floats, least: float, apart: Indices) -> Indices:
    """Merge groups for as long as the mean inner product between two is at least `least`.

    rows: (n, d). apart: (m, 2), pairs of rows that must not end in one group.
    Returns each row's group, as the lowest row in it: (n,).
    """
    count = len(rows)
    means, sizes, group = rows.copy(), np.ones(count, rows.dtype), np.arange(count)
    nearest, best = np.arange(count), np.zeros(count, rows.dtype)
    live = stale = np.arange(count)
    apart = np.concatenate([apart, apart[:, ::-1]])
    while len(live) > 1:
        nearest[stale], best[stale] = _nearest(means, stale, live, group[apart])
        live = live[best[live] >= least]
        if not len(live):
            break
        # Rounding may leave no pair mutual, but the nearest pair of all can always merge.
        top = live[best[live].argmax()]
        nearest[nearest[top]] = top
        kept = live[(nearest[nearest[live]] == live) & (live < nearest[live])]
        kept = np.union1d(kept, [min(top, nearest[top])])
        gone = nearest[kept]
        sizes[kept] += sizes[gone]
        means[kept] += (means[gone] - means[kept]) * (sizes[gone] / sizes[kept])[:, None]
        renamed, changed = np.arange(count), np.zeros(count, bool)
        renamed[gone], changed[kept], changed[gone] = kept, True, True
        group, live = renamed[group], live[renamed[live] == live]
        stale = live[changed[live] | changed[nearest[live]]]
    return group


def nearest_of(rows: Floats, others: Floats) -> tuple[Indices, Floats]:
    """Return which of `others` (m, d) has the largest inner product with each row, and that."""
    both = np.concatenate([others, rows])
    asking, among = np.arange(len(others), len(both)), np.arange(len(others))
    return _nearest(both, asking, among, np.empty((0, 2), np.intp))


def _nearest(
    means: Floats, asking: Indices, among: Indices, apart: Indices
) -> tuple[Indices, Floats]:
    """Find the nearest row `among` these for each that is `asking`, but not itself or one apart."""
    row_of, column_of = np.full((2, len(means)), -1)
    row_of[asking], column_of[among] = np.arange(len(asking)), np.arange(len(among))
    rows = np.concatenate([row_of[apart[:, 0]], row_of[asking]])
    columns = np.concatenate([column_of[apart[:, 1]], column_of[asking]])
    barred = np.flatnonzero((rows >= 0) & (columns >= 0))
    barred = barred[np.argsort(rows[barred])]
    rows, columns, candidates = rows[barred], columns[barred], means[among].T
    nearest, best = np.empty(len(asking), np.intp), np.empty(len(asking), means.dtype)
    height = max(CELLS // len(among), 256)
    scratch = np.empty((min(height, len(asking)), len(among)), means.dtype)
    for part in blocks(len(asking), height):
        alike = np.matmul(means[asking[part]], candidates, out=scratch[: len(asking[part])])
        here = slice(*np.searchsorted(rows, (part.start, part.stop)))
        alike[rows[here] - part.start, columns[here]] = -np.inf
        nearest[part] = alike.argmax(axis=1)
        best[part] = alike[np.arange(len(alike)), nearest[part]]
    return among[nearest], best
