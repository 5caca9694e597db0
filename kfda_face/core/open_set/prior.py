"""What is known in advance of how a descriptor treats strangers; see docs/strangers.md."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Prior:
    """Measured once for a descriptor, over several data sets. A distance is 1 - similarity."""

    distance: float  # One stranger in 100 comes this near to a single photo.
    tail: float  # The distance that a share p of strangers reach goes as p^tail.
    width: float  # Of the kernel exp(-distance / width).
    decay: float  # n photos of somebody who is alone allow a shortfall that goes as n^-decay.
    crowded: float  # The shortfall to allow where other people explain all that faces share.
    near_duplicate: float  # Photos of one person that are nearer than this count as one shot.
    least_similarity: float  # No face is less like all of its owner's photos than this.
    own_ratio: float = math.inf  # `distance` is at most this many times that between own photos.

    def reach(self, rate: float) -> float:
        """Return the distance from a single photo within which this share of strangers come."""
        return float(self.distance * (100 * rate) ** self.tail)
