"""A data set as the protocols see it: numbered images with labels."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import xxhash

from kfda_face.base.arrays import Indices, numbered, repeated
from kfda_face.faces.face import Scan
from kfda_face.gallery.near_duplicates import duplicate_groups
from kfda_face.media.datasets.dataset import Dataset
from kfda_face.media.walking import natural_key


@dataclass(frozen=True, eq=False)
class Samples:
    """The images of one data set, in the order of its listing."""

    name: str
    dataset: Dataset
    people: list[str]
    labels: Indices  # (n,) into `people`
    images: Indices  # (n,) equal for identical pixels
    fingerprint: str  # Of the labels and pixels, whatever their order.

    @classmethod
    def of(
        cls, name: str, dataset: Dataset, scans: Sequence[Scan], others: Iterable[str] = ()
    ) -> Samples:
        """Number the people, with any `others` who have no image here, and the images."""
        people = sorted({*dataset.people, *others}, key=natural_key)
        labels = numbered([*people, *dataset.people])[len(people) :]
        exact = dataset.vectors is not None  # Nothing says how near two feature vectors may be.
        images = numbered(scan.digest for scan in scans) if exact else duplicate_groups(scans)
        content = sorted(zip(dataset.people, (scan.digest for scan in scans), strict=True))
        fingerprint = xxhash.xxh3_128_hexdigest(json.dumps(content).encode())
        return cls(name, dataset, people, labels, images, fingerprint)

    def duplicates(self) -> list[list[int]]:
        """Return the groups of samples that have the same pixels."""
        return repeated(self.images.tolist())

    def by_name(self) -> Indices:
        """Return all samples in the natural order of their names."""
        names = self.dataset.short_names
        return np.array(sorted(range(len(names)), key=lambda index: natural_key(names[index])))
