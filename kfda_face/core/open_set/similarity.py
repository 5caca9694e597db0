"""The similarity of faces: Pearson's r, less what is owed to their being of one common kind."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kfda_face.base.arrays import Floats, Indices, Vectors, squared_lengths, widen
from kfda_face.core.open_set.prior import Prior


class Similarities(NamedTuple):
    """r is even + odd between two faces, and even - odd if one is mirrored. Both are (p, n)."""

    even: Floats
    odd: Floats
    row_odd: Floats  # (p,) each face's `odd` with itself
    column_odd: Floats  # (n,)

    @property
    def distances(self) -> Floats:
        """1 - r, with each face taken as it is or mirrored, whichever is nearer."""
        return np.asarray(1 - self.even - np.abs(self.odd))

    def part(self, rows: Indices | slice, columns: Indices | slice = slice(None)) -> Similarities:
        """Return these rows and columns."""
        even, odd = (values[rows][:, columns] for values in self[:2])
        return Similarities(even, odd, self.row_odd[rows], self.column_odd[columns])

    def kernel(self, width: float) -> Floats:
        """Return exp((r - 1) / width), summed over mirror images and scaled to k(x, x) = 1."""
        both = np.exp((self.even + self.odd - 1) / width) + np.exp(
            (self.even - self.odd - 1) / width
        )
        rows, columns = (np.sqrt(1 + np.exp(-2 * odd / width)) for odd in self[2:])
        return np.asarray(both / rows[:, None] / columns)


@dataclass(frozen=True, eq=False)
class Prepared:
    """Vectors made ready to be compared many times."""

    even: Floats  # (n, d), or the first half of folded vectors
    odd: Floats  # (n, 0), or their second half
    sums: Floats  # (n,) of `even`, over the root of its length
    spreads: Floats  # (n,) the lengths, once the mean is taken out
    odd_shares: Floats  # (n,) of the squared length

    @classmethod
    def of(cls, vectors: Vectors, mirror: bool) -> Prepared:
        """Prepare rows (n, d), which are folded if `mirror` is set (see `kernels.Kernel`)."""
        rows, half = widen(vectors), vectors.shape[1] // (2 if mirror else 1)
        sums = rows[:, :half].sum(axis=1).astype(float) / half**0.5
        even, odd = rows[:, :half], rows[:, half:]
        odd_squares = squared_lengths(odd).astype(float)
        spreads = np.sqrt(np.abs(squared_lengths(even) + odd_squares - sums**2)) + 1e-12
        return cls(even, odd, sums, spreads, odd_squares / spreads**2)

    def part(self, rows: Indices) -> Prepared:
        """Return these rows."""
        return Prepared(*(values[rows] for values in vars(self).values()))

    def against(self, other: Prepared) -> Similarities:
        """Compare each of these with each of those."""
        # Centring after the products keeps those of int8 vectors exact.
        even = self.even @ other.even.T - np.outer(self.sums, other.sums)
        scale = np.outer(self.spreads, other.spreads)
        return Similarities(
            even / scale, self.odd @ other.odd.T / scale, self.odd_shares, other.odd_shares
        )


def similarity(
    probes: Vectors, photos: Vectors, mirror: bool, prior: Prior | None = None
) -> Floats:
    """Return Pearson's r between vectors: (p, d), (n, d) -> (p, n).

    With `mirror`, each photo counts as itself or as its mirror image, whichever is more alike.
    If the `prior` has a population, the inner product of the residuals takes the place of r,
    except between near-duplicates, which are alike however common a face they show.
    """
    if prior is None or prior.population is None:
        return 1 - Prepared.of(probes, mirror).against(Prepared.of(photos, mirror)).distances
    first = directions(probes, mirror)
    second = directions(photos, mirror)
    pearson = first @ second.T
    peculiar = prior.population.residuals(first) @ prior.population.residuals(second).T
    return np.asarray(np.where(pearson > 1 - prior.near_duplicate, pearson, peculiar).clip(max=1))


def directions(vectors: Vectors, mirror: bool, prior: Prior | None = None) -> Floats:
    """Return float32 rows whose inner products are the similarity: (n, d) -> (n, d).

    Unlike in `similarity`, mirror images and near-duplicates get no special treatment.
    """
    rows = vectors.astype(np.float32)
    even = rows[:, : rows.shape[1] // 2] if mirror else rows
    even -= even.mean(axis=1, keepdims=True)
    rows /= np.sqrt(squared_lengths(rows))[:, None] + 1e-12
    return prior.population.residuals(rows) if prior and prior.population else rows


def shots(distances: Floats, within: float) -> Indices:
    """Return, for each of n photos, the first that it is a near copy of. distances: (n, n).

    Only a photo that is no copy itself can lead, so that a run of small steps does not chain.
    """
    leaders = np.arange(len(distances))
    for row in np.flatnonzero((distances < within).sum(axis=1) > 1):
        near = np.flatnonzero((distances[row, :row] < within) & (leaders[:row] == np.arange(row)))
        leaders[row] = near[0] if len(near) else row
    return leaders
