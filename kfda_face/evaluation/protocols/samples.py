"""A data set as the protocols see it: numbered images with labels."""

import json
import re
import unicodedata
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
    digests: list[str]  # Of each one's pixels or vector.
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
        digests = [scan.digest for scan in scans]
        content = sorted(zip(dataset.people, digests, strict=True))
        fingerprint = xxhash.xxh3_128_hexdigest(json.dumps(content).encode())
        return cls(name, dataset, people, labels, images, digests, fingerprint)

    def duplicates(self) -> list[list[int]]:
        """Return the groups of samples that have the same pixels."""
        return repeated(self.images.tolist())

    @property
    def notes(self) -> list[str]:
        """What was noticed while listing them, and the names that may be one person's."""
        folded = (
            unicodedata.normalize("NFKC", name).casefold().rstrip(".") for name in self.people
        )
        alike = [" and ".join(self.people[j] for j in group) for group in repeated(folded)]
        advice = "differ only in case, width or a full stop, and count as two people."
        return [*self.dataset.notes, *(f"{names} {advice}" for names in alike)]

    @property
    def are_anonymous(self) -> bool:
        """Whether the samples have only their places for names, as the rows of a matrix do."""
        return all(re.search(r"(#\d+|<photo \d+>)$", name) for name in self.dataset.short_names)

    def by_name(self) -> Indices:
        """Return all samples in an order that the order of the listing has no part in."""
        people = self.dataset.people
        names = people if self.are_anonymous else self.dataset.short_names
        contents: Sequence[str | int] = self.digests
        if self.are_anonymous and self.dataset.vectors is not None:
            # In order of their numbers, which a change of unit keeps.
            contents = np.unique(self.dataset.vectors, axis=0, return_inverse=True)[1].tolist()
        keys = list(zip(map(natural_key, names), names, people, contents, strict=True))
        return np.array(sorted(range(len(keys)), key=keys.__getitem__))
