"""Group the faces in unsorted photos and videos by person."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, islice

import numpy as np

from kfda_face.album.crops import CropsFolder, Sighting
from kfda_face.album.library import Library
from kfda_face.album.shots import is_one_shot
from kfda_face.album.sightings import Sightings, sightings_in
from kfda_face.base.arrays import Indices
from kfda_face.base.errors import DataError, SettingError
from kfda_face.base.workers import Workers
from kfda_face.core.open_set.similarity import directions
from kfda_face.faces.descriptors import Traits
from kfda_face.faces.face import Face
from kfda_face.gallery.answers.drawn import with_drawn
from kfda_face.gallery.judging.clustering import LINKING, sharpness_of
from kfda_face.gallery.judging.unnamed import Lookalikes, unnamed_groups
from kfda_face.gallery.model import Model
from kfda_face.gallery.pairs import unlabelled_scanner
from kfda_face.gallery.storage.model_file import as_model
from kfda_face.media.sources import PathLike, Photos
from kfda_face.media.walking import Skipped
from kfda_face.settings.auto import load_settings
from kfda_face.settings.presets import AUTO, DEFAULT, Config

MOST_CHOSEN = 12
TYPICAL = 0.8
"""Faces are chosen from this share of a group, the most typical, as any intruder is not."""
GOOD_WIDTH = 40
"""Narrower or blurred faces are chosen only where a group has too few others."""


@dataclass(frozen=True, eq=False)
class Group:
    """The faces that seem to show one person."""

    name: str  # As in person-001, or a name from the model.
    known: bool  # Whether the name is from the model.
    faces: list[Sighting]  # The most typical first.
    chosen: list[Sighting]  # A varied choice of the good ones, to train on.
    probably: list[str] = field(default_factory=list)  # Who else an unnamed group may be.


@dataclass(frozen=True, eq=False)
class Grouping:
    """What `group` found."""

    groups: list[Group]  # The largest first.
    faces: list[Sighting]  # In the order of the files, with those that joined nobody.
    files: int  # How many were read.
    skipped: list[Skipped]
    notes: list[str]


def group(
    photos: Photos,
    *,
    output: PathLike | None = None,
    model: Model | PathLike | None = None,
    unknown: bool = False,
    index: PathLike | None = None,
    config: Config = DEFAULT,
    min_face: int | None = None,
    outputs: Sequence[str] = (),
    workers: Workers | None = None,
) -> Grouping:
    """Group the faces in photos and videos by person.

    Args:
        photos: One or several files, folders, PIL images, arrays, bytes or open files.
        output: Write a folder of faces for each group here, which `train` takes as it is.
        model: A model, or the path of one, whose people are grouped as `identify` names them.
        unknown: Leave out the faces that the model names or ignores.
        index: A file in which to keep each file's faces, so that it is scanned only once.
        config: Without a model, the preset or TOML file that chooses the descriptor.
        min_face: The narrowest face to look for, in pixels.
        outputs: Other folders not to search, because the caller writes to them.
        workers: Where the work runs; by default on every core.

    Returns:
        The `.groups`, largest first, each with a `.name`, `.faces` and the other names that it
        `.probably` is; all the `.faces`, each with a `.file`, a `.box` and a `.group` or None; the
        files `.skipped`; and `.notes`.

    Example:
        >>> [(one.name, len(one.faces)) for one in group("album", output="people").groups]
        [('person-001', 212), ('person-002', 87)]
    """
    if model is not None and config != AUTO:
        raise SettingError("A model brings its own settings.", "Leave out --config or --model.")
    if unknown and model is None:
        raise SettingError("--unknown needs a model, to say who is known.", "Give --model too.")
    folder = None if output is None else CropsFolder(output)
    workers = workers or Workers()
    gallery = None if model is None else as_model(model)
    scanner = (
        gallery.scanner(min_face=min_face)
        if gallery
        else unlabelled_scanner(load_settings(config), min_face)
    )
    traits = scanner.descriptor.traits
    library = Library(
        scanner, index, [*outputs, *([os.fspath(folder.root)] if folder else [])], workers
    )
    scanned = list(library.scans(photos))
    skipped = [Skipped(scan.file, scan.error) for _, scan in scanned if scan.error]
    files = sum(bool(scan.faces or not scan.error) for _, scan in scanned)
    if not files:
        reasons = [f"{file}: {reason}" for file, reason in skipped[:1]] + library.notes
        raise DataError("No photo can be read.", " ".join(reasons) or "Give some photos.")
    if gallery:
        scanned = [(source, with_drawn(gallery, scanner, source, scan)) for source, scan in scanned]
    seen = sightings_in(scanned, traits, gallery)
    groups, faces = _grouped(seen, traits, gallery.names if gallery else [])
    if unknown:
        groups = [one for one in groups if not one.known]
        faces = [faces[row] for row in np.flatnonzero(seen.unknown)]
    if folder:
        skipped += folder.write([face for one in groups for face in one.chosen], workers)
    return Grouping(groups, faces, files, skipped, library.notes)


def _grouped(
    seen: Sightings, traits: Traits, taken: Iterable[str]
) -> tuple[list[Group], list[Sighting]]:
    """Return a group for each name and for each unnamed person, and every face."""
    known = {name: _typical_first(rows, seen.faces, traits) for name, rows in seen.by_name.items()}
    unnamed = [
        rows
        for rows in unnamed_groups(seen.faces, seen.pictures, traits, seen.named, seen.ignored)
        if not is_one_shot([(seen.sources[row], seen.faces[row]) for row in rows.tolist()])
    ]
    names = [*known, *islice(_free_names(len(unnamed), taken), len(unnamed))]
    members = [*known.values(), *unnamed]
    lookalikes = Lookalikes(seen.faces, seen.pictures, traits, members)

    faces = [Sighting(*both, None) for both in zip(seen.sources, seen.faces, strict=True)]
    groups = []
    for number in sorted(range(len(names)), key=lambda n: (-len(members[n]), members[n].min())):
        name = names[number]
        rows = members[number].tolist()
        for row in rows:
            faces[row] = Sighting(seen.sources[row], seen.faces[row], name)
        theirs = [faces[row] for row in rows]
        refused = set().union(*(seen.refused[row] for row in rows))
        likely = [] if name in known else [names[other] for other, _ in lookalikes.of(number)]
        probably = [other for other in likely if other not in refused]
        groups.append(Group(name, name in known, theirs, _varied(theirs, traits), probably))
    return groups, faces


def _typical_first(rows: Indices, faces: Sequence[Face], traits: Traits) -> Indices:
    vectors = traits.directions(np.array([faces[row].vector for row in rows.tolist()]))
    return np.asarray(rows[np.argsort(-(vectors @ vectors.mean(axis=0)), kind="stable")])


def _free_names(needed: int, taken: Iterable[str]) -> Iterator[str]:
    """Yield person-001 and so on, with enough digits to sort, but no name that a model has."""
    digits = max(len(str(needed)), 3)
    used = {name.casefold() for name in taken}
    names = (f"person-{number:0{digits}}" for number in count(1))
    return (name for name in names if name not in used)


def _varied(faces: list[Sighting], traits: Traits) -> list[Sighting]:
    """Choose the most typical good face, then again and again the one least like any chosen."""
    distinct: dict[bytes, Sighting] = {}
    for one in [one for one in faces if not one.face.doubt] or faces:
        distinct.setdefault(one.face.vector.tobytes(), one)
    typical = list(distinct.values())[: max(MOST_CHOSEN, round(TYPICAL * len(distinct)))]
    good = sum(not _is_poor(one.face, traits) for one in typical)
    typical.sort(key=lambda one: _is_poor(one.face, traits))
    del typical[max(MOST_CHOSEN, good) :]

    vectors = directions(np.array([one.face.vector for one in typical]), traits.mirror)
    chosen = [0]
    nearest = np.full(len(typical), -np.inf)
    while len(chosen) < min(MOST_CHOSEN, len(typical)):
        nearest = np.maximum(nearest, vectors @ vectors[chosen[-1]])
        nearest[chosen] = np.inf
        chosen.append(int(nearest.argmin()))
    return [typical[place] for place in chosen]


def _is_poor(face: Face, traits: Traits) -> bool:
    small = face.box is not None and face.box.width < GOOD_WIDTH
    return small or sharpness_of(face, traits) < LINKING
