"""Labelled images, whatever kind of folder or file they are listed in."""

from dataclasses import dataclass, field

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

    def add(self, source: Source, person: str, short_name: str) -> None:
        """Append one image."""
        self.sources.append(source)
        self.people.append(person)
        self.short_names.append(short_name)
