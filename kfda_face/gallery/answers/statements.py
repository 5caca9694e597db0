"""All that the user has said of a photo's faces: in the model's answers, and in the photo's XMP."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

import xxhash

from kfda_face.base.errors import ImageError
from kfda_face.base.text import person_name
from kfda_face.faces.face import Box, Scan
from kfda_face.gallery.answers.answer import Answer, Said
from kfda_face.gallery.judging.verdicts import Constraint, Constraints
from kfda_face.gallery.model import Model
from kfda_face.media.origins import origin_of
from kfda_face.media.sidecar_search import have_sidecars, sidecar_names
from kfda_face.media.xmp import statements as xmp

CROP_SIZE = (256, 256)
"""Of the files that `group` writes. No other is opened to see whether it is one."""

type Tags = dict[int, xmp.Said]


def said_of(
    model: Model, scans: Sequence[Scan], problems: list[str] | None = None
) -> list[list[Said | None]]:
    """Return what holds for each face of each scan, or None where nothing was said.

    problems: gains a note for each photo whose XMP cannot be read.
    """
    answers = model.answers
    found = answers.find([_placed(scan) for scan in scans] if answers else scans)
    with_sidecar = have_sidecars([scan.file for scan in scans])
    for scan, theirs, has_sidecar in zip(scans, found, with_sidecar, strict=True):
        if not has_sidecar and scan.embeds_tags is False:
            continue
        try:
            for position, tag in tags_of(scan).items():
                theirs[position] = _with_tag(theirs[position], tag, model)
        except ImageError as error:
            if problems is not None:
                problems.append(f"Any names in the XMP of {scan.file} were not read. {error}")
    return found


def tags_of(scan: Scan) -> Tags:
    """Return what the XMP says of a photo's faces. Raises an `ImageError` if it is damaged."""
    if not scan.faces or scan.faces[0].time is not None:
        return {}
    boxes = tuple(face.box for face in scan.faces)
    return _read(scan.file, boxes, scan.size, scan.embeds_tags)


def tag_stamp(scan: Scan, position: int) -> str:
    """Return what XMP now says of a face, to be kept with an answer that comes after it."""
    with suppress(ImageError):
        if tag := tags_of(scan).get(position):
            return _stamp_of(tag)
    return ""


def stamped(answer: Answer) -> Answer:
    """Note what XMP says of the face, if there was no time for it when the answer was given."""
    if answer.tags is not None:
        return answer
    tags: Tags = {}
    if answer.path and answer.size[0] and answer.time is None:
        with suppress(ImageError):
            tags = _read(answer.path, (answer.box,), answer.size, None)
    return answer._replace(tags=_stamp_of(tags[0]) if tags else "")


def constraints_of(model: Model, all_said: Sequence[Said | None]) -> Constraints:
    """Put what was said of some faces in terms of the people whom the model is fitted to."""
    numbers = model.numbers
    constraints = {}
    for position, said in enumerate(all_said):
        if said is not None:
            person = None if said.name is None else numbers.get(said.name)
            barred = frozenset(numbers[name] for name in said.excluded if name in numbers)
            constraints[position] = Constraint(person, barred, said.settled and person is None)
    return constraints


def _with_tag(answered: Said | None, tag: xmp.Said, model: Model) -> Said:
    """Put a tag among a face's answers: after those that were given before it said this.

    File times cannot tell which came first, since a new rating changes them too.
    """
    theirs = [model.answers.by_id[one] for one in answered.ids] if answered else []
    stamp = _stamp_of(tag)
    first_after = next(
        (at for at, one in enumerate(theirs) if one.tags in (stamp, None)),
        len(theirs),
    )
    if theirs and theirs[-1].tags not in (stamp, None):  # It was changed and changed back.
        first_after = len(theirs)
    said = Said()
    for answer in theirs[:first_after]:
        said = said.then(answer.kind, answer.name, answer.id)
    for name in map(person_name, tag.rejected):
        said = said.then("not", name).then("not", model.setup.name_now(name))
    if tag.name is not None:
        said = said.then("is", person_name(tag.name))
    elif tag.nobody:
        said = said.then("nobody", None)
    for answer in theirs[first_after:]:
        said = said.then(answer.kind, answer.name, answer.id)
    return said


def _stamp_of(tag: xmp.Said) -> str:
    """Hash what a tag says, so that no name stays in the model when that person is forgotten."""
    return xxhash.xxh3_64_hexdigest(ascii(tag.stamp).encode()) if tag.stamp else ""


def _read(
    photo: str, boxes: tuple[Box | None, ...], size: tuple[int, int], embeds: bool | None
) -> Tags:
    """Read a photo's tags, unless they were read since it and its sidecars last changed."""
    if not os.path.isfile(photo):
        return {}
    revisions = tuple(map(_revision, [photo, *sidecar_names(photo)]))
    return _remembered(os.path.abspath(photo), boxes, size, embeds, revisions)


@lru_cache(maxsize=200_000)
def _remembered(
    photo: str,
    boxes: tuple[Box | None, ...],
    size: tuple[int, int],
    embeds: bool | None,
    _revisions: object,
) -> Tags:
    return xmp.said_about(photo, boxes, size, embeds)


def _revision(path: str) -> object:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _placed(scan: Scan) -> Scan:
    """Hide where a face is in one of `group`'s crops, which says nothing of its own photo."""
    return replace(scan, size=(0, 0)) if scan.size == CROP_SIZE and origin_of(scan.file) else scan
