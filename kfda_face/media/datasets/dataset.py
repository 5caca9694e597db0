"""Labelled images, whatever kind of folder or file they are listed in."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from kfda_face.base.arrays import Floats
from kfda_face.media.sources import Source
from kfda_face.media.walking import Skipped


@dataclass(eq=False)
class Dataset:
    """Images with a person each, and what was noticed while listing them."""

    sources: list[Source] = field(default_factory=list)
    people: list[str] = field(default_factory=list)
    short_names: list[str] = field(default_factory=list)  # Free of where the data set lies.
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    vectors: Floats | None = None  # (n, d), if the samples are feature vectors and not images.

    def only(self, kept: Sequence[int]) -> Dataset:
        """Return these samples, with the same notes."""
        return replace(
            self,
            sources=[self.sources[index] for index in kept],
            people=[self.people[index] for index in kept],
            short_names=[self.short_names[index] for index in kept],
            vectors=None if self.vectors is None else self.vectors[kept],
        )

    def add(self, source: Source, person: str, short_name: str) -> None:
        """Append one image."""
        self.sources.append(source)
        self.people.append(person)
        self.short_names.append(short_name)
