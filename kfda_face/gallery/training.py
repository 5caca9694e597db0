"""Train a model from labelled images."""

import os
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

from kfda_face.base.errors import DataError, ModelError, SettingError
from kfda_face.base.text import some_of
from kfda_face.base.workers import Workers
from kfda_face.faces.face import Scan
from kfda_face.faces.training_scans import scan_training_set
from kfda_face.gallery.choosing import choose
from kfda_face.gallery.identity import stored_digests
from kfda_face.gallery.model import Entry, Model, Photo, Setup, build_model
from kfda_face.gallery.model_file import load
from kfda_face.gallery.notices import training_notices
from kfda_face.gallery.owners import Owner, numbered_faces, owners_of, reason_unused
from kfda_face.gallery.storage import DEFAULT_MODEL, writing
from kfda_face.media.datasets.dataset import Dataset
from kfda_face.media.datasets.folders import list_folder
from kfda_face.media.datasets.labelled import Labelled, name_of, open_dataset
from kfda_face.media.sources import PathLike, Source
from kfda_face.media.walking import Skipped
from kfda_face.settings.auto import Choice
from kfda_face.settings.presets import DEFAULT, Config, Request
from kfda_face.settings.schema import Settings

_LOSS_REMEDY = "Add them to the folder, choose another --model, or pass --force to lose them."


@dataclass(frozen=True, eq=False)
class Training:
    """A model, with the files that did not go into it and anything else worth knowing."""

    model: Model
    skipped: list[Skipped]
    notes: list[str]
    sources: dict[str, Source]  # Where each photo came from, by its name in the model.


def train(
    faces: Labelled,
    model: PathLike | None = DEFAULT_MODEL,
    *,
    config: Config = DEFAULT,
    force: bool = False,
    names_from: str = "auto",
    workers: Workers | None = None,
    **overrides: Any,
) -> Training:
    """Train a model on labelled photos, and write it.

    Args:
        faces: A folder of people's folders or of tagged photos, a list of paths and labels, a
            .mat file, or a mapping from each name to that person's photos.
        model: The file to write; None to write nothing.
        config: A preset's name, a TOML file, or the settings that `tune` returns.
        force: Replace a file that is not a model, or a model with people or enrolled photos
            that the new one would lack.
        names_from: For a folder, "folders" or "tags". By default, the tags are learned only where
            they show that the folders are not people.
        workers: Where the work runs; by default on every core.
        **overrides: Settings, such as degree=3.

    Returns:
        The `.model`, the files `.skipped` with their reasons, and `.notes` worth reading.

    Example:
        >>> train({"alice": ["a1.jpg", "a2.jpg"], "bob": "bob/"}, None).model.people
        ['alice', 'bob']
    """
    request = Request.of(config, overrides)
    if names_from == "auto":
        dataset = open_dataset(faces, request.exclude)
    elif isinstance(faces, str | os.PathLike) and os.path.isdir(faces):
        dataset = list_folder(os.fsdecode(faces), request.exclude, names_from)
    else:
        raise SettingError("'names_from' is about a folder.", "Give a folder, or leave it out.")
    (choice,) = choose([request], dataset)
    with nullcontext() if model is None else writing(model) as store:
        old = None if force or model is None else _replaced(model)
        _refuse_loss_of_people(model, old, set(dataset.people))  # Before the slow part.
        setup, scans = describe_dataset(dataset, choice, workers or Workers())
        owners = owners_of(scans, dataset.people, choice.settings)
        entries, skipped, guesses = entries_from(dataset, scans, owners)
        if not entries:
            problem = f"No image in {name_of(faces)} can be used."
            raise DataError(problem, f"{skipped[0].file}: {skipped[0].reason}")
        photos = [photo for photo, _ in entries]
        sources = dict(zip(dataset.short_names, dataset.sources, strict=True))
        _refuse_loss_of_people(model, old, {photo.person for photo in photos})
        _refuse_loss_of_photos(model, old, photos, sources)
        changes, old = _changes(old, choice.settings), None  # Free it before the fit.
        trained = build_model(setup, entries)
        if store:
            store(trained)
    notes = [*dataset.notes, *guesses, *training_notices(trained, photos, model), *changes]
    if absent := sorted(set(dataset.people) - set(trained.people)):
        notes.append(f"Not enrolled, for lack of a usable photo: {some_of(absent)}.")
    return Training(trained, dataset.skipped + skipped, notes, sources)


def describe_dataset(
    dataset: Dataset, choice: Choice, workers: Workers, *, sketches: bool = False
) -> tuple[Setup, list[Scan]]:
    """Settle the framing, and scan every image as a model of this data set would."""
    settings = choice.settings
    framing, scans = scan_training_set(
        dataset.samples, settings.describer, settings.find_faces, workers, sketches=sketches
    )
    return Setup(settings, framing, os.path.basename(choice.config)), scans


def entries_from(
    dataset: Dataset, scans: Sequence[Scan], owners: Sequence[Owner]
) -> tuple[list[Entry], list[Skipped], list[str]]:
    """Return the person's face from each image, the images that gave none, and notes."""
    entries, skipped, notes = [], [], []
    for scan, person, name, (face, guessed) in zip(
        scans, dataset.people, dataset.short_names, owners, strict=True
    ):
        if face is None:
            skipped.append(Skipped(scan.file, reason_unused(scan)))
            continue
        entries.append((Photo(person, scan.digest, name), scan.faces[face].vector))
        if guessed:
            taken = f"In {scan.file}, face {face + 1} was taken for {person} as the most prominent."
            notes.append(f"{taken} {numbered_faces(scan)}")
    return entries, skipped, notes


def _replaced(path: PathLike) -> Model | None:
    try:
        return load(path) if os.path.exists(path) else None
    except ModelError as error:
        remedy = "Choose another --model, or pass --force to replace it."
        raise ModelError(error.problem, remedy) from None


def _changes(old: Model | None, settings: Settings) -> list[str]:
    before = (old.settings if old else settings).to_mapping()
    changed = ", ".join(f"{k} = {v}" for k, v in before.items() if v != getattr(settings, k))
    return [f"The model that was replaced had other settings: {changed}."] if changed else []


def _refuse_loss_of_people(path: object, old: Model | None, people: set[str]) -> None:
    if old and (lost := sorted(set(old.people) - people)):
        problem = f"{path} has people that the new model would lack: {some_of(lost)}."
        raise ModelError(problem, f"{_LOSS_REMEDY} After `kfda rename`, rename the folder too.")


def _refuse_loss_of_photos(
    path: object, old: Model | None, photos: Sequence[Photo], sources: Mapping[str, Source]
) -> None:
    if not (old and (enrolled := [photo for photo in old.photos if photo.enrolled])):
        return
    digests = stored_digests(old, [sources[p.source] for p in photos], [p.digest for p in photos])
    kept = {(photo.person, digest) for photo, digest in zip(photos, digests, strict=True)}
    if lost := [photo.source for photo in enrolled if (photo.person, photo.digest) not in kept]:
        problem = f"{path} has enrolled photos that the new model would lack: {some_of(lost)}."
        raise ModelError(problem, _LOSS_REMEDY)
