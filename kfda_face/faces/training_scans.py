"""Scan a set of training images: settle their framing, then describe each accordingly."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from kfda_face.base.errors import DataError
from kfda_face.base.workers import Workers
from kfda_face.faces.descriptors.crops import CropDescriptor
from kfda_face.faces.face import Detection, Scan
from kfda_face.faces.framing import Framing, Look, frame
from kfda_face.faces.scanning import CROP_SLACK, Scanner, average_of
from kfda_face.media.sources import Source


def scan_training_set(
    sources: Sequence[Source], scanner: Scanner, workers: Workers
) -> tuple[Framing, list[Scan]]:
    """Return the framing, and every image as a model with that framing would describe it."""
    scanner = replace(scanner, digests=True, training=True)
    may_be_crops = scanner.find_faces != "always" or scanner.detector is None
    if not (may_be_crops and isinstance(scanner.descriptor, CropDescriptor)):
        return scanner.framing, list(scanner.scan(sources, workers))
    framing, looks = frame(sources, scanner.detector, workers)
    scanner = replace(scanner, framing=framing)
    if framing.crop_size:
        return framing, _scan_crops(sources, looks, scanner, framing.crop_size, workers)
    seen = [(source, look.detections) for source, look in zip(sources, looks, strict=True)]
    return framing, list(
        workers.map(partial(_scan, scanner), seen, "photo", scanner.processes_from)
    )


def _scan(scanner: Scanner, seen: tuple[Source, list[Detection] | None]) -> Scan:
    return scanner(*seen)


def _scan_crops(
    sources: Sequence[Source],
    looks: Sequence[Look],
    scanner: Scanner,
    usual: tuple[int, int],
    workers: Workers,
) -> list[Scan]:
    """Describe the usual crops whole, then cut the other images to be like their average."""
    if scanner.descriptor.traits.length is None:
        _refuse_mixed_sizes(sources, looks, usual)
    sizes = {i: look.size for i, look in enumerate(looks) if look.size and look.is_crop}
    plain = [i for i, size in sizes.items() if max(size) <= CROP_SLACK * max(usual)]
    whole = replace(scanner, find_faces="never").scan([sources[i] for i in plain], workers)
    described = dict(zip(plain, whole, strict=True))
    scans = {i: scan for i, scan in described.items() if scanner.takes_whole(sizes[i])}
    if rest := [index for index in range(len(sources)) if index not in scans]:
        ordered = sorted(described.values(), key=lambda scan: (scan.size, scan.digest))
        if vectors := [scan.faces[0].vector for scan in ordered if scan.faces]:
            scanner = replace(scanner, average=average_of(vectors))
        scans |= zip(rest, scanner.scan([sources[i] for i in rest], workers), strict=True)
    return [scans[index] for index in range(len(sources))]


def _refuse_mixed_sizes(
    sources: Sequence[Source], looks: Sequence[Look], usual: tuple[int, int]
) -> None:
    for source, (size, _) in zip(sources, looks, strict=True):
        if size and size != usual:
            raise DataError(
                "The descriptor needs one size of image, but {} is {}x{} and others {}x{}.".format(
                    source.file, *size, *usual
                ),
                "Resize them, or use a descriptor that resizes.",
            )
