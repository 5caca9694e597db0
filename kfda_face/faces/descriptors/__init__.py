"""Descriptors: a picture and its detections in; vectors out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from kfda_face.base.arrays import Floats, Vectors
from kfda_face.core.open_set.prior import Prior
from kfda_face.core.open_set.similarity import directions, similarity
from kfda_face.faces.detectors import Detector
from kfda_face.faces.face import Detection, Face
from kfda_face.faces.weights import Weights
from kfda_face.media.pictures import Picture


@dataclass(frozen=True)
class Traits:
    """What a descriptor declares, so that no other code needs to know it by name."""

    id: str  # Stored in models; changes whenever the vectors do.
    length: int | None  # None for as many numbers as the image has pixels.
    squared_distance: float  # Typical between two people. Being fixed, it cannot leak.
    strangers: Prior
    detector: Detector | None  # None if it never looks for faces.
    item_bytes: int = 4
    mirror: bool = False  # Whether vectors are folded, as `core.kernels.Kernel` explains.
    weights: tuple[Weights, ...] = ()
    extra: str | None = None  # An optional module, and the extra of that name that installs it.
    sharp_quality: float | None = None  # The `Face.quality` from which a face counts in full.
    load_ahead: Callable[[], None] | None = None  # Starts loading its network on another core.

    def similarity(self, probes: Vectors, photos: Vectors) -> Floats:
        """Return the similarity by which faces are judged: (p, d), (n, d) -> (p, n)."""
        return similarity(probes, photos, self.mirror, self.strangers)

    def directions(self, vectors: Vectors) -> Floats:
        """Return rows whose inner products are that similarity: (n, d) -> (n, d)."""
        return directions(vectors, self.mirror, self.strangers)


class Descriptor(Protocol):
    """Turns detected faces into vectors that can be compared across photos and releases.

    A descriptor is a frozen dataclass, whose fields are the settings that it obeys.
    """

    @property
    def traits(self) -> Traits:
        """What it needs and what it gives."""

    def describe(self, picture: Picture, detections: Sequence[Detection]) -> list[Face]:
        """Return a face, with its vector, for each detection."""
