"""Rename people and fit a model again, from the descriptors that it holds."""

import os
import re
from dataclasses import dataclass, field

from kfda_face.base.errors import SettingError
from kfda_face.base.text import person_name
from kfda_face.gallery.answers.answer import Answer
from kfda_face.gallery.answers.teaching import fitted_now, photo_of, said_of_filed, taught
from kfda_face.gallery.model import Model, Photo
from kfda_face.gallery.notices import name_notices
from kfda_face.gallery.storage.writing import DEFAULT_MODEL, existing, writing
from kfda_face.media.formats import SUFFIXES
from kfda_face.media.sources import PathLike
from kfda_face.media.walking import Skipped


@dataclass(frozen=True, eq=False)
class Change:
    """What was added, renamed or erased, and the model afterwards: None if nothing is left."""

    model: Model | None
    photos: list[Photo] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    answers: list[Answer] = field(default_factory=list)


def refit(model: PathLike = DEFAULT_MODEL) -> Model | None:
    """Fit the model to the answers that were saved since its last fit, if there are any.

    Answers can be given meanwhile. Returns None if there is no model.
    """
    if not os.path.exists(model):
        return None
    with writing(model) as writer:
        old = writer.load()
        if not old.pending:
            return old
        new = fitted_now(old)
        writer.store(new)
    return new


def rename(old: str, new: str, model: PathLike = DEFAULT_MODEL) -> Change:
    """Give a person another name. If that name is enrolled already, the two become one person.

    Returns:
        The new `.model`, the `.photos` that were renamed, and `.notes` worth reading.
    """
    new = new_name(new)
    with writing(existing(model)) as writer:
        before = writer.load()
        old = before.spelling(old)
        if old == new:
            return Change(before)

        def renamed(photo: Photo) -> Photo:
            if photo.person != old:
                return photo
            return photo._replace(person=new, source=renamed_path(photo.source, old, new))

        filed = [(renamed(photo), vector) for photo, vector in before.filed()]
        answers = before.answers.without(_telling_apart(before, {old, new}))
        answers = answers.edited(_renamed_answer(answer, old, new) for answer in answers)
        after = taught(before.setup.renaming(old, new), filed, answers, before)
        writer.store(after)
    theirs = [photo for photo, _ in before.filed() if photo.person == old]
    theirs += [photo_of(before.answers[row]) for row in before.answers.named_rows.get(old, [])]
    notes = list(name_notices(after, [new], model))
    return Change(after, list(map(renamed, theirs)), notes=notes)


def renamed_path(path: str, old: str, new: str) -> str:
    """Put a new name where a stored path has the old one, in case the person is later forgotten.

    That is a folder of that name, or a whole word of the file's name. A number is no such word,
    since files are counted.
    """
    *folders, file = re.split(r"([/\\])", path)
    stem, suffix = os.path.splitext(file)
    if not old.isdecimal():
        ending = r"(?![^\W_])" if old[-1].isdecimal() else r"(?![^\W\d_])"  # alice4, but not s12.
        word = re.compile(rf"(?<![^\W_]){re.escape(old)}{ending}")
        if word.search(person_name(stem)):
            stem = word.sub(lambda _: new, person_name(stem))
    folders = [new if person_name(folder) == old else folder for folder in folders]
    return "".join([*folders, stem, suffix])


def new_name(given: str) -> str:
    """Return a name as it is stored, unless it is plainly something else."""
    if not (isinstance(given, str) and (name := person_name(given))):
        raise SettingError("The name is empty, or is not text.", "Give the person's name first.")
    if name.lower().endswith(SUFFIXES) or (os.path.dirname(name) and os.path.exists(name)):
        raise SettingError(
            f"'{name}' is a photo or a folder, not a name.", "Give the person's name first."
        )
    return name


def _renamed_answer(answer: Answer, old: str, new: str) -> Answer:
    if answer.name != old:
        return answer
    path = answer.path
    # A path that is still right must stay: the photo may have to be described again.
    if path and not os.path.isfile(path):
        path = renamed_path(path, old, new)
    return answer._replace(name=new, source=renamed_path(answer.source, old, new), path=path)


def _telling_apart(model: Model, pair: set[str]) -> list[str]:
    """Return the ids of answers that a face of one of these is not the other. A merge ends them."""
    answers = model.answers
    rows = [row for row, one in enumerate(answers) if one.kind == "not" and one.name in pair]
    ids = [
        answers[row].id
        for row, said in zip(rows, answers.said_of(rows), strict=True)
        if said.name in pair and said.name != answers[row].name
    ]
    filed = [(photo, vector) for photo, vector in model.filed() if photo.person in pair]
    all_said = said_of_filed(answers, filed)
    for (photo, _), said in zip(filed, all_said, strict=True):
        for answer in map(answers.by_id.__getitem__, said.ids if said else ()):
            if answer.kind == "not" and answer.name in pair - {photo.person}:
                ids.append(answer.id)
    return ids
