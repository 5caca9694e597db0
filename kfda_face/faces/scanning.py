"""From one photo to its faces, the same way for galleries and for probes."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import xxhash

from kfda_face.base.errors import ImageError, SettingError
from kfda_face.base.workers import Workers
from kfda_face.faces.descriptors import Descriptor
from kfda_face.faces.detectors import Detector
from kfda_face.faces.face import Detection, Face, Pose, Scan
from kfda_face.faces.sketches import sketch_of
from kfda_face.media.pictures import Picture
from kfda_face.media.sources import Source

FIND_FACES = ("auto", "always", "never")
LEAST_MIN_FACE = 10
SEARCHES_FOR_PROCESSES = 16
"""This many searches by a detector that holds the GIL repay starting processes."""


@dataclass(frozen=True, eq=False)
class Scanner(ABC):
    """Reads photos and describes their faces. `Framing.scanner` picks one of the two kinds."""

    descriptor: Descriptor
    find_faces: str = "auto"
    min_face: int | None = None  # The narrowest face to look for, if not the detector's usual.

    def __post_init__(self) -> None:
        if self.min_face is not None and not (self.min_face >= LEAST_MIN_FACE and self.detector):
            raise SettingError(
                f"'min_face' cannot be {self.min_face}.",
                f"Give {LEAST_MIN_FACE} or more, and only where faces are looked for.",
            )

    @abstractmethod
    def faces(self, picture: Picture) -> tuple[Face, ...]:
        """Find and describe every face, from left to right."""

    @abstractmethod
    def describe(self, picture: Picture, detections: Sequence[Detection]) -> tuple[Face, ...]:
        """Describe the faces at these places, in the same order."""

    @property
    @abstractmethod
    def recipe(self) -> str:
        """A hash of everything but the photo that decides which faces and vectors a scan has."""

    def __call__(self, source: Source) -> Scan:
        """Scan one photo. A bad one gives an error."""
        try:
            return self.scan_picture(source.file, source.read())
        except ImageError as error:
            return Scan(source.file, error=str(error))

    def scan_picture(self, file: str, picture: Picture) -> Scan:
        """Scan a photo or a video's frame. A bad one raises an `ImageError`."""
        faces = tuple(_sketched(face, picture) for face in self.faces(picture))
        return Scan(file, faces, picture.size, taken=picture.taken, fingerprint=picture.fingerprint)

    def scan(self, sources: Iterable[Source], workers: Workers) -> Iterator[Scan]:
        """Scan many photos, in order."""
        if load_ahead := self.descriptor.traits.load_ahead:
            load_ahead()  # While the first photo is decoded and searched.
        return workers.map(self, sources, "photo", self.processes_from)

    def detect(self, picture: Picture) -> list[Detection]:
        """Return the faces from left to right. With no detector, one face fills the frame."""
        if self.detector is None:
            return [Detection.at(Pose.filling(picture.size), picture.size)]
        return left_to_right(self.detector.detect(picture, guess=True, smallest=self.min_face))

    @property
    def detector(self) -> Detector | None:
        """The detector, unless none is to be used."""
        return None if self.find_faces == "never" else self.descriptor.traits.detector

    @property
    def processes_from(self) -> int | None:
        """How many photos repay starting processes; None if threads will do."""
        detector = self.descriptor.traits.detector
        return SEARCHES_FOR_PROCESSES if detector and detector.holds_gil else None

    def _recipe(self, search: object, size: tuple[int, int] | None, average: bytes = b"") -> str:
        # Indexes store this hash, so the text must never change.
        parts = (self.descriptor.traits.id, self.descriptor, search, self.min_face)
        text = f"({', '.join(map(repr, parts))}, Framing(crop_size={size}))"
        return xxhash.xxh3_64_hexdigest(text.encode() + average)


class PhotoScanner(Scanner):
    """Finds the faces in whole photos. It needs no gallery."""

    def faces(self, picture: Picture) -> tuple[Face, ...]:
        """Find and describe every face, from left to right."""
        return self.describe(picture, self.detect(picture))

    def describe(self, picture: Picture, detections: Sequence[Detection]) -> tuple[Face, ...]:
        """Describe the faces at these places, in the same order."""
        return tuple(self.descriptor.describe(picture, detections))

    @property
    def recipe(self) -> str:
        """A hash of everything but the photo that decides which faces and vectors a scan has."""
        return self._recipe(self.detector is not None, None)


def _sketched(face: Face, picture: Picture) -> Face:
    if face.detection is None:
        return face
    return replace(face, sketch=sketch_of(picture, face.detection.pose))


def left_to_right(detections: Iterable[Detection]) -> list[Detection]:
    """Put faces in the order in which users number them."""
    return sorted(detections, key=lambda detection: detection.pose)
