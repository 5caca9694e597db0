"""Average-linkage clustering by inner products, with no n x n matrix.

The mean similarity between two groups is the inner product of their plain means. Merging two groups
never brings them nearer to a third than the nearer of them was. So all pairs that are each other's
nearest can merge at once, a group's nearest stays so until one of the two changes, and a group
with nobody near enough is finished.
"""

import numpy as np

from kfda_face.base.arrays import Floats, Indices, blocks

CELLS = 1 << 23
"""Inner products held at once."""
SLACK = 0.1
"""A group whose nearest is in a merging pair joins it at once, if it is hardly further from them
than they are from each other: by this share of the cut-off distance, 1 - least. Otherwise a
person's clearest photos, being nearest to all the others, take those in one a round, and each
round searches again for all of them."""


def average_linkage(rows: Floats, least: float, apart: Indices, slack: float = SLACK) -> Indices:
    """Merge groups for as long as the mean inner product between two is at least `least`.

    rows: (n, d). apart: (m, 2), pairs of rows that must not end in one group.
    slack: 0 for exact average linkage; see `SLACK`.
    Returns each row's group, as one of the rows in it: (n,).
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
        paired = np.zeros(count, bool)
        paired[live[nearest[nearest[live]] == live]] = paired[nearest[top]] = True
        into = np.where(paired, np.minimum(np.arange(count), nearest), np.arange(count))

        late = live[~paired[live] & paired[nearest[live]]]
        late = late[best[late] > best[nearest[late]] - slack * (1 - least)] if slack else late[:0]
        into[late] = into[nearest[late]]
        misfits = _misfits(means, sizes, into, late, least, group[apart])
        into[misfits] = misfits

        merged, sums, weights = _unions(means, sizes, into)
        means[merged], sizes[merged] = sums / weights[:, None], weights
        changed = np.isin(into, merged)
        group, live = into[group], live[into[live] == live]
        stale = live[changed[live] | changed[nearest[live]]]
    return group


def _unions(means: Floats, sizes: Floats, into: Indices) -> tuple[Indices, Floats, Floats]:
    """Return the groups that others merge `into`, in order, with their sums and sizes after."""
    moving = np.flatnonzero(into != np.arange(len(into)))
    merged, places = np.unique(into[moving], return_inverse=True)
    sums = means[merged] * sizes[merged, None]
    np.add.at(sums, places, means[moving] * sizes[moving, None])
    return merged, sums, sizes[merged] + np.bincount(places, sizes[moving]).astype(sizes.dtype)


def _misfits(
    means: Floats, sizes: Floats, into: Indices, late: Indices, least: float, apart: Indices
) -> Indices:
    """Return the `late` groups that are unlike, or must stay apart from, what they would join."""
    merged, sums, weights = _unions(means, sizes, into)
    places = np.searchsorted(merged, into[late])
    others = sums[places] - means[late] * sizes[late, None]
    alike = np.einsum("ij,ij->i", means[late], others) / (weights[places] - sizes[late])
    barred = apart[into[apart[:, 0]] == into[apart[:, 1]], 0]
    return late.compress((alike < least) | np.isin(late, barred))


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
