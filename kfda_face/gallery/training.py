"""Train a model from labelled images."""

import os
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kfda_face.base.errors import DataError, ModelError, SettingError
from kfda_face.base.text import count_of, some_of
from kfda_face.base.workers import Workers
from kfda_face.faces.face import Scan
from kfda_face.faces.training_scans import scan_training_set
from kfda_face.gallery.answers.answer import Answer, Answers
from kfda_face.gallery.answers.carrying import described_again
from kfda_face.gallery.answers.teaching import taught
from kfda_face.gallery.choosing import choose
from kfda_face.gallery.identity import stored_digests
from kfda_face.gallery.model import Entry, Model, Photo, Setup
from kfda_face.gallery.notices import training_notices
from kfda_face.gallery.owners import Owner, numbered_faces, owners_of, reason_unused
from kfda_face.gallery.storage.writing import DEFAULT_MODEL, Writer, writing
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
        force: Replace a file that is not a model, or a model with people that the new one would
            lack. The model's answers are kept either way.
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
    workers = workers or Workers()
    with nullcontext() if model is None else writing(model) as writer:
        old = _replaced(writer, model, force=force) if writer and model else None
        guarded = None if force else old
        _refuse_loss_of_people(model, guarded, set(dataset.people))  # Before the slow part.
        setup, scans = describe_dataset(dataset, choice, workers)
        owners = owners_of(scans, dataset.people, choice.settings)
        entries, skipped, guesses = entries_from(dataset, scans, owners)
        if not entries:
            problem = f"No image in {name_of(faces)} can be used."
            raise DataError(problem, f"{skipped[0].file}: {skipped[0].reason}")
        photos = [photo for photo, _ in entries]
        sources = dict(zip(dataset.short_names, dataset.sources, strict=True))
        _refuse_loss_of_people(model, guarded, {photo.person for photo in photos})

        if old:
            setup = replace(setup, former_names=old.setup.former_names)
        answers, lost = _carried(old, setup, entries, sources, workers)
        _refuse_loss_of_answers(model, [] if force else lost)
        changes = [*_changes(old, choice.settings), *_answer_notices(answers, lost)]
        old = guarded = None  # Free it before the fit.
        trained = taught(setup, entries, answers)
        if writer:
            writer.store(trained)
    notes = [*dataset.notes, *guesses, *changes, *overruling_notices(trained)]
    if trained.people:
        fitted = {photo[:2] for photo in trained.photos}
        notes += training_notices(trained, [one for one in photos if one[:2] in fitted], model)
    if absent := sorted(set(dataset.people) - {photo.person for photo in photos}):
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
            notes.append(guess_notice(scan, face, person))
    return entries, skipped, notes


def guess_notice(scan: Scan, face: int, person: str) -> str:
    """Say that only its prominence spoke for a face."""
    taken = f"In {scan.file}, face {face + 1} was taken for {person} as the most prominent."
    return f"{taken} {numbered_faces(scan)}"


def overruling_notices(model: Model, before: Model | None = None) -> list[str]:
    """Name the folders' photos that are left out for an answer, unless they were `before`."""
    known = {photo for photo, _ in before.set_aside} if before else set()
    files = [photo.source for photo, _ in model.set_aside if photo not in known]
    if not files:
        return []
    return [f"Your answers overrule the folders, so these are not learned: {some_of(files)}."]


def _replaced(writer: Writer, path: PathLike, *, force: bool) -> Model | None:
    try:
        return writer.load() if os.path.exists(path) else None
    except ModelError as error:
        if force:
            return None
        remedy = "Choose another --model, or pass --force to replace it."
        raise ModelError(error.problem, remedy) from None


def _carried(
    old: Model | None,
    setup: Setup,
    entries: Sequence[Entry],
    sources: Mapping[str, Source],
    workers: Workers,
) -> tuple[Answers, list[Answer]]:
    """Return the old model's answers as the new one needs them, and those that it cannot have."""
    if old is None or not old.answers:
        return Model.empty(setup).answers, []
    if old.setup.space == setup.space:
        return old.answers, []
    photos = [photo for photo, _ in entries]
    digests = stored_digests(old, [sources[p.source] for p in photos], [p.digest for p in photos])
    filed = {(p.person, digest): row for (p, row), digest in zip(entries, digests, strict=True)}
    vectors = np.array([vector for _, vector in entries])
    scanner = setup.framing.scanner(setup.settings.describer, setup.settings.find_faces, vectors)
    return described_again(old.answers, scanner, filed, workers)


def _answer_notices(kept: Answers, lost: Sequence[Answer]) -> list[str]:
    notes = [f"Kept {count_of(len(kept), 'answer')} that you gave."] if kept else []
    if lost:
        notes.append(f"Lost {count_of(len(lost), 'answer')}, whose photos were not found.")
    return notes


def _changes(old: Model | None, settings: Settings) -> list[str]:
    before = (old.settings if old else settings).to_mapping()
    changed = ", ".join(
        f"{k} = {str(v)[:100]}" for k, v in before.items() if v != getattr(settings, k)
    )
    return [f"The model that was replaced had other settings: {changed}."] if changed else []


def _refuse_loss_of_people(path: object, old: Model | None, people: set[str]) -> None:
    """Guard the people who came from folders. An answer or two is no stand-in for their photos."""
    filed = {photo.person for photo in old.photos if not photo.enrolled} if old else set()
    if lost := sorted(filed - people):
        problem = f"{path} has people that the new model would lack: {some_of(lost)}."
        raise ModelError(problem, f"{_LOSS_REMEDY} After `kfda rename`, rename the folder too.")


def _refuse_loss_of_answers(path: object, lost: Sequence[Answer]) -> None:
    if lost:
        files = some_of(list(dict.fromkeys(answer.source for answer in lost)))
        raise ModelError(
            f"These settings describe faces in another way than {path} does, and the photos of "
            f"some of its answers are no longer where they were: {files}.",
            "Put them back, keep the model's --config, choose another --model, or pass --force "
            "to lose those answers.",
        )
