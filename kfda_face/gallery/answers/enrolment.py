"""Say who a face is or is not, and fit the model again."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from kfda_face.base.errors import DataError, SettingError
from kfda_face.base.text import some_of
from kfda_face.base.workers import Workers
from kfda_face.faces.face import Face, Scan
from kfda_face.gallery.answers.answer import Kind, NewAnswer, Said
from kfda_face.gallery.answers.meant_faces import faces_meant, faces_owned
from kfda_face.gallery.answers.pointing import FaceNumbers, answer_on, pointed_at, scans_for
from kfda_face.gallery.answers.statements import said_of
from kfda_face.gallery.answers.teaching import photo_of, taught
from kfda_face.gallery.changes import Change, new_name
from kfda_face.gallery.choosing import choose
from kfda_face.gallery.identification import Matcher
from kfda_face.gallery.model import Model
from kfda_face.gallery.notices import name_notices, outlier_notices, photo_notices
from kfda_face.gallery.storage.writing import DEFAULT_MODEL, existing, writing
from kfda_face.gallery.training import describe_dataset, overruling_notices
from kfda_face.media.datasets.dataset import Dataset
from kfda_face.media.datasets.labelled import list_people
from kfda_face.media.sources import PathLike, Photos, sources_of
from kfda_face.settings.auto import resolve
from kfda_face.settings.presets import DEFAULT, Config, Request
from kfda_face.settings.schema import refuse_idle


def enroll(
    name: str,
    photos: Photos,
    model: PathLike = DEFAULT_MODEL,
    *,
    face: FaceNumbers = None,
    box: Sequence[int] | None = None,
    min_face: int | None = None,
    config: Config | None = None,
    workers: Workers | None = None,
    **overrides: Any,
) -> Change:
    """Say that faces are this person's, whoever had them before, and fit the model again.

    Args:
        name: The person.
        photos: Files, folders, PIL images, arrays, bytes or open files.
        model: The model file, which is started if it is not there.
        face: Which face of a single file is the person's, as its record numbers it; or several.
        box: Left, top, width and height of a face in a single photo that the detector missed.
        min_face: As it was given to `identify`, if it was, since it changes the faces' numbers.
        config: A preset or TOML file, for a model that is new.
        workers: Where the work runs; by default on every core.
        **overrides: Settings, for a model that is new.

    Returns:
        The new `.model`, the `.photos` and `.answers` added, the files `.skipped`, and `.notes`.
    """
    name = new_name(name)
    request = Request.of(config or DEFAULT, overrides)
    workers = workers or Workers()
    dataset = _listed(name, photos, request.exclude)
    pointed = face is not None or box is not None
    with writing(model) as writer:
        scans = None
        if os.path.exists(model):
            old = writer.load()
            _refuse_other_settings(model, old, request)
        else:
            setup, scans = describe_dataset(dataset, choose([request], dataset)[0], workers)
            old = Model.empty(setup)
        scanner = old.scanner(min_face=min_face, training=not pointed)
        if scans is None or pointed or min_face:
            scans = scans_for(old, scanner, dataset.sources, workers)

        change = Change(old, notes=dataset.notes)
        all_said = said_of(old, scans)
        replaced: list[NewAnswer] = []
        if pointed:
            faces = pointed_at(scanner, dataset.sources, scans, face, box)
            chosen = [(0, one) for one in faces]
            replaced = [
                answer_on(scanner, dataset.sources[0], scans[0], other, "not", name)
                for other in _other_faces(name, scans[0], all_said[0], faces)
            ]
        else:
            chosen, skipped, guesses = faces_owned(old, name, dataset.sources, scans, all_said)
            change.skipped.extend(skipped)
            change.notes.extend(guesses)

        new: dict[bytes, NewAnswer] = {}
        for index, one in chosen:
            scan, short_name = scans[index], dataset.short_names[index]
            said = dict(zip(scan.faces, all_said[index], strict=True)).get(one)
            answered = said and said.name == name and said.ids
            if answered or (not pointed and _is_filed(old, name, scan, one)):
                change.notes.append(f"{short_name} is already enrolled as {name}.")
                continue
            answer, vector = answer_on(scanner, dataset.sources[index], scan, one, "is", name)
            new.setdefault(vector.tobytes(), (answer._replace(source=short_name), vector))
        if not (new or replaced):
            return change
        answers = old.answers.adding([*replaced, *new.values()])
        fitted = taught(old.setup, old.filed(), answers, old)
        writer.store(fitted)

    added = [(photo_of(answer), vector) for answer, vector in new.values()]
    notes = change.notes
    if replaced:
        notes.append(f"This replaces the face from {dataset.short_names[0]} that {name} had.")
    if old.people and not pointed:
        notes += photo_notices(old, added, model)
    notes += overruling_notices(fitted, old)
    notes += [*outlier_notices(fitted, [name], model), *name_notices(fitted, [name], model)]
    given = [answer for answer, _ in [*replaced, *new.values()]]
    enrolled = [photo for photo, _ in added]
    return Change(fitted, enrolled, change.skipped, [*dict.fromkeys(notes)], given)


def reject(
    photos: Photos,
    model: PathLike = DEFAULT_MODEL,
    *,
    name: str | None = None,
    face: FaceNumbers = None,
    min_face: int | None = None,
    workers: Workers | None = None,
) -> Change:
    """Say that faces are not a person's or, without a `name`, that they are nobody to name.

    Args:
        photos: Files, folders, PIL images, arrays, bytes or open files.
        model: The model file.
        name: Who the faces are not.
        face: Which face of a single file is meant, as its record numbers it; or several. Without
            it, a photo must have one face, be one of `group`'s crops, or show `name`.
        min_face: As it was given to `identify`, if it was, since it changes the faces' numbers.
        workers: Where the work runs; by default on every core.

    Returns:
        The new `.model`, the `.answers` added, the files `.skipped`, and `.notes` worth reading.
    """
    sources = list(sources_of(photos))
    if not sources:
        raise DataError("No photo was given.", "Give the photo that has the face.")
    with writing(existing(model)) as writer:
        old = writer.load()
        scanner = old.scanner(min_face=min_face)
        scans = scans_for(old, scanner, sources, workers or Workers())
        all_said = said_of(old, scans)
        if name is not None:
            tagged = {said.name for theirs in all_said for said in theirs if said and said.name}
            name = old.spelling(name, sorted({*old.names, *tagged}))
        change = Change(old)
        if face is None:
            chosen, skipped = faces_meant(old, name, sources, scans)
            change.skipped.extend(skipped)
        else:
            chosen = [(0, one) for one in pointed_at(scanner, sources, scans, face, None)]

        new: list[NewAnswer] = []
        kind: Kind = "nobody" if name is None else "not"
        for index, one in chosen:
            said = all_said[index][scans[index].faces.index(one)] or Said()
            if said.ids and said.then(kind, name) == said:
                change.notes.append(f"That was said of {scans[index].file} already.")
            else:
                new.append(answer_on(scanner, sources[index], scans[index], one, kind, name))
        if not new:
            return change
        fitted = taught(old.setup, old.filed(), old.answers.adding(new), old)
        writer.store(fitted)
    change.notes.extend(overruling_notices(fitted, old))
    if gone := sorted(set(old.people) - set(fitted.people)):
        change.notes.append(f"No face is left of {some_of(gone)}.")
    return replace(change, model=fitted, answers=[answer for answer, _ in new])


def _listed(name: str, photos: Photos, exclude: Sequence[str]) -> Dataset:
    dataset = list_people({name: photos}, exclude)
    if not dataset.sources:
        raise DataError(f"No photo of {name} was given.", "Give some photos.")
    path = dataset.sources[0].path
    if path and not (os.path.lexists(path) or os.path.splitext(path)[1]):
        problem = f"There is no file or folder {dataset.sources[0].file}."
        raise DataError(problem, "Check the path, and put quotes around a name with spaces.")
    return dataset


def _is_filed(model: Model, name: str, scan: Scan, face: Face) -> bool:
    """Say whether the person's folder has this photo, and the face gets their name."""
    if not any(photo[:2] == (name, scan.digest) and not photo.enrolled for photo in model.photos):
        return False
    (matches,) = Matcher(model)([scan])
    return matches[scan.faces.index(face)].name == name


def _other_faces(
    name: str, scan: Scan, all_said: Sequence[Said | None], faces: Sequence[Face]
) -> list[Face]:
    """Return the photo's other faces to which the user gave the name."""
    return [
        face
        for face, said in zip(scan.faces, all_said, strict=True)
        if said and said.name == name and face.time is None and face not in faces
    ]


def _refuse_other_settings(path: PathLike, old: Model, request: Request) -> None:
    asked = resolve(request, old.settings).settings
    refuse_idle(request.overrides, [asked])
    if asked != old.settings:
        raise SettingError(
            f"{path} was made with other settings, which enrolling cannot change.",
            "Leave them out, or train again.",
        )
