"""Scan for a gallery of crops: take a crop whole, and crop a photo's faces to look like them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from kfda_face.base.arrays import Floats, Vectors
from kfda_face.base.errors import ImageError
from kfda_face.core.open_set.similarity import similarity
from kfda_face.faces.descriptors.crops import CropDescriptor
from kfda_face.faces.detectors import Detector
from kfda_face.faces.face import Detection, Face
from kfda_face.faces.scanning import Scanner, left_to_right
from kfda_face.media.pictures import Picture

CROP_SIDE = 200
"""Training images with no longer side than this are crops, and need no detector."""
PHOTO_SIDE = 400
"""Training images with a longer side than this must show a face."""
CROP_SHARE = 0.5
"""A lone face that covers this much of its image makes the image a crop."""
CROP_SLACK = 1.25
"""Among smaller crops, an image this many times their size gets a look all the same."""
CROP_SIMILARITY = 0.5
"""A frame this like a gallery's average crop is one such crop, and needs no detector."""
CROPS_FOR_PROCESSES = 1500


@dataclass(frozen=True, eq=False)
class CropScanner(Scanner):
    """Describes images as a gallery's crops were described."""

    descriptor: CropDescriptor
    size: tuple[int, int] = field(kw_only=True)  # The crops' usual width and height.
    average: Floats | None = field(default=None, kw_only=True)  # Their mean vector.
    training: bool = field(default=False, kw_only=True)  # Whether a large image must show a face.

    def faces(self, picture: Picture) -> tuple[Face, ...]:
        """Describe the whole frame if it is a crop, or else each face in it."""
        if self.detector and self.find_faces == "always":
            return self.describe(picture, self.detect(picture))
        whole = Face(self.descriptor.describe_crop(picture.grey))
        if self.detector is None or self.takes_whole(picture.size):
            self._check_size(picture)
            return (whole,)
        if self._is_like_the_average(whole.vector):
            return (whole,)
        found = faces_unless_crop(
            picture, self.detector, training=self.training, smallest=self.min_face
        )
        return (whole,) if found is None else self.describe(picture, found)

    def describe(self, picture: Picture, detections: Sequence[Detection]) -> tuple[Face, ...]:
        """Describe the crop of each face that is most like the gallery's average."""
        if self.average is None:
            return tuple(self.descriptor.describe(picture, detections))
        aspect = self.size[1] / self.size[0]
        return tuple(
            Face(self.descriptor.describe_like(picture, found, self.average, aspect), found)
            for found in detections
        )

    def takes_whole(self, size: tuple[int, int]) -> bool:
        """Say whether an image of this size is taken for a crop without a look."""
        if self.detector is None:
            return True
        largest = min(CROP_SIDE, CROP_SLACK * max(self.size))
        return self.find_faces == "auto" and max(size) <= largest

    @property
    def recipe(self) -> str:
        """A hash of everything but the photo that decides which faces and vectors a scan has."""
        average = b"" if self.average is None else self.average.tobytes()
        return self._recipe((self.find_faces, self.training), self.size, average)

    @property
    def processes_from(self) -> int | None:
        """How many photos repay starting processes."""
        return super().processes_from if self.find_faces == "always" else CROPS_FOR_PROCESSES

    def _is_like_the_average(self, vector: Vectors) -> bool:
        if self.average is None:
            return False
        alike = similarity(vector[None], self.average[None], self.descriptor.traits.mirror)
        return bool(alike[0, 0] >= CROP_SIMILARITY)

    def _check_size(self, picture: Picture) -> None:
        if self.descriptor.traits.length is None and picture.grey.size != self.size:
            sizes = (*picture.size, *self.size)
            raise ImageError(
                "It is {}x{} pixels, where this descriptor needs {}x{}.".format(*sizes),
                "Resize it, or use a descriptor that resizes.",
            )


def faces_unless_crop(
    picture: Picture, detector: Detector, *, training: bool, smallest: int | None = None
) -> list[Detection] | None:
    """Return the faces in a whole photo, or None if the picture seems to be a crop."""
    large = max(picture.size) > PHOTO_SIDE
    found = detector.detect(picture, guess=large, smallest=smallest)
    if not found:
        return [] if large and training else None  # Never enrol the scenery around a missed face.
    fills = len(found) == 1 and found[0].pose.share_of(picture.size) >= CROP_SHARE
    return None if fills else left_to_right(found)


def average_of(vectors: Sequence[Vectors] | Vectors) -> Floats:
    """Return the mean of up to a thousand vectors, taken evenly."""
    return np.asarray(np.mean(vectors[:: len(vectors) // 1000 + 1], axis=0, dtype=float))
