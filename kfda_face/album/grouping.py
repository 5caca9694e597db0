"""Group the faces in unsorted photos and videos by person."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from kfda_face.album.crops import CropsFolder, Sighting
from kfda_face.album.library import Library
from kfda_face.base.arrays import Indices, blocks, numbered
from kfda_face.base.errors import DataError, SettingError
from kfda_face.base.workers import Workers
from kfda_face.faces.descriptors import Traits
from kfda_face.faces.face import Face, Scan
from kfda_face.gallery.clustering import Clustering, majority
from kfda_face.gallery.model import Model
from kfda_face.gallery.model_file import as_model
from kfda_face.gallery.pairs import unlabelled_scanner
from kfda_face.media.sources import PathLike, Photos, Source
from kfda_face.media.walking import Skipped
from kfda_face.settings.auto import load_settings
from kfda_face.settings.presets import AUTO, DEFAULT, Config

MOST_CHOSEN = 12
TYPICAL = 0.8
"""Faces are chosen from this share of a group, the most typical, as any intruder is not."""
GOOD_WIDTH = 40
"""Narrower faces are chosen only where a group has too few others."""


@dataclass(frozen=True, eq=False)
class Group:
    """The faces that seem to show one person."""

    name: str  # As in person-001, or a name from the model.
    known: bool  # Whether the name is from the model.
    faces: list[Sighting]  # The most typical first.
    chosen: list[Sighting]  # A varied choice of the good ones, to train on.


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
        model: A model, or the path of one, whose people's groups then carry their names.
        index: A file in which to keep each file's faces, so that it is scanned only once.
        config: Without a model, the preset or TOML file that chooses the descriptor.
        min_face: The narrowest face to look for, in pixels.
        outputs: Other folders not to search, because the caller writes to them.
        workers: Where the work runs; by default on every core.

    Returns:
        The `.groups`, largest first, each with a `.name` and `.faces`; all the `.faces`, each with
        a `.file`, a `.box` and a `.group` or None; the files `.skipped`; and `.notes`.

    Example:
        >>> [(one.name, len(one.faces)) for one in group("album", output="people").groups]
        [('person-001', 212), ('person-002', 87)]
    """
    if model is not None and config != AUTO:
        raise SettingError("A model brings its own settings.", "Leave out --config or --model.")
    folder, workers = None if output is None else CropsFolder(output), workers or Workers()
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
    seen: list[tuple[Source, Face]] = []
    pictures, skipped, files = [], [], 0
    for number, (source, scan) in enumerate(library.scans(photos)):
        files += bool(scan.faces or not scan.error)
        skipped += [Skipped(scan.file, scan.error)] if scan.error else []
        for face in _each_person_once(scan, traits):
            seen.append((source, face))
            pictures.append((number, face.time))
    if not files:
        reasons = [f"{file}: {reason}" for file, reason in skipped[:1]] + library.notes
        raise DataError("No photo can be read.", " ".join(reasons) or "Give some photos.")
    groups, faces = _grouped(seen, numbered(pictures), traits, gallery) if seen else ([], [])
    if folder:
        skipped += folder.write([face for one in groups for face in one.chosen], workers)
    return Grouping(groups, faces, files, skipped, library.notes)


def _each_person_once(scan: Scan, traits: Traits) -> Sequence[Face]:
    """Return a photo's faces, or the most typical face of each person in a video."""
    if not scan.faces or scan.faces[0].time is None:
        return scan.faces
    tracks = Clustering(scan.faces, numbered(face.time for face in scan.faces), traits)
    return [scan.faces[i] for i in sorted(each[0] for each in tracks.complete(tracks.members()))]


def _grouped(
    seen: list[tuple[Source, Face]], pictures: Indices, traits: Traits, model: Model | None
) -> tuple[list[Group], list[Sighting]]:
    clustering = Clustering([face for _, face in seen], pictures, traits)
    known: dict[str, list[Indices]] = {}
    strangers = []
    clusters = clustering.members()
    for cluster, name in zip(clusters, _names(clusters, seen, model), strict=True):
        if name is not None:
            known.setdefault(name, []).append(cluster)
        elif np.ptp(clustering.copies[cluster]):  # A face and its copies are no group.
            strangers.append(cluster)
    members = clustering.complete([*map(np.concatenate, known.values()), *strangers])
    found = zip([*known, *[None] * len(strangers)], members, strict=True)

    faces = [Sighting(source, face, None) for source, face in seen]
    free, groups = _free_names(len(strangers), model.people if model else []), []
    for name, rows in sorted(found, key=lambda one: (-len(one[1]), one[1].min())):
        label = name or next(free)
        for row in rows.tolist():
            faces[row] = Sighting(faces[row].source, faces[row].face, label)
        chosen = [faces[row] for row in _varied(rows, faces, clustering)]
        groups.append(Group(label, name is not None, [faces[row] for row in rows], chosen))
    return groups, faces


def _names(
    clusters: list[Indices], seen: list[tuple[Source, Face]], model: Model | None
) -> list[str | None]:
    """Name each cluster in which the model takes most faces for one person."""
    if model is None:
        return [None] * len(clusters)
    best, accepted = np.empty(len(seen), np.intp), np.empty(len(seen), bool)
    for part in blocks(len(seen), 4096):
        scores, accepted[part] = model.judge(np.array([face.vector for _, face in seen[part]]))
        best[part] = scores.argmax(axis=1)
    people = (majority(best[cluster], accepted[cluster]) for cluster in clusters)
    return [None if person is None else model.people[person] for person in people]


def _free_names(needed: int, taken: list[str]) -> Iterator[str]:
    """Yield person-001 and so on, with enough digits to sort, but no name that a model has."""
    digits, used = max(len(str(needed)), 3), {name.casefold() for name in taken}
    return (name for n in count(1) if (name := f"person-{n:0{digits}}") not in used)


def _varied(rows: Indices, faces: list[Sighting], clustering: Clustering) -> list[int]:
    """Choose the most typical good face, then again and again the one least like any chosen."""
    rows = rows[clustering.clear[rows]]
    rows = rows[np.sort(np.unique(clustering.copies[rows], return_index=True)[1])]
    rows = rows[: max(MOST_CHOSEN, round(TYPICAL * len(rows)))]
    small = np.array(
        [(box := faces[row].box) is not None and box.width < GOOD_WIDTH for row in rows]
    )
    rows = rows[np.argsort(small, kind="stable")][: max(MOST_CHOSEN, (~small).sum())]
    vectors, chosen = clustering.rows[rows], [0]
    nearest = np.full(len(rows), -np.inf)
    while len(chosen) < min(MOST_CHOSEN, len(rows)):
        nearest = np.maximum(nearest, vectors @ vectors[chosen[-1]])
        nearest[chosen] = np.inf
        chosen.append(int(nearest.argmin()))
    return [int(row) for row in rows[chosen]]
