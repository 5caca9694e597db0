"""Scan a set of training images: settle their framing, and pick the person's face in each."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from kfda_face.arrays import Floats, Vectors, likeness
from kfda_face.config import Settings
from kfda_face.errors import DataError
from kfda_face.faces import learned
from kfda_face.faces.scanning import CROP_SIDE, Framing, Scan, Scanner, Source
from kfda_face.workers import Workers

PHOTO_SHARE = 0.25
"""With this share of whole photos, the crops among them are aligned too."""
DOMINANCE = 2.5
NO_FACE = "No face was found. Use a photo in which the face is upright, frontal and larger."
SEVERAL_FACES = "It shows several faces and none is clearly this person's. Crop it."


def scanner_for(
    settings: Settings, framing: Framing | None = None, average: Floats | None = None
) -> Scanner:
    """Return the scanner for these settings, having checked that it can run."""
    if settings.describer.learned:
        learned.require()
    return Scanner(settings.describer, settings.find_faces, framing, average)


def survey(
    sources: Sequence[Source], settings: Settings, workers: Workers
) -> tuple[Framing, list[Scan]]:
    """Decide whether the images are crops or photos, and describe them all that way."""
    scans = list(workers.map(scanner_for(settings), sources, "photo"))
    readable = [index for index, scan in enumerate(scans) if not scan.error]
    crops = [i for i in readable if scans[i].faces and scans[i].faces[0].box is None]
    average = None
    if len(readable) - len(crops) >= PHOTO_SHARE * len(readable):
        framing, again = Framing(), crops
    else:
        sizes = sorted(scans[index].size for index in crops)
        if settings.descriptor == "raw" and sizes[0] != sizes[-1]:
            raise _mixed_sizes([scans[index] for index in crops])
        framing = Framing(sizes[len(sizes) // 2])
        oversized = max(CROP_SIDE, 2 * max(sizes[len(sizes) // 2]))
        usual = {
            i for i in crops if max(scans[i].size) <= oversized or settings.find_faces == "never"
        }
        if again := [index for index in readable if index not in usual]:
            ordered = sorted(usual, key=lambda index: scans[index].digest)
            average = average_of([scans[index].faces[0].descriptor for index in ordered])
    scanner = replace(scanner_for(settings, framing, average), training=True)
    rescanned = workers.map(scanner, [sources[index] for index in again], "photo")
    for index, scan in zip(again, rescanned, strict=True):
        scans[index] = scan
    return framing, scans


def average_of(descriptors: Sequence[Vectors] | Vectors) -> Floats:
    """Return the mean of up to about a thousand descriptors, taken evenly."""
    return np.asarray(np.mean(descriptors[:: len(descriptors) // 1000 + 1], axis=0, dtype=float))


def choose_faces(
    scans: Sequence[Scan],
    people: Sequence[str],
    settings: Settings,
    known: Mapping[str, Sequence[Vectors]] | None = None,
) -> list[int | None]:
    """Return which face in each training photo is its person's, or None if that is not clear.

    known: descriptors already enrolled, by person.
    """
    chosen = [_dominant(scan) for scan in scans]
    sure = defaultdict(list, {person: list(rows) for person, rows in (known or {}).items()})
    for scan, person, index in zip(scans, people, chosen, strict=True):
        if index is not None:
            sure[person].append(scan.faces[index].descriptor)
    return [
        _best_fit(scan, sure[person], settings) if index is None else index
        for scan, person, index in zip(scans, people, chosen, strict=True)
    ]


def reason_unused(scan: Scan) -> str:
    """Say why `choose_faces` chose no face."""
    return scan.error or (SEVERAL_FACES if scan.faces else NO_FACE)


def _dominant(scan: Scan) -> int | None:
    """Return the only face, or one that is far more central and large than every other."""
    boxes = [face.box for face in scan.faces if face.box]
    if len(boxes) < 2:
        return 0 if scan.faces else None
    weights = [box.width * box.height / (0.3 + box.off_centre(scan.size)) for box in boxes]
    *_, second, first = sorted(weights)
    index = weights.index(first)
    return index if first >= DOMINANCE * second and index == scan.central else None


def _best_fit(scan: Scan, photos: Sequence[Vectors], settings: Settings) -> int | None:
    """Return the face that is like the person's other photos, if no other comes close."""
    if len(scan.faces) < 2 or not photos:
        return None
    faces = np.array([face.descriptor for face in scan.faces])
    alike = likeness(faces, np.array(photos), settings.describer.mirror).max(axis=1)
    *_, second, first = sorted(alike.tolist())
    prior = settings.prior
    clear = first >= prior.stranger - 2 * prior.slope and first - second >= 2 * prior.slope
    return int(alike.argmax()) if clear else None


def _mixed_sizes(scans: list[Scan]) -> DataError:
    first = scans[0]
    other = next(scan for scan in scans if scan.size != first.size)
    return DataError(
        "The 'raw' descriptor needs images of one size, but {} is {}x{} and {} is {}x{}.".format(
            first.file, *first.size, other.file, *other.size
        ),
        "Resize them, or use descriptor 'pixels'.",
    )
