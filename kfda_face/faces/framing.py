"""Whether a set of images holds crops or whole photos. No descriptor has a say in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from kfda_face.base.errors import ImageError
from kfda_face.base.workers import Workers
from kfda_face.faces.detectors import Detector
from kfda_face.faces.face import Detection
from kfda_face.media.pictures import Picture
from kfda_face.media.sources import Source

CROP_SIDE = 200
"""Training images with no longer side than this are crops, and need no detector."""
PHOTO_SIDE = 400
"""Training images with a longer side than this must show a face."""
CROP_SHARE = 0.5
"""A lone face that covers this much of its image makes the image a crop."""
PHOTO_SHARE = 0.25
"""With this share of whole photos, the crops among them are aligned too."""
SEARCHES_FOR_PROCESSES = 16


@dataclass(frozen=True)
class Framing:
    """Whether a gallery holds crops, described whole, or photos, from which faces are cut."""

    crop_size: tuple[int, int] | None = None  # The usual width and height; None for photos.

    @property
    def kind(self) -> str:
        """Either "crops" or "photos"."""
        return "crops" if self.crop_size else "photos"


class Look(NamedTuple):
    """An image's size, None if it is unreadable, and its faces, None if it is a crop."""

    size: tuple[int, int] | None
    detections: list[Detection] | None = None

    @property
    def is_crop(self) -> bool:
        """Whether the image is readable and is taken for one face."""
        return self.size is not None and self.detections is None


def frame(
    sources: Sequence[Source], detector: Detector | None, workers: Workers
) -> tuple[Framing, list[Look]]:
    """Decide the framing. Without a detector, every image is a crop."""
    looks = [Look(size_of(source)) for source in sources]
    if detector:
        large = [i for i, look in enumerate(looks) if look.size and max(look.size) > CROP_SIDE]
        searched = workers.map(
            partial(_look, detector), [sources[i] for i in large], "photo", SEARCHES_FOR_PROCESSES
        )
        for index, look in zip(large, searched, strict=True):
            looks[index] = look
    crops = sorted(look.size for look in looks if look.size and look.is_crop)
    readable = sum(look.size is not None for look in looks)
    if readable - len(crops) >= PHOTO_SHARE * readable:
        return Framing(), looks
    return Framing(crops[len(crops) // 2]), looks


def faces_unless_crop(
    picture: Picture, detector: Detector, *, training: bool, smallest: int | None = None
) -> list[Detection] | None:
    """Return the faces in a whole photo, or None if the picture seems to be a crop."""
    large = max(picture.size) > PHOTO_SIDE
    found = detector.detect(picture, guess=large, smallest=smallest)
    if not found:
        return [] if large and training else None  # Never enrol the scenery around a missed face.
    fills = len(found) == 1 and found[0].pose.share_of(picture.size) >= CROP_SHARE
    return None if fills else found


def size_of(source: Source) -> tuple[int, int] | None:
    """Return an image's size from its header, or None if that is unreadable."""
    try:
        return source.header.size
    except ImageError:
        return None


def _look(detector: Detector, source: Source) -> Look:
    try:
        picture = source.read()
        found = faces_unless_crop(picture, detector, training=True)
        return Look(picture.size, found)
    except ImageError:
        return Look(None)
