"""From one photo to its faces, the same way for galleries and for probes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import xxhash
from PIL import Image

from kfda_face.base.arrays import Floats, Vectors
from kfda_face.base.errors import ImageError, SettingError
from kfda_face.base.workers import Workers
from kfda_face.core.open_set.similarity import similarity
from kfda_face.faces.descriptors import Descriptor
from kfda_face.faces.descriptors.crops import CropDescriptor
from kfda_face.faces.detectors import Detector
from kfda_face.faces.face import Box, Detection, Face, Pose, Scan
from kfda_face.faces.framing import CROP_SIDE, SEARCHES_FOR_PROCESSES, Framing, faces_unless_crop
from kfda_face.media.near_duplicates import sketch
from kfda_face.media.pictures import Picture
from kfda_face.media.sources import Source
from kfda_face.media.xmp.regions import Region

FIND_FACES = ("auto", "always", "never")
CROP_SLACK = 1.25
"""Among smaller crops, an image this many times their size gets a look all the same."""
CROP_SIMILARITY = 0.5
"""A frame this like a gallery's average crop is one such crop, and needs no detector."""
CROPS_FOR_PROCESSES = 1500
LEAST_MIN_FACE = 10


@dataclass(frozen=True, eq=False)
class Scanner:
    """Reads photos and describes their faces. `Scanner(descriptor)` needs no gallery."""

    descriptor: Descriptor
    find_faces: str = "auto"
    framing: Framing = field(default_factory=Framing)
    average: Floats | None = None  # The mean vector of a gallery of crops.
    digests: bool = False  # Whether scans carry each photo's identity.
    sketches: bool = False  # Whether they carry what finds its near copies.
    training: bool = False  # Whether a large image must show a face.
    min_face: int | None = None  # The narrowest face to look for, if not the detector's usual.

    def __post_init__(self) -> None:
        if self.min_face is not None and not (self.min_face >= LEAST_MIN_FACE and self.detector):
            raise SettingError(
                f"'min_face' cannot be {self.min_face}.",
                f"Give {LEAST_MIN_FACE} or more, and only where faces are looked for.",
            )

    def __call__(self, source: Source, detections: Sequence[Detection] | None = None) -> Scan:
        """Scan one photo, whose `detections` may be known. A bad one gives an error."""
        try:
            picture = source.read()
            if source.region:
                detections = self._tagged(picture, source.region, detections)
            faces = self._faces(picture) if detections is None else self._cut(picture, detections)
            digest = picture.digest if self.digests else ""
            scan = Scan(source.file, faces, picture.size, digest, tagged=bool(source.region))
            return replace(scan, sketch=sketch(_subject(picture, scan))) if self.sketches else scan
        except ImageError as error:
            return Scan(source.file, error=str(error))

    def scan(self, sources: Iterable[Source], workers: Workers) -> Iterator[Scan]:
        """Scan many photos, in order."""
        return workers.map(self, sources, "photo", self.processes_from)

    @property
    def detector(self) -> Detector | None:
        """The detector, unless none is to be used."""
        return None if self.find_faces == "never" else self.descriptor.traits.detector

    @property
    def recipe(self) -> str:
        """A hash of everything but the photo that decides which faces and vectors a scan has."""
        search = (self.find_faces, self.training) if self.framing.crop_size else bool(self.detector)
        parts = (self.descriptor.traits.id, self.descriptor, search, self.min_face, self.framing)
        average = b"" if self.average is None else self.average.tobytes()
        return xxhash.xxh3_64_hexdigest(repr(parts).encode() + average)

    @property
    def processes_from(self) -> int | None:
        """How many photos repay starting processes; None if threads will do."""
        if self.framing.crop_size and self.find_faces != "always":
            return CROPS_FOR_PROCESSES
        detector = self.descriptor.traits.detector
        return SEARCHES_FOR_PROCESSES if detector and detector.holds_gil else None

    def takes_whole(self, size: tuple[int, int]) -> bool:
        """Say whether an image of this size is taken for a crop without a look."""
        crop = self.framing.crop_size
        if crop is None or self.detector is None:
            return crop is not None
        return self.find_faces == "auto" and max(size) <= min(CROP_SIDE, CROP_SLACK * max(crop))

    def _faces(self, picture: Picture) -> tuple[Face, ...]:
        if self.framing.crop_size and isinstance(self.descriptor, CropDescriptor):
            return self._as_crops(picture, self.descriptor)
        if self.detector is None:
            return self._cut(picture, [Detection.at(Pose.filling(picture.size), picture.size)])
        return self._cut(picture, self.detector.detect(picture, guess=True, smallest=self.min_face))

    def _tagged(
        self, picture: Picture, region: Region, found: Sequence[Detection] | None
    ) -> list[Detection]:
        """Return the detection that best fits a tag, if any does."""
        size = picture.size
        if self.descriptor.traits.detector is None:
            raise ImageError("This descriptor cannot cut out a tagged face.", "Use another.")
        if self.detector is None:
            side = (region.width * size[0] * region.height * size[1]) ** 0.5
            return [Detection.at(Pose(region.x * size[0], region.y * size[1], side), size)]

        def fit(box: Box) -> float:
            return region.agreement(Region.around("", box, size))

        found = found or self.detector.detect(picture, guess=True, smallest=self.min_face)
        return sorted((one for one in found if fit(one.box)), key=lambda one: -fit(one.box))[:1]

    def _as_crops(self, picture: Picture, descriptor: CropDescriptor) -> tuple[Face, ...]:
        whole = descriptor.describe_crop(picture.grey)
        if self.detector is None or self.takes_whole(picture.size):
            self._check_own_size(picture)
            return (Face(whole),)
        if self.find_faces == "always":
            return self._cut(
                picture, self.detector.detect(picture, guess=True, smallest=self.min_face)
            )
        if self._like_the_average(whole):
            return (Face(whole),)
        found = faces_unless_crop(
            picture, self.detector, training=self.training, smallest=self.min_face
        )
        return (Face(whole),) if found is None else self._cut(picture, found)

    def _like_the_average(self, vector: Vectors) -> bool:
        if self.average is None:
            return False
        alike = similarity(vector[None], self.average[None], self.descriptor.traits.mirror)
        return bool(alike[0, 0] >= CROP_SIMILARITY)

    def _check_own_size(self, picture: Picture) -> None:
        wanted = self.framing.crop_size
        if self.descriptor.traits.length is None and wanted and picture.grey.size != wanted:
            raise ImageError(
                "It is {}x{} pixels, where this descriptor needs {}x{}.".format(
                    *picture.size, *wanted
                ),
                "Resize it, or use a descriptor that resizes.",
            )

    def _cut(self, picture: Picture, detections: Sequence[Detection]) -> tuple[Face, ...]:
        ordered, crop = sorted(detections, key=lambda found: found.pose), self.framing.crop_size
        if crop and self.average is not None and isinstance(self.descriptor, CropDescriptor):
            describe, aspect = self.descriptor.describe_like, crop[1] / crop[0]
            vectors = np.array(
                [describe(picture, found, self.average, aspect) for found in ordered]
            )
        else:
            vectors = self.descriptor.describe(picture, ordered)
        return tuple(map(Face, vectors, ordered, strict=True))


def _subject(picture: Picture, scan: Scan) -> Image.Image:
    """Return the picture or, if the central face is small, its surroundings: a scene may stay."""
    image, found = picture.grey, scan.faces[scan.central].detection if scan.faces else None
    if found is None or 4 * found.pose.size > min(picture.size):
        return image
    x, y, size, _ = found.pose.scaled(image.width / picture.size[0])
    return image.crop((x - size, y - size, x + size, y + size))


def average_of(vectors: Sequence[Vectors] | Vectors) -> Floats:
    """Return the mean of up to a thousand vectors, taken evenly."""
    return np.asarray(np.mean(vectors[:: len(vectors) // 1000 + 1], axis=0, dtype=float))
