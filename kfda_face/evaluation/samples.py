"""A data set as the protocols see it: numbered images with labels."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import xxhash

from kfda_face.arrays import Indices
from kfda_face.config import Settings
from kfda_face.faces.datasets import list_faces
from kfda_face.faces.folders import natural_key
from kfda_face.faces.listing import Listing
from kfda_face.faces.paths import PathLike
from kfda_face.faces.scanning import Scan
from kfda_face.model import numbered, repeated
from kfda_face.survey import survey
from kfda_face.training import check_listing_fits
from kfda_face.workers import Workers


@dataclass(frozen=True, eq=False)
class Samples:
    """The images of one data set, in the order of its listing."""

    name: str
    listing: Listing
    people: list[str]
    labels: Indices  # (n,) into `people`
    images: Indices  # (n,) equal for identical pixels
    fingerprint: str  # Of the labels and pixels, whatever their order.

    @classmethod
    def of(cls, name: str, listing: Listing, scans: Sequence[Scan]) -> "Samples":
        """Give a listing's people and distinct images their numbers."""
        people = sorted(set(listing.people), key=natural_key)
        labels = numbered([*people, *listing.people])[len(people) :]
        images = numbered(scan.digest or f"unread {index}" for index, scan in enumerate(scans))
        content = sorted(zip(listing.people, (scan.digest for scan in scans), strict=True))
        fingerprint = xxhash.xxh3_128_hexdigest(json.dumps(content).encode())
        return cls(name, listing, people, labels, images, fingerprint)

    def duplicates(self) -> list[list[int]]:
        """Return the groups of samples that have the same pixels."""
        return repeated(self.images.tolist())

    def by_name(self) -> Indices:
        """Return all samples in the natural order of their names."""
        names = self.listing.short_names
        return np.array(sorted(range(len(names)), key=lambda index: natural_key(names[index])))


def read_samples(
    faces: PathLike, settings: Settings, workers: Workers
) -> tuple[Samples, list[Scan]]:
    """List and describe a data set under one config."""
    listing = list_faces(faces, settings.exclude)
    check_listing_fits(listing, settings)
    _, scans = survey(listing.sources, settings, workers)
    return Samples.of(os.fspath(faces), listing, scans), scans
