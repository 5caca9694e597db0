"""Add people to a model, rename them and erase them, from the descriptors that it holds."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kfda_face.base.errors import DataError, ImageError, SettingError
from kfda_face.base.text import person_name, some_of
from kfda_face.base.workers import Workers
from kfda_face.faces.face import Scan
from kfda_face.faces.sample_scans import SampleScanner
from kfda_face.gallery.choosing import choose
from kfda_face.gallery.identity import stored_digests
from kfda_face.gallery.memory import check_memory
from kfda_face.gallery.model import Entry, Model, Photo, Setup, build_model
from kfda_face.gallery.model_file import load, no_model
from kfda_face.gallery.notices import name_notices, outlier_notices, photo_notices
from kfda_face.gallery.owners import Owner, numbered_faces, owners_of
from kfda_face.gallery.storage import DEFAULT_MODEL, writing
from kfda_face.gallery.training import describe_dataset, entries_from
from kfda_face.media.datasets.dataset import Dataset
from kfda_face.media.datasets.labelled import list_people
from kfda_face.media.pictures import SUFFIXES
from kfda_face.media.sources import PathLike, Photos, Source, path_of, paths_in, sources_of
from kfda_face.media.walking import Skipped
from kfda_face.settings.auto import resolve
from kfda_face.settings.presets import DEFAULT, Config, Request
from kfda_face.settings.schema import refuse_idle


@dataclass(frozen=True, eq=False)
class Change:
    """The photos added or removed, and the model afterwards: None if nobody is left."""

    model: Model | None
    photos: list[Photo]
    skipped: list[Skipped]
    notes: list[str]


def enroll(
    name: str,
    photos: Photos,
    model: PathLike = DEFAULT_MODEL,
    *,
    face: int | None = None,
    config: Config | None = None,
    workers: Workers | None = None,
    **overrides: Any,
) -> Change:
    """Add a person, or more photos of one, and fit the model again.

    Args:
        name: The person.
        photos: Files, folders, PIL images, arrays, bytes or open files.
        model: The model file, which is started if it is not there.
        face: Which face in a single photo is the person's, counted from the left from 1.
        config: A preset or TOML file, for a model that is new.
        workers: Where the work runs; by default on every core.
        **overrides: Settings, for a model that is new.

    Returns:
        The new `.model`, the `.photos` added, the files `.skipped`, and `.notes` worth reading.
    """
    name = _new_name(name)
    request, workers = Request.of(config or DEFAULT, overrides), workers or Workers()
    if not (dataset := list_people({name: photos}, request.exclude)).sources:
        raise DataError(f"No photo of {name} was given.", "Give some photos.")
    if (path := dataset.sources[0].path) and not (
        os.path.lexists(path) or os.path.splitext(path)[1]
    ):
        problem = f"There is no file or folder {dataset.sources[0].file}."
        raise DataError(problem, "Check the path, and put quotes around a name with spaces.")
    with writing(model) as store:
        old = load(model) if os.path.exists(model) else None
        if old:
            _refuse_other_settings(model, old, request)
            setup, scans = old.setup, _scan_for(old, dataset, workers)
        else:
            setup, scans = describe_dataset(dataset, choose([request], dataset)[0], workers)
        kept = old.entries() if old else []
        own = {photo.digest: row for photo, row in kept if photo.person == name}
        owners = owners_of(scans, dataset.people, setup.settings, {name: list(own.values())})
        if face is not None:
            owners = [_picked(scans, face)]
        entries, skipped, notes = entries_from(dataset, scans, owners)
        if not entries:
            reasons = " ".join(f"{file}: {reason}" for file, reason in skipped[:5])
            raise DataError(f"No photo of {name} can be used.", reasons)

        fresh = {p.digest: (p._replace(enrolled=True), row) for p, row in entries[::-1]}
        (first, vector), *_ = entries
        if replacing := face is not None and not np.array_equal(
            own.get(first.digest, vector), vector
        ):
            del own[first.digest]
            kept = [entry for entry in kept if entry[0][:2] != first[:2]]
            notes.append(f"This replaces the face from {first.source} that {name} had.")
        added = [entry for digest, entry in reversed(fresh.items()) if digest not in own]
        notes += [
            f"{p.source} is already enrolled as {name}." for p, _ in entries if p.digest in own
        ]
        if not added:
            return Change(old, [], skipped, notes)
        new = _refit(setup, kept + added)
        store(new)
    if old and not replacing:
        notes += photo_notices(old, added, model)
    notes += [*outlier_notices(new, [name], model), *name_notices(new, [name], model)]
    return Change(
        new, [photo for photo, _ in added], skipped, [*dict.fromkeys(dataset.notes + notes)]
    )


def forget(
    names: str | Iterable[str] = (),
    model: PathLike = DEFAULT_MODEL,
    *,
    photos: Photos = (),
) -> Change:
    """Erase people, or single photos, and fit the model again.

    Args:
        names: The people to erase or, with `photos`, whose photos to look among.
        model: The model file, which is deleted when nobody is left.
        photos: Each is a name or digest that the model lists, or a photo with the same pixels.

    Returns:
        The new `.model`, None if nobody is left, and the `.photos` erased.
    """
    names, wanted = paths_in(names), list(sources_of(photos))
    if not names and not wanted:
        raise SettingError("There is nothing to forget.", "Give a name or a --photo.")
    with writing(_existing(model)) as store:
        old = load(model)
        people = {old.spelling(name) for name in names} or set(old.people)
        doomed = [photo for photo in old.photos if photo.person in people]
        if wanted:
            doomed = sorted({photo for given in wanted for photo in _find(old, doomed, given)})
        gone = set(doomed)
        kept = [entry for entry in old.entries() if entry[0] not in gone]
        new = _refit(old.setup, kept) if kept else None
        store(new)
    return Change(new, doomed, [], [])


def rename(old: str, new: str, model: PathLike = DEFAULT_MODEL) -> Change:
    """Give a person another name. If that name is enrolled already, the two become one person.

    Returns:
        The new `.model`, the `.photos` that were renamed, and `.notes` worth reading.
    """
    new = _new_name(new)
    with writing(_existing(model)) as store:
        before = load(model)
        if (old := before.spelling(old)) == new:
            return Change(before, [], [], [])
        kept = [entry for entry in before.entries() if entry[0].person != old]
        # The old name goes from the stored file names too, in case it is forgotten later.
        moved = [
            (photo._replace(person=new, source=photo.source.replace(old, new, 1)), vector)
            for photo, vector in before.entries()
            if photo.person == old
        ]
        store(after := _refit(before.setup, kept + moved))
    return Change(after, [photo for photo, _ in moved], [], [*name_notices(after, [new], model)])


def _existing(model: PathLike) -> PathLike:
    if not os.path.exists(path_of(model, "the path of a model")):
        raise no_model(model)  # Before the lock leaves its file there.
    return model


def _new_name(given: str) -> str:
    if not (isinstance(given, str) and (name := person_name(given))):
        raise SettingError("The name is empty, or is not text.", "Give the person's name first.")
    if name.lower().endswith(SUFFIXES) or (os.path.dirname(name) and os.path.exists(name)):
        raise SettingError(
            f"'{name}' is a photo or a folder, not a name.", "Give the person's name first."
        )
    return name


def _refuse_other_settings(path: PathLike, old: Model, request: Request) -> None:
    asked = resolve(request, old.settings).settings
    refuse_idle(request.overrides, [asked])
    if asked != old.settings:
        raise SettingError(
            f"{path} was made with other settings, which enrolling cannot change.",
            "Leave them out, or train again.",
        )


def _picked(scans: Sequence[Scan], face: int) -> Owner:
    if len(scans) > 1:
        raise SettingError("--face picks a face in one photo.", "Give the photos one at a time.")
    if scans[0].faces and face not in range(1, len(scans[0].faces) + 1):
        raise SettingError(f"{scans[0].file} has no face {face}.", numbered_faces(scans[0]))
    return Owner(face - 1 if scans[0].faces else None)


def _scan_for(model: Model, dataset: Dataset, workers: Workers) -> list[Scan]:
    scanner = SampleScanner(model.scanner(training=True))
    scans = scanner.scan(dataset.samples, workers)
    digests = stored_digests(model, dataset.sources, [scan.digest for scan in scans])
    return [replace(scan, digest=digest) for scan, digest in zip(scans, digests, strict=True)]


def _refit(setup: Setup, entries: list[Entry]) -> Model:
    people = len({photo.person for photo, _ in entries})
    check_memory(setup.settings, len(entries), people, len(entries[0][1]))
    return build_model(setup, entries)


def _find(model: Model, among: list[Photo], source: Source) -> list[Photo]:
    """Match a photo by its pixels, and anything else by a stored name or digest."""
    given = source.file
    if source.path is None or os.path.isfile(source.path):
        try:
            (digest,) = stored_digests(model, [source], [source.read().digest])
        except ImageError as error:
            raise DataError(f"{given}: {error.problem}", error.remedy) from None
        found = [photo for photo in among if photo.digest == digest]
    else:
        name = person_name(given).replace(os.sep, "/")
        found = [photo for photo in among if name in (person_name(photo.source), photo.digest)]
        found = found or [p for p in among if person_name(p.source).endswith(f"/{name}")]
    if not found:
        raise DataError(
            f"The model has no such photo: {given}.", "`kfda info --photos` lists them."
        )
    if len({photo.digest for photo in found}) > 1:
        listed = some_of([f"{photo.source} ({photo.digest})" for photo in found])
        raise DataError(f"'{given}' fits several photos: {listed}.", "Give one's name or digest.")
    return found
