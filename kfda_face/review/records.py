"""Faces and photos as the page receives them."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from kfda_face.album.reviewing.catalogue import AlbumPhoto, Catalogue, NotInAlbumError
from kfda_face.album.reviewing.labels import Labels
from kfda_face.base.text import printable
from kfda_face.gallery.answers.answer import Said
from kfda_face.media.walking import Skipped

type Record = dict[str, Any]

MOST_SKIPPED = 500
_UNANSWERED = Said()


def face_records(catalogue: Catalogue, labels: Labels, face_ids: Iterable[int]) -> list[Record]:
    """Describe those of these faces that are still there and have been judged."""
    records = []
    for face_id in map(int, face_ids):
        with suppress(NotInAlbumError):
            if face_id < len(labels.people):
                records.append(_face_record(catalogue.photo_with(face_id), labels, face_id))
    return records


def _face_record(photo: AlbumPhoto, labels: Labels, face_id: int) -> Record:
    said = labels.said.get(face_id, _UNANSWERED)
    return {
        "id": face_id,
        "photo": photo.id,
        "file": _file_name(photo),
        "taken": photo.scan.taken,
        "name": labels.name(face_id),
        "ignored": bool(labels.ignored[face_id]),
        "settled": said.settled,
        "answered": bool(said.ids),
        "rejected": sorted(said.excluded),
    }


def photo_record(catalogue: Catalogue, labels: Labels, photo: AlbumPhoto) -> Record:
    """Describe a photo in full, with the box of each face."""
    faces = face_records(catalogue, labels, photo.face_ids)
    for record in faces:
        face = catalogue.faces[record["id"]]
        record.update(box=face.box, time=face.time, listed=bool(labels.shown[record["id"]]))
    width, height = photo.scan.size
    return {
        "id": photo.id,
        "file": _file_name(photo),
        "folder": printable(os.path.dirname(photo.scan.file)),
        "taken": photo.scan.taken,
        "video": photo.is_video,
        "width": width,
        "height": height,
        "faces": faces,
    }


def found_record(
    catalogue: Catalogue, labels: Labels, photo: AlbumPhoto, sought: Sequence[str]
) -> Record:
    """Describe a result of a search. A video is shown where somebody who was sought appears."""
    names = {face_id: labels.name(face_id) for face_id in photo.face_ids}
    start = next((face_id for face_id, name in names.items() if name in sought), None)
    if start is None:
        start = next(iter(photo.listed_ids), None)
    return {
        "id": photo.id,
        "file": _file_name(photo),
        "taken": photo.scan.taken,
        "video": photo.is_video,
        "names": list(dict.fromkeys(filter(None, names.values()))),
        "face": start if photo.is_video else None,
        "time": None if start is None else catalogue.faces[start].time,
    }


def skipped_records(skipped: Sequence[Skipped]) -> list[Record]:
    """List files with the reason why each was left out."""
    return [
        {"file": printable(file), "reason": printable(reason)}
        for file, reason in skipped[:MOST_SKIPPED]
    ]


def _file_name(photo: AlbumPhoto) -> str:
    return printable(os.path.basename(photo.scan.file))
