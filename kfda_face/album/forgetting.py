"""Erase people from a model and, if asked, their names from an album's sidecars."""

import os
from collections.abc import Iterable
from dataclasses import replace

from kfda_face.base.errors import DataError, SettingError
from kfda_face.base.text import count_of, person_name, some_of
from kfda_face.gallery.answers import forgetting
from kfda_face.gallery.changes import Change
from kfda_face.gallery.notices import command_line
from kfda_face.gallery.storage.model_file import load
from kfda_face.gallery.storage.writing import DEFAULT_MODEL
from kfda_face.media.sources import PathLike, Paths, Photos, paths_in

_ELSEWHERE = (
    "folders from --sort, --annotate and group, the paths of other people's photos, your photo "
    "library, reports and backups"
)


def forget(
    names: str | Iterable[str] = (),
    model: PathLike = DEFAULT_MODEL,
    *,
    photos: Photos = (),
    answers: str | Iterable[str] = (),
    xmp: Paths = (),
) -> Change:
    """Erase people with their answers, or single photos, or take answers back.

    Args:
        names: The people to erase or, with `photos`, whose photos to look among.
        model: The model file, which is deleted when nothing is left.
        photos: Each is a photo, or a name or digest that the model lists.
        answers: The ids of answers. What was said of their faces before holds again.
        xmp: Folders from whose sidecars to take the regions that kfda wrote for these people.

    Returns:
        The new `.model`, None if nothing is left, the `.photos` and `.answers` erased, the
        sidecars `.skipped` because they could not be changed, and `.notes` worth reading.
    """
    names = paths_in(names)
    album = paths_in(xmp)
    whole_people = bool(names) and isinstance(photos, list | tuple) and not photos
    if not album:
        change = forgetting.forget(names, model, photos=photos, answers=answers)
        return replace(change, notes=[_where_else(names, model)]) if whole_people else change
    if not whole_people or paths_in(answers):
        raise SettingError("--xmp erases whole people.", "Give names, and no photo or answer.")
    if missing := [path for path in album if not os.path.exists(path)]:
        raise DataError(f"There is no folder {some_of(missing)}.", "Check the path.")
    return _from_album(list(map(person_name, names)), model, album)


def _from_album(names: list[str], model: PathLike, album: list[str]) -> Change:
    """Erase people wherever they still are: they may have left the model earlier."""
    from kfda_face.album.sidecars import remove_name

    loaded = load(model) if os.path.exists(model) else None
    mentioned = forgetting.mentioned_in(loaded) if loaded else []
    enrolled = [name for name in names if name in mentioned]
    change = forgetting.forget(enrolled, model) if enrolled else Change(loaded)
    for name in names:
        removal = remove_name(name, album)
        if not (name in enrolled or any(removal)):
            change.notes.append(f"Nobody named '{name}' is in the model or in those sidecars.")
            continue
        change.skipped.extend(removal.failed)
        change.notes.append(f"Took {name} out of {count_of(len(removal.changed), 'sidecar')}.")
        if removal.remaining:
            places = some_of(removal.remaining)
            change.notes.append(f"A person wrote {name} in these, so it stays there: {places}.")
    change.notes.append(f"The name may remain in {_ELSEWHERE}.")
    return change


def _where_else(names: list[str], model: PathLike) -> str:
    command = command_line("forget", model, *names, xmp="ALBUM")
    return f"The name may remain in sidecars, {_ELSEWHERE}. For the sidecars, run: {command}"
