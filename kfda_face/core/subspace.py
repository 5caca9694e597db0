"""A fitted projection from kernel values to a few coordinates."""

from dataclasses import dataclass, replace

import numpy as np

from kfda_face.base.arrays import Floats, Indices, Vectors, blocks, squared_lengths

COMPACT_FROM, ROWS_AT_ONCE = 10_000_000, 256


@dataclass(frozen=True, eq=False)
class Origin:
    """The training set's mean in feature space, as seen from the basis vectors b_i."""

    basis: Indices  # (b,) rows of the kernel table
    values: Floats  # (b,) k(mean, b_i)
    weights: Floats  # (b,) the mean is sum_i weights_i phi(b_i)

    def squared_distance(self, values: Floats, diagonal: Floats) -> Floats:
        """Return kc(x, x) = |phi(x) - mean|^2. values: k(x, basis), (p, b). diagonal: (p,)."""
        return np.asarray(diagonal - 2 * (values @ self.weights) + self.values @ self.weights)


@dataclass(frozen=True, eq=False)
class Outside:
    """What measures the part of a vector that the axes do not see."""

    factor: Floats  # (b, f)
    shares: Floats  # (dims,)


@dataclass(frozen=True, eq=False)
class Subspace:
    """Kernel PCA and LDA, multiplied out: z(x) = (k(x, basis) - k(mean, basis)) W."""

    origin: Origin
    weights: Vectors  # (b, dims): floats, or whole numbers of `steps`
    means: Floats  # (classes, dims): each class's mean z
    outside: Outside | None = None
    split: int = 0  # If not 0, the axes before and after this one are compared separately.
    steps: Floats | None = None  # (dims,) what 1 stands for in each column of `weights`

    def leading(self, count: int | None) -> Subspace:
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
        centred = values - self.origin.values
        if self.steps is None:
            return np.asarray(centred @ self.weights)
        z = np.zeros((len(values), len(self.steps)), self.steps.dtype)
        for part in blocks(len(self.weights), ROWS_AT_ONCE):
            z += centred[:, part] @ self.weights[part].astype(z.dtype)
        return z * self.steps

    def compact(self) -> Subspace:
        """Round large float32 weights to 16 bits. They are most of a model with many people."""
        if self.weights.dtype != np.float32 or self.weights.size < COMPACT_FROM:
            return self
        steps = np.maximum(self.weights.max(axis=0), -self.weights.min(axis=0)) / 32_000
        parts = (self.weights[part] for part in blocks(len(self.weights), ROWS_AT_ONCE))
        weights = np.concatenate([np.rint(part / steps).astype(np.int16) for part in parts])
        return replace(self, weights=weights, steps=steps)

    def remainder(self, values: Floats, diagonal: Floats, z: Floats) -> Floats:
        """Return the squared length outside the axes, on z's scale, as (p,).

        outside = kc(x, x) - |(k(x, basis) - k(mean, basis)) factor|^2 - sum_i shares_i z_i^2
        """
        if self.outside is None:
            return np.zeros(len(z), z.dtype)
        explained = squared_lengths((values - self.origin.values) @ self.outside.factor)
        explained += np.square(z) @ self.outside.shares
        return np.maximum(self.origin.squared_distance(values, diagonal) - explained, 0)
