"""Scan a set of training images, and settle whether they are crops or photos."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kfda_face.arrays import Floats, Vectors
from kfda_face.config import Settings
from kfda_face.errors import DataError
from kfda_face.faces import learned
from kfda_face.faces.scanning import CROP_SLACK, Framing, Scan, Scanner, Source
from kfda_face.model import Model
from kfda_face.workers import Workers

PHOTO_SHARE = 0.25
"""With this share of whole photos, the crops among them are aligned too."""


def survey(
    sources: Sequence[Source], settings: Settings, workers: Workers
) -> tuple[Framing, list[Scan]]:
    """Decide the framing, and describe every image as a model with that framing would."""
    scanner = replace(_scanner(settings), training=True)
    scans = list(workers.map(scanner, sources, "photo", scanner.least_seconds))
    readable = [index for index, scan in enumerate(scans) if not scan.error]
    crops = [i for i in readable if scans[i].faces and scans[i].faces[0].box is None]
    if len(readable) - len(crops) >= PHOTO_SHARE * len(readable):
        framing, again = Framing(), crops
    else:
        ordered = sorted((scans[i] for i in crops), key=lambda scan: (scan.size, scan.digest))
        if settings.descriptor == "raw" and ordered[0].size != ordered[-1].size:
            raise _mixed_sizes(ordered[0], ordered[-1])
        usual = ordered[len(ordered) // 2].size
        alike = (scan for scan in ordered if max(scan.size) <= CROP_SLACK * max(usual))
        framing, average = Framing(usual), _average([scan.faces[0].descriptor for scan in alike])
        scanner = replace(scanner, framing=framing, average=average)
        again = [index for index in readable if not scanner.takes_whole(scans[index].size)]
    rescanned = workers.map(replace(scanner, framing=framing), [sources[i] for i in again], "photo")
    for index, scan in zip(again, rescanned, strict=True):
        scans[index] = scan
    return framing, scans


def scanner_of(model: Model, find_faces: str | None = None) -> Scanner:
    """Return the scanner that prepares a probe as the model's own photos were prepared."""
    settings = replace(model.settings, find_faces=find_faces) if find_faces else model.settings
    average = _average(model.descriptors) if model.framing.crop_size else None
    return replace(_scanner(settings), framing=model.framing, average=average)


def _scanner(settings: Settings) -> Scanner:
    if settings.describer.learned:
        learned.require()
    return Scanner(settings.describer, settings.find_faces)


def _average(descriptors: Sequence[Vectors] | Vectors) -> Floats:
    """Return the mean of up to a thousand descriptors, taken evenly."""
    return np.asarray(np.mean(descriptors[:: len(descriptors) // 1000 + 1], axis=0, dtype=float))


def _mixed_sizes(first: Scan, other: Scan) -> DataError:
    sizes = ("{} is {}x{}".format(scan.file, *scan.size) for scan in (first, other))
    return DataError(
        f"The 'raw' descriptor needs images of one size, but {' and '.join(sizes)}.",
        "Resize them, or use descriptor 'pixels'.",
    )
