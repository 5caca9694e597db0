"""Descriptors: a picture and its detections in; vectors out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from kfda_face.core.open_set.prior import Prior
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
    same_person: float  # Faces with this similarity, or groups with it on average, are one person.
    detector: Detector | None  # None if it never looks for faces.
    item_bytes: int = 4
    mirror: bool = False  # Whether vectors are folded, as `core.kernels.Kernel` explains.
    weights: tuple[Weights, ...] = ()
    extra: str | None = None  # An optional module, and the extra of that name that installs it.


class Descriptor(Protocol):
    """Turns detected faces into vectors that can be compared across photos and releases.

    A descriptor is a frozen dataclass, whose fields are the settings that it obeys.
    """

    @property
    def traits(self) -> Traits:
        """What it needs and what it gives."""

    def describe(self, picture: Picture, detections: Sequence[Detection]) -> list[Face]:
        """Return a face, with its vector, for each detection."""
