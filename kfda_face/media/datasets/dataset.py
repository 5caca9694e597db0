"""Labelled samples, whatever kind of folder or file they are listed in."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kfda_face.base.arrays import Floats
from kfda_face.media.datasets.pixel_scale import PixelScale
from kfda_face.media.sources import Source
from kfda_face.media.walking import Skipped
from kfda_face.media.xmp.tags import TaggedRegion


class Sample(NamedTuple):
    """A photo, and the face in it that its label is about."""

    source: Source
    region: TaggedRegion | None  # Where that face was tagged, upright; None if the photo must tell.


@dataclass(eq=False)
class Dataset:
    """Samples with a person each, and what was noticed while listing them."""

    samples: list[Sample] = field(default_factory=list)
    people: list[str] = field(default_factory=list)
    short_names: list[str] = field(default_factory=list)  # Free of where the data set lies.
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    vectors: Floats | None = None  # (n, d), if the samples are feature vectors and not images.
    columns: dict[str, list[str]] = field(default_factory=dict)  # A list's cells, by heading.
    feature_columns: tuple[str, ...] = ()  # The names of those that `vectors` came from.
    scale: PixelScale | None = None  # If the images were stored as numbers.

    @cached_property
    def sources(self) -> list[Source]:
        """Each sample's photo, for its name and pixels. To find its face, scan the sample."""
        return [sample.source for sample in self.samples]

    @property
    def vector_length(self) -> int | None:
        """How many features each sample has; None for images."""
        return None if self.vectors is None else int(self.vectors.shape[1])

    def followed_by(self, other: Dataset) -> Dataset:
        """Return the samples of both. The columns are the other's, and are empty for these."""
        blank = [""] * len(self.samples)
        both = Dataset(
            self.samples + other.samples,
            self.people + other.people,
            self.short_names + [f"test/{name}" for name in other.short_names],
            self.skipped + other.skipped,
            self.notes + other.notes,
            columns={heading: blank + cells for heading, cells in other.columns.items()},
        )
        if self.vectors is not None and other.vectors is not None:
            both.vectors = np.vstack([self.vectors, other.vectors])
        return both

    def only(self, kept: Sequence[int]) -> Dataset:
        """Return these samples, with the same notes."""
        return replace(
            self,
            samples=[self.samples[index] for index in kept],
            people=[self.people[index] for index in kept],
            short_names=[self.short_names[index] for index in kept],
            vectors=None if self.vectors is None else self.vectors[kept],
            columns={name: [cells[i] for i in kept] for name, cells in self.columns.items()},
        )

    def add(
        self, source: Source, person: str, short_name: str, region: TaggedRegion | None = None
    ) -> None:
        """Append one sample."""
        self.samples.append(Sample(source, region))
        self.people.append(person)
        self.short_names.append(short_name)
        vars(self).pop("sources", None)
