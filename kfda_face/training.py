"""Train a model from labelled images."""

import os
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

from kfda_face.arrays import Vectors
from kfda_face.config import Settings
from kfda_face.errors import DataError, ImageError, ModelError
from kfda_face.face_choice import choose_faces, reason_unused
from kfda_face.faces.datasets import list_faces
from kfda_face.faces.listing import Listing, Skipped
from kfda_face.faces.scanning import Scan, Source
from kfda_face.memory import check_memory
from kfda_face.model import Model, Photo, build_model, repeated
from kfda_face.model_file import load
from kfda_face.presets import DEFAULT, Config, load_settings
from kfda_face.storage import DEFAULT_MODEL, writing
from kfda_face.survey import survey
from kfda_face.text import count_of, some_of
from kfda_face.workers import Workers


@dataclass(frozen=True, eq=False)
class Training:
    """A model, with the files that did not go into it and anything else worth knowing."""

    model: Model
    skipped: list[Skipped]
    notes: list[str]
    sources: dict[str, Source]  # Where each photo came from, by its name in the model.


def train(
    faces: str | os.PathLike[str],
    model: str | os.PathLike[str] | None = DEFAULT_MODEL,
    *,
    config: Config = DEFAULT,
    force: bool = False,
    workers: Workers | None = None,
    **overrides: Any,
) -> Training:
    """Train on a folder, list or .mat file, and write the file `model` unless that is None.

    `overrides` are settings, such as degree=3. Without `force`, a file that is not a model is
    never replaced, nor a model with people or enrolled photos that the new one would lack.
    """
    settings = load_settings(config, **overrides)
    listing = list_faces(faces, settings.exclude)
    check_listing_fits(listing, settings)
    with nullcontext() if model is None else writing(model) as store:
        before, earlier = ((), settings) if force or model is None else _contents(model, settings)
        _refuse_loss(model, before, set(listing.people), None)  # Before the slow part.
        framing, scans = survey(listing.sources, settings, workers or Workers())
        entries, skipped = entries_from(listing, scans, settings)
        if not entries:
            problem = f"No image in {faces} can be used"
            raise DataError(f"{problem}.", f"{skipped[0].file}: {skipped[0].reason}")
        photos = [photo for photo, _ in entries]
        _refuse_loss(model, before, {photo.person for photo in photos}, photos)
        trained = build_model(settings, framing, entries)
        if store:
            store(trained)
    notes = [*listing.notes, *copy_notes(photos)]
    if changed := [f"{k} = {v}" for k, v in vars(earlier).items() if v != getattr(settings, k)]:
        notes.append(f"The model that was replaced had other settings: {', '.join(changed)}.")
    if absent := sorted(set(listing.people) - set(trained.people)):
        notes.append(f"Not enrolled, for lack of a usable photo: {some_of(absent)}.")
    sources = dict(zip(listing.short_names, listing.sources, strict=True))
    return Training(trained, listing.skipped + skipped, notes, sources)


def check_listing_fits(listing: Listing, settings: Settings) -> None:
    """Refuse at once a set of images that would not fit in memory."""
    try:
        frame = listing.sources[0].read().size if settings.descriptor == "raw" else (0, 0)
    except ImageError:
        frame = (0, 0)
    length = settings.describer.length(frame)
    check_memory(settings, len(listing.sources), len(set(listing.people)), length)


def entries_from(
    listing: Listing,
    scans: Sequence[Scan],
    settings: Settings,
    known: Mapping[str, Sequence[Vectors]] | None = None,
) -> tuple[list[tuple[Photo, Vectors]], list[Skipped]]:
    """Return the person's face from each image, and the images that gave none."""
    entries, skipped = [], []
    chosen = choose_faces(scans, listing.people, settings, known)
    for scan, person, name, face in zip(
        scans, listing.people, listing.short_names, chosen, strict=True
    ):
        if face is None:
            skipped.append(Skipped(scan.file, reason_unused(scan)))
        else:
            entries.append((Photo(person, scan.digest, name), scan.faces[face].descriptor))
    return entries, skipped


def copy_notes(photos: Sequence[Photo]) -> list[str]:
    """Count the repeated images, and name those that are filed under two people."""
    groups = [[photos[i] for i in group] for group in repeated(photo.digest for photo in photos)]
    shared = [group for group in groups if len({photo.person for photo in group}) > 1]
    notes = [
        f"One image is filed under several people: {some_of([photo.source for photo in group])}."
        for group in shared
    ]
    if repeats := sum(len(group) - len({photo.person for photo in group}) for group in groups):
        notes.append(f"Found {count_of(repeats, 'duplicate image')}; `kfda audit` lists them.")
    return notes


def _contents(path: str | os.PathLike[str], new: Settings) -> tuple[tuple[Photo, ...], Settings]:
    """Return the photos and settings that writing to `path` would replace."""
    if not os.path.exists(path):
        return (), new
    try:
        old = load(path)
    except ModelError as error:
        remedy = "Choose another --model, or pass --force to replace it."
        raise ModelError(error.problem, remedy) from None
    return old.photos, old.settings


def _refuse_loss(
    path: object, before: Sequence[Photo], people: set[str], photos: Sequence[Photo] | None
) -> None:
    remedy = "Add them to the folder, choose another --model, or pass --force to lose them."
    if lost := sorted({photo.person for photo in before} - people):
        raise ModelError(
            f"{path} has people that the new model would lack: {some_of(lost)}.", remedy
        )
    if photos is None:
        return
    kept = {(photo.person, photo.digest) for photo in photos}
    if lost := [p.source for p in before if p.enrolled and (p.person, p.digest) not in kept]:
        problem = f"{path} has enrolled photos that the new model would lack: {some_of(lost)}."
        raise ModelError(problem, remedy)
