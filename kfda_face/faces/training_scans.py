"""Scan a training set: decide once whether it holds crops or photos, then describe it so."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from kfda_face.base.errors import DataError, ImageError
from kfda_face.base.workers import Workers
from kfda_face.faces.crop_scanning import (
    CROP_SIDE,
    CROP_SLACK,
    CropScanner,
    average_of,
    faces_unless_crop,
)
from kfda_face.faces.descriptors import Descriptor
from kfda_face.faces.descriptors.crops import CropDescriptor
from kfda_face.faces.detectors import Detector
from kfda_face.faces.face import Detection, Scan
from kfda_face.faces.framing import Framing
from kfda_face.faces.sample_scans import SampleScanner
from kfda_face.faces.scanning import SEARCHES_FOR_PROCESSES, PhotoScanner
from kfda_face.media.datasets.dataset import Sample
from kfda_face.media.sources import Source

PHOTO_SHARE = 0.25
"""With this share of whole photos, the crops among them are aligned too."""


class _Look(NamedTuple):
    """A sample's size, None if it is unreadable, and its faces, None if it is a crop."""

    sample: Sample
    size: tuple[int, int] | None
    detections: list[Detection] | None = None

    @property
    def crop_size(self) -> tuple[int, int] | None:
        return self.size if self.detections is None else None


def scan_training_set(
    samples: Sequence[Sample],
    descriptor: Descriptor,
    find_faces: str,
    workers: Workers,
    *,
    sketches: bool = False,
) -> tuple[Framing, list[Scan]]:
    """Return the framing, and every sample as a model with that framing would describe it."""
    as_photos = SampleScanner(PhotoScanner(descriptor, find_faces), sketches)
    detector = as_photos.scanner.detector
    if not isinstance(descriptor, CropDescriptor) or (detector and find_faces == "always"):
        return Framing(), as_photos.scan(samples, workers)
    looks = _look_at_all(samples, detector, workers)
    size = _usual_crop_size(looks)
    if size is None:
        scan = partial(_scan_again, as_photos)
        scans = workers.map(scan, looks, "photo", as_photos.scanner.processes_from)
        return Framing(), list(scans)
    scanner = CropScanner(descriptor, find_faces, size=size, training=True)
    return Framing(size), _scan_crops(looks, scanner, sketches, workers)


def size_of(source: Source) -> tuple[int, int] | None:
    """Return an image's size from its header, or None if that is unreadable."""
    try:
        return source.header.size
    except ImageError:
        return None


def _look_at_all(
    samples: Sequence[Sample], detector: Detector | None, workers: Workers
) -> list[_Look]:
    """Search the images that are too large to be crops for certain."""
    looks = [_Look(sample, size_of(sample.source)) for sample in samples]
    if detector:
        large = [i for i, look in enumerate(looks) if look.size and max(look.size) > CROP_SIDE]
        sources = [samples[index].source for index in large]
        searched = workers.map(partial(_search, detector), sources, "photo", SEARCHES_FOR_PROCESSES)
        for index, (size, detections) in zip(large, searched, strict=True):
            looks[index] = _Look(samples[index], size, detections)
    return looks


def _search(
    detector: Detector, source: Source
) -> tuple[tuple[int, int] | None, list[Detection] | None]:
    try:
        picture = source.read()
        found = faces_unless_crop(picture, detector, training=True)
        return picture.size, found
    except ImageError:
        return None, None


def _usual_crop_size(looks: Sequence[_Look]) -> tuple[int, int] | None:
    """Return the median size of the crops, or None if too many of the images are whole photos."""
    crops = sorted(look.crop_size for look in looks if look.crop_size)
    readable = sum(look.size is not None for look in looks)
    if readable - len(crops) >= PHOTO_SHARE * readable:
        return None
    return crops[len(crops) // 2]


def _scan_again(scanner: SampleScanner, look: _Look) -> Scan:
    return scanner(look.sample, look.detections)


def _scan_crops(
    looks: Sequence[_Look], scanner: CropScanner, sketches: bool, workers: Workers
) -> list[Scan]:
    """Describe the usual crops whole, then crop the other images to be like their average."""

    def scan(own: CropScanner, indices: Sequence[int]) -> dict[int, Scan]:
        samples = [looks[index].sample for index in indices]
        scans = SampleScanner(own, sketches).scan(samples, workers)
        return dict(zip(indices, scans, strict=True))

    if scanner.descriptor.traits.length is None:
        _refuse_mixed_sizes(looks, scanner.size)
    sizes = {index: look.crop_size for index, look in enumerate(looks) if look.crop_size}
    usual = [index for index, size in sizes.items() if max(size) <= CROP_SLACK * max(scanner.size)]
    whole = scan(replace(scanner, find_faces="never"), usual)
    scans = {index: whole[index] for index in usual if scanner.takes_whole(sizes[index])}
    if rest := [index for index in range(len(looks)) if index not in scans]:
        # Sorted, so that the order of the files cannot matter.
        ordered = sorted(whole.values(), key=lambda one: (one.size, one.digest))
        vectors = [one.faces[0].vector for one in ordered if one.faces]
        scans |= scan(replace(scanner, average=average_of(vectors) if vectors else None), rest)
    return [scans[index] for index in range(len(looks))]


def _refuse_mixed_sizes(looks: Sequence[_Look], usual: tuple[int, int]) -> None:
    for sample, size, _ in looks:
        if size and size != usual:
            raise DataError(
                "The descriptor needs one size of image, but {} is {}x{} and others {}x{}.".format(
                    sample.source.file, *size, *usual
                ),
                "Resize them, or use a descriptor that resizes.",
            )
