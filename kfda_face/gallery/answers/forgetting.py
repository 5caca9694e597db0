"""Erase people, photos or single answers from a model, and fit it again."""

import os
from collections.abc import Collection, Iterable, Sequence
from pathlib import PurePath

import numpy as np

from kfda_face.base.errors import DataError, SettingError
from kfda_face.base.text import person_name, some_of
from kfda_face.base.workers import Workers
from kfda_face.faces.face import Scan
from kfda_face.gallery.answers.answer import Answer, Answers
from kfda_face.gallery.answers.pointing import scans_for
from kfda_face.gallery.answers.same_face import Context, Keys, is_crop_name, same_faces
from kfda_face.gallery.answers.statements import said_of
from kfda_face.gallery.answers.teaching import photo_of, said_of_filed, taught
from kfda_face.gallery.changes import Change
from kfda_face.gallery.model import Entry, Model, Photo
from kfda_face.gallery.storage.writing import DEFAULT_MODEL, existing, writing
from kfda_face.media.sources import PathLike, Photos, Source, paths_in, sources_of


def forget(
    names: str | Iterable[str] = (),
    model: PathLike = DEFAULT_MODEL,
    *,
    photos: Photos = (),
    answers: str | Iterable[str] = (),
) -> Change:
    """Erase from the model alone. `album.forgetting.forget` explains the arguments."""
    names = paths_in(names)
    sources = list(sources_of(photos))
    ids = paths_in(answers)
    if not (names or sources or ids):
        raise SettingError("There is nothing to forget.", "Give a name, a --photo or an --answer.")
    if ids and (names or sources):
        raise SettingError("--answer takes back single answers.", "Give no name or photo with it.")
    with writing(existing(model)) as writer:
        old = writer.load()
        people = {old.spelling(name, mentioned_in(old)) for name in names}
        filed: list[Photo] = []
        if ids:
            given = _with_ids(old.answers, ids)
        elif sources:
            filed, given = _of_photos(old, people, sources)
        else:
            filed, given = _of_people(old, people)
        gone = set(filed)
        kept = [entry for entry in old.filed() if entry[0] not in gone]
        remaining = old.answers.without([answer.id for answer in given])
        setup = old.setup if sources else old.setup.forgetting(people)
        new = writer.store_unless_empty(taught(setup, kept, remaining, old))
    answered = [photo_of(answer) for answer in given if answer.kind == "is"]
    erased = {photo[:2]: photo for photo in [*answered, *filed]}
    if people:
        erased = {key: photo for key, photo in erased.items() if photo.person in people}
    return Change(new, sorted(erased.values(), key=lambda photo: photo[:3]), answers=given)


def mentioned_in(model: Model) -> list[str]:
    """Return every name that the model holds, even if only to say who a face is not."""
    answered = {answer.name for answer in model.answers if answer.name is not None}
    renamed = set(model.setup.former_names.values())
    return sorted(
        answered | {photo.person for photo, _ in model.filed()} | set(model.people) | renamed
    )


def _with_ids(answers: Answers, ids: Sequence[str]) -> list[Answer]:
    if missing := [one for one in ids if one not in answers.by_id]:
        problem = f"The model has no such answer: {some_of(missing)}."
        raise DataError(problem, "`kfda info --answers` lists them.")
    return [answers.by_id[one] for one in dict.fromkeys(ids)]


def _of_people(model: Model, people: Collection[str]) -> tuple[list[Photo], list[Answer]]:
    """Return all that names these people, and all else that holds a descriptor of their faces."""
    answers = model.answers
    rows = [row for name in people for row in answers.named_rows.get(name, [])]
    ids = {one for said in answers.said_of(rows) for one in said.ids}
    filed = model.filed()
    photos = []
    for (photo, _), said in zip(filed, said_of_filed(answers, filed), strict=True):
        theirs = said.name in people if said and said.contradicts(photo.person) else None
        if photo.person in people or theirs:
            photos.append(photo)
        if said and photo.person in people and theirs is None:
            ids.update(said.ids)
    return photos, [answer for answer in answers if answer.name in people or answer.id in ids]


def _of_photos(
    model: Model, people: Collection[str], sources: Sequence[Source]
) -> tuple[list[Photo], list[Answer]]:
    filed = [entry for entry in model.filed() if not people or entry[0].person in people]
    answers = [answer for answer in model.answers if not people or answer.name in people]
    photos: list[Photo] = []
    given: list[Answer] = []
    for source in sources:
        if source.path is None or os.path.isfile(source.path):
            found = _by_content(model, source, filed, answers)
        else:
            found = _by_name(source, [photo for photo, _ in filed], answers)
        if not any(found):
            problem = f"The model has no such photo: {source.file}."
            raise DataError(problem, "`kfda info --photos` and `--answers` list them.")
        photos += found[0]
        given += found[1]
    return photos, list(dict.fromkeys(given))


def _by_content(
    model: Model, source: Source, filed: Sequence[Entry], answers: Sequence[Answer]
) -> tuple[list[Photo], list[Answer]]:
    """Find a photo by its pixels and by its faces, and find the crops that were made from it."""
    (scan,) = scans_for(model, model.scanner(), [source], Workers(jobs=1))
    if scan.error:
        raise DataError(f"{source.file}: {scan.error}", "")
    ids = {one for said in said_of(model, [scan])[0] if said for one in said.ids}
    photos = [photo for photo, _ in filed if photo.digest == scan.digest]
    given = [answer for answer in answers if answer.digest == scan.digest or answer.id in ids]
    return photos + _crops_of(model, scan, filed), given


def _crops_of(model: Model, scan: Scan, filed: Sequence[Entry]) -> list[Photo]:
    """Return the crops from `group` that show one of the scan's faces."""
    crops = [entry for entry in filed if is_crop_name(entry[0].source)]
    if not (crops and scan.faces):
        return []
    traits = model.settings.describer.traits
    faces = np.array([face.vector for face in scan.faces])
    vectors = np.array([vector for _, vector in crops])
    probes = Keys.of(vectors, [Context(is_crop=True)] * len(crops), traits.mirror)
    known = Keys.of(faces, [Context()] * len(faces), traits.mirror)
    # As if the crops were one picture, so that each face takes only its nearest.
    rows, _ = same_faces(probes, known, traits, np.zeros(len(crops), np.intp))
    found = [crops[row][0] for row in set(rows.tolist())]
    stem = PurePath(scan.file).stem
    return [photo for photo in found if PurePath(photo.source).name.startswith(stem)] or found


def _by_name(
    source: Source, photos: Sequence[Photo], answers: Sequence[Answer]
) -> tuple[list[Photo], list[Answer]]:
    """Find a photo that is not at hand, by its stored name, its digest or where it was."""
    name = person_name(source.file).replace(os.sep, "/")
    path = os.path.normpath(str(source.path))
    listed: list[Photo | Answer] = [*photos, *answers]
    found = [one for one in listed if name in (person_name(one.source), one.digest)]
    found += [answer for answer in answers if answer.path == path]
    found = found or [one for one in listed if person_name(one.source).endswith(f"/{name}")]
    digests = {one.digest: one.source for one in found}
    if len(digests) > 1 and not all(getattr(one, "path", None) == path for one in found):
        fits = some_of([f"{file} ({digest})" for digest, file in digests.items()])
        problem = f"'{source.file}' fits several photos: {fits}."
        raise DataError(problem, "Give one's name or digest.")
    return (
        [photo for photo in photos if photo.digest in digests],
        [answer for answer in answers if answer.digest in digests],
    )
