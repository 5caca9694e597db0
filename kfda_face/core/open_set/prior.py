"""What is known in advance of how a descriptor treats strangers; see docs/strangers.md."""

import math
from dataclasses import dataclass

from kfda_face.core.open_set.population import Population


@dataclass(frozen=True)
class Prior:
    """Fitted once for a descriptor, by `fitting.fit_prior`. A distance is 1 - similarity."""

    distance: float  # One stranger in 100 comes this near to a single photo.
    tail: float  # The distance that a share p of strangers reach goes as p^tail.
    near_duplicate: float  # Photos of one person with 1 - Pearson's r under this are one shot.
    least_similarity: float  # No face is less like all of its owner's photos than this.
    same_person: float = 1.0  # Faces this similar, or groups so on average, are one person.
    certain: float = 1e-4  # A smaller chance than this is no stranger's. 0 if the prior is a guess.

    # A descriptor with a population is judged by `templates`, and any other by `kernel_ridge`.
    population: Population | None = None
    width: float = 1.0  # Of the kernel exp(-distance / width).
    decay: float = 0.0  # n photos of somebody who is alone allow a shortfall that goes as n^-decay.
    crowded: float = 1.0  # The shortfall to allow where other people explain all that faces share.
    own_ratio: float = math.inf  # `distance` is at most this many times that between own photos.

    def reach(self, rate: float) -> float:
        """Return the distance from a single photo within which this share of strangers come."""
        return float(self.distance * (100 * rate) ** self.tail)

    @property
    def decade(self) -> float:
        """The gain in similarity, near the threshold, that ten times fewer strangers reach."""
        return self.reach(0.01) - self.reach(0.001)
