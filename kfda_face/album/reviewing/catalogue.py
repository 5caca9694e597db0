"""The photos and faces of an open album, each with a number that lasts as long as it is open."""

import os
import threading
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from kfda_face.album.shots import is_one_shot
from kfda_face.album.sightings import each_person_once
from kfda_face.base.errors import DataError
from kfda_face.faces.descriptors import Traits
from kfda_face.faces.face import Face, Scan
from kfda_face.media.frames import is_video
from kfda_face.media.sources import Source

MOST_REMEMBERED = 16
"""Larger groups change with most answers, and are quickly seen to be several shots."""


class NotInAlbumError(DataError):
    """A number stands for no photo or face, or for one that has gone."""

    def __init__(self, what: str) -> None:
        super().__init__(f"That {what} is no longer in the album.", "Reload the page.")


class AlbumPhoto(NamedTuple):
    """A photo or video, and the ids of its faces."""

    id: int
    source: Source
    detected: Scan  # As the index has it.
    scan: Scan  # With the faces that the user drew.
    face_ids: tuple[int, ...]
    listed_ids: tuple[int, ...]  # A video lists each person once, rather than in every frame.

    @property
    def is_video(self) -> bool:
        """Whether its faces come from frames."""
        if self.scan.faces:  # Which spares opening the file.
            return self.scan.faces[0].time is not None
        return is_video(self.scan.file)


class Catalogue:
    """Grows while the album is scanned. An id is never given to another photo or face."""

    def __init__(self, traits: Traits) -> None:
        self._traits = traits
        self._lock = threading.Lock()
        self._photos: dict[int, AlbumPhoto] = {}
        self._id_of_file: dict[str, int] = {}
        self._one_shots: dict[frozenset[int], bool] = {}
        self.faces: list[Face] = []  # By id, as is `photo_ids`.
        self.photo_ids: list[int] = []
        self.version = 0

    def __len__(self) -> int:
        return len(self._photos)

    def photos(self) -> list[AlbumPhoto]:
        """Return the photos that are there now."""
        with self._lock:
            return list(self._photos.values())

    def photo(self, photo_id: int) -> AlbumPhoto:
        """Return a photo by its id."""
        if photo_id not in self._photos:
            raise NotInAlbumError("photo")
        return self._photos[photo_id]

    def photo_with(self, face_id: int) -> AlbumPhoto:
        """Return the photo that a face is in."""
        photo = None
        if 0 <= face_id < len(self.photo_ids):
            photo = self._photos.get(self.photo_ids[face_id])
        if photo is None or face_id not in photo.face_ids:
            raise NotInAlbumError("face")
        return photo

    def is_one_shot(self, face_ids: Sequence[int]) -> bool:
        """Say whether some faces are only copies of one, as in a photo and its Live Photo."""
        key = frozenset(face_ids)
        if key not in self._one_shots:  # Finding out may read the files.
            photos = [self._photos.get(self.photo_ids[face_id]) for face_id in face_ids]
            sightings = [
                (photo.source, self.faces[face_id])
                for photo, face_id in zip(photos, face_ids, strict=True)
                if photo is not None
            ]
            is_one = len(sightings) < 2 or is_one_shot(sightings)
            if len(key) > MOST_REMEMBERED:
                return is_one
            self._one_shots[key] = is_one
        return self._one_shots[key]

    def put(self, source: Source, detected: Scan, scan: Scan) -> AlbumPhoto:
        """Add a photo or bring it up to date. Faces that have not changed keep their ids."""
        with self._lock:
            path = os.path.normpath(str(source.path))  # The index and the walk spell it apart.
            photo_id = self._id_of_file.setdefault(path, len(self._id_of_file))
            before = self._photos.get(photo_id)
            earlier_ids = before.face_ids if before else ()
            face_ids = tuple(
                self._id_for(face, photo_id, earlier_ids[position : position + 1])
                for position, face in enumerate(scan.faces)
            )
            if before and before.face_ids == face_ids and before.scan.taken == scan.taken:
                return before
            photo = AlbumPhoto(photo_id, source, detected, scan, face_ids, face_ids)
            if scan.faces and photo.is_video:
                id_of = dict(zip(scan.faces, face_ids, strict=True))
                listed = each_person_once(scan, self._traits)
                photo = photo._replace(listed_ids=tuple(id_of[face] for face in listed))
            self._photos[photo_id] = photo
            self.version += 1
            return photo

    def keep_only(self, photo_ids: Collection[int]) -> None:
        """Drop every other photo."""
        with self._lock:
            for photo_id in self._photos.keys() - photo_ids:
                del self._photos[photo_id]
                self.version += 1

    def _id_for(self, face: Face, photo_id: int, earlier_ids: tuple[int, ...]) -> int:
        for face_id in earlier_ids:
            earlier = self.faces[face_id]
            if earlier.box == face.box and np.array_equal(earlier.vector, face.vector):
                return face_id
        self.faces.append(face)
        self.photo_ids.append(photo_id)
        return len(self.faces) - 1
