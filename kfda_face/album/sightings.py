"""List the faces that `group` works on: each in a photo, and each person in a video once."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kfda_face.base.arrays import Indices, Mask, numbered
from kfda_face.faces.descriptors import Traits
from kfda_face.faces.face import Face, Scan
from kfda_face.gallery.identification import Matcher
from kfda_face.gallery.judging.tracks import tracks_of
from kfda_face.gallery.judging.verdicts import NOBODY
from kfda_face.gallery.model import Model
from kfda_face.media.sources import Source


class _Label(NamedTuple):
    """What `identify` says of a face."""

    name: str | None = None
    ignored: bool = False
    refused: frozenset[str] = frozenset()


@dataclass(frozen=True, eq=False)
class Sightings:
    """n faces, in the order of their files, with what a model says of them."""

    sources: list[Source]
    faces: list[Face]
    pictures: Indices  # A number for the photo or frame.
    by_name: dict[str, Indices]
    named: Mask
    ignored: Mask
    refused: list[frozenset[str]]  # The names that the user said each has not.

    @property
    def unknown(self) -> Mask:
        """Which faces are neither named nor ignored."""
        return ~(self.named | self.ignored)


def sightings_in(
    scanned: Sequence[tuple[Source, Scan]], traits: Traits, model: Model | None
) -> Sightings:
    """Return the faces to group. With a model, each has the name that `identify` gives it."""
    labels_of = _labels([scan for _, scan in scanned], model) if model else {}
    sources = []
    faces: list[Face] = []
    pictures = []
    labels = []
    rows_of = defaultdict(list)
    for number, (source, scan) in enumerate(scanned):
        theirs = labels_of.get(scan) or [_Label()] * len(scan.faces)
        for place in _places(scan, theirs, traits):
            label = theirs[place]
            if label.name is not None:
                rows_of[label.name].append(len(faces))
            sources.append(source)
            faces.append(scan.faces[place])
            pictures.append((number, scan.faces[place].time))
            labels.append(label)
    return Sightings(
        sources,
        faces,
        numbered(pictures),
        {name: np.array(rows) for name, rows in rows_of.items()},
        np.array([label.name is not None for label in labels], bool),
        np.array([label.ignored for label in labels], bool),
        [label.refused for label in labels],
    )


def each_person_once(scan: Scan, traits: Traits) -> Sequence[Face]:
    """Return a photo's faces, or the most typical face of each person in a video."""
    return [scan.faces[place] for place in _places(scan, [_Label()] * len(scan.faces), traits)]


def _places(scan: Scan, labels: Sequence[_Label], traits: Traits) -> Sequence[int]:
    """In a video, take one face for each name, and one for each track that mostly has none."""
    if not scan.faces or scan.faces[0].time is None:
        return range(len(scan.faces))
    named: dict[str, int] = {}
    unnamed = []
    for track in tracks_of(scan.faces, traits):
        nameless = []
        for place in track.tolist():
            name = labels[place].name
            if name is None:
                nameless.append(place)
            else:
                named.setdefault(name, place)
        if 2 * len(nameless) >= len(track):
            unnamed.append(max(nameless, key=lambda place: labels[place].ignored))
    return sorted([*named.values(), *unnamed])


def _labels(scans: Sequence[Scan], model: Model) -> dict[Scan, list[_Label]]:
    labels: dict[Scan, list[_Label]] = {}
    for judged, all_said, verdicts in Matcher(model).verdicts(scans):
        found = []
        people = verdicts.people.tolist()
        for said, person, reason in zip(all_said, people, verdicts.reasons, strict=True):
            name = None if person == NOBODY else model.people[person]
            if said and said.name is not None:
                found.append(_Label(said.name))
            elif said:
                found.append(_Label(name, said.nobody, said.excluded))
            else:
                found.append(_Label(name, reason == "ignored"))
        each = iter(found)
        labels |= {scan: [next(each) for _ in scan.faces] for scan in judged}
    return labels
