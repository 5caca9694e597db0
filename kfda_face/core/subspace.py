"""A fitted projection from kernel values to a few coordinates."""

from dataclasses import dataclass, replace

import numpy as np

from kfda_face.base.arrays import Floats, Indices, squared_lengths


@dataclass(frozen=True, eq=False)
class Origin:
    """The training set's mean in feature space, as seen from the basis vectors b_i."""

    basis: Indices  # (b,) rows of the kernel table
    values: Floats  # (b,) k(mean, b_i)
    weights: Floats  # (b,) the mean is sum_i weights_i phi(b_i)

    def squared_distance(self, values: Floats, diagonal: Floats) -> Floats:
        """Return kc(x, x) = |phi(x) - mean|^2. values: k(x, basis), (p, b). diagonal: (p,)."""
        return diagonal - 2 * (values @ self.weights) + self.values @ self.weights


@dataclass(frozen=True, eq=False)
class Outside:
    """What measures the part of a vector that the axes do not see."""

    factor: Floats  # (b, f)
    shares: Floats  # (dims,)


@dataclass(frozen=True, eq=False)
class Subspace:
    """Kernel PCA and LDA, multiplied out: z(x) = (k(x, basis) - k(mean, basis)) W."""

    origin: Origin
    weights: Floats  # (b, dims)
    means: Floats  # (classes, dims): each class's mean z
    outside: Outside | None = None
    split: int = 0  # If not 0, the axes before and after this one are compared separately.

    def leading(self, count: int | None) -> "Subspace":
        """Keep the first `count` axes, of each part if it is split. The rest count for nothing."""
        dims = self.weights.shape[1]
        if count is None or count >= dims:
            return self
        places = np.arange(dims)
        kept = np.where(places < self.split, places, places - self.split) < count
        if outside := self.outside:
            dropped = self.weights[:, ~kept] * np.sqrt(outside.shares[~kept])
            outside = Outside(np.hstack([outside.factor, dropped]), outside.shares[kept])
        weights, means, split = self.weights[:, kept], self.means[:, kept], min(self.split, count)
        return replace(self, weights=weights, means=means, outside=outside, split=split)

    def embed(self, values: Floats) -> Floats:
        """Return z: (p, b) -> (p, dims)."""
        return (values - self.origin.values) @ self.weights

    def remainder(self, values: Floats, diagonal: Floats, z: Floats) -> Floats:
        """Return the squared length outside the axes, on z's scale, as (p,).

        outside = kc(x, x) - |(k(x, basis) - k(mean, basis)) factor|^2 - sum_i shares_i z_i^2
        """
        if self.outside is None:
            return np.zeros(len(z), z.dtype)
        explained = squared_lengths((values - self.origin.values) @ self.outside.factor)
        explained += np.square(z) @ self.outside.shares
        return np.maximum(self.origin.squared_distance(values, diagonal) - explained, 0)
