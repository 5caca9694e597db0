"""What is worth telling a user about a gallery that has just changed."""

import os
import shlex
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from kfda_face.base.arrays import Indices, Vectors, repeated
from kfda_face.base.text import count_of, some_of
from kfda_face.core.open_set.label_noise import duplicate_labels, outliers, seen_together
from kfda_face.gallery.answers.same_face import is_crop_name
from kfda_face.gallery.model import Entry, Model, Photo
from kfda_face.gallery.storage.writing import DEFAULT_MODEL
from kfda_face.media.sources import PathLike
from kfda_face.settings.schema import Settings

MOST_LISTED, MOST_OUTLIERS = 10, 5


def command_line(command: str, model: PathLike | None, *names: str, **options: str) -> str:
    """Return a command that works as printed, whatever the names begin with or hold."""
    if model is not None and os.fspath(model) != DEFAULT_MODEL:
        options["model"] = os.fspath(model)
    flags = [part for name, value in options.items() for part in (f"--{name}", value)]
    guard = ["--"] if any(name.startswith("-") for name in names) else []
    return shlex.join(
        ["kfda", command, *flags, *guard, *names] if guard else ["kfda", command, *names, *flags]
    )


def training_notices(model: Model, photos: Sequence[Photo], path: PathLike | None) -> Iterator[str]:
    """Count the repeated images among `photos`, and point out names that may be one person."""
    groups = [[photos[i] for i in group] for group in repeated(photo.digest for photo in photos)]
    faces = {photo[:2]: vector.tobytes() for photo, vector in model.entries()} if groups else {}
    for group in groups:
        people = {photo.person for photo in group}
        # A group photo is rightly filed under each person whose face was taken from it.
        if len({faces[photo[:2]] for photo in group}) < len(people):
            yield f"One image is filed under several people: {some_of([p.source for p in group])}."
    if repeats := sum(len(group) - len({photo.person for photo in group}) for group in groups):
        yield f"Found {count_of(repeats, 'duplicate image')}; `kfda audit` lists them."
    yield from outlier_notices(model, model.people, path)
    yield from name_notices(model, model.people, path)


def outlier_notices(model: Model, people: Collection[str], path: PathLike | None) -> Iterator[str]:
    """Point out these people's photos that are unlike most of their others."""
    traits = model.settings.describer.traits
    unlike = defaultdict(list)
    for row in outliers(model.vectors, model.recogniser.labels, traits.strangers, traits.mirror):
        if (photo := model.photos[row]).person in people:
            unlike[photo.person].append(photo)
    notices = []
    for name, photos in unlike.items():
        if 2 * len(photos) > model.photo_counts[name]:
            notices.append(
                f"The photos of {name} seem to show several people. `kfda group` sorts them."
            )
        else:
            notices += [
                f"{photo.source} is unlike {name}'s other photos. {_undo(photo, path)}"
                for photo in photos
            ]
    yield from notices[:MOST_OUTLIERS]
    if len(notices) > MOST_OUTLIERS:
        yield f"`kfda audit` lists {len(notices) - MOST_OUTLIERS:,} more such doubts."


def look_alike(
    vectors: Vectors, labels: Indices, pictures: Sequence[str], settings: Settings
) -> list[tuple[int, int]]:
    """Return the pairs of labels that are probably one person, and are never seen together.

    pictures: the digest of the photo that each face is in.
    """
    together = seen_together(vectors, labels, pictures)
    traits = settings.describer.traits
    pairs = duplicate_labels(vectors, labels, traits.strangers, traits.mirror)
    return [pair for pair in pairs if pair not in together]


def name_notices(model: Model, changed: Collection[str], path: PathLike | None) -> Iterator[str]:
    """Name the pairs with a `changed` person that look, or are spelt, like one person."""
    people = model.people
    spelt = repeated(unicodedata.normalize("NFKC", name).casefold() for name in people)
    causes = {
        (group[0], other): "differ only in case or width" for group in spelt for other in group[1:]
    }
    pictures = [_picture_of(photo) for photo in model.photos]
    alike = look_alike(model.vectors, model.recogniser.labels, pictures, model.settings)
    causes |= dict.fromkeys(alike, "look like one person")
    pairs = [pair for pair in causes if people[pair[0]] in changed or people[pair[1]] in changed]
    for pair in pairs[:MOST_LISTED]:
        # The name that was there before stays, or else the one with more photos.
        old, new = sorted(
            (people[j] for j in pair), key=lambda n: (n not in changed, model.photo_counts[n])
        )
        merge = command_line("rename", path, old, new)
        yield f"{new} and {old} {causes[pair]}. To merge them: {merge}"
    if len(pairs) > MOST_LISTED:
        yield f"So do {len(pairs) - MOST_LISTED:,} more pairs; `kfda audit` lists them."


def _picture_of(photo: Photo) -> str:
    """Return what the faces of one photo share. `group` names its crops after their photo."""
    name = photo.source.rpartition("/")[2]
    return name.rpartition("-")[0] if is_crop_name(name) else photo.digest


def photo_notices(old: Model, added: Sequence[Entry], path: PathLike) -> Iterator[str]:
    """Point out new photos that the model, before it learned them, took for somebody else."""
    scores, accepted = old.judge(np.array([row for _, row in added]))
    for (photo, vector), best, sure in zip(added, scores.argmax(axis=1), accepted, strict=True):
        rival = old.people[best]
        name = photo.person
        if rival == name:
            continue
        if sure:
            doubt = f"looks like {rival}, who is already enrolled"
            yield f"{photo.source} {doubt}. {_undo(photo, path)}"
        elif name in old.photo_counts and _is_unlike(old, vector, name):
            yield f"{photo.source} is unlike {name}'s other photos. {_undo(photo, path)}"


def _is_unlike(model: Model, vector: Vectors, name: str) -> bool:
    traits = model.settings.describer.traits
    theirs = model.vectors[[photo.person == name for photo in model.photos]]
    return bool(traits.similarity(vector[None], theirs).max() < traits.strangers.same_person)


def _undo(photo: Photo, path: PathLike | None) -> str:
    # A file's name may be shared, or may lead to another file; a digest cannot.
    return f"To take it out: {command_line('forget', path, photo.person, photo=photo.digest)}"
