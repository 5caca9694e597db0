"""JPEG pictures of an open album's faces and photos.

They are kept in memory only, so no copy of a face outlasts the program or a deleted photo.
"""

import io
import threading
from collections import OrderedDict
from collections.abc import Hashable

from PIL import Image

from kfda_face.album.reviewing.catalogue import Catalogue
from kfda_face.base.errors import ImageError
from kfda_face.faces.thumbnails import picture_at, portraits

FACE_SIDE = 256
FACE_SPAN = 1.6
SMALL_SIDE, LARGE_SIDE = 480, 2000
MOST_BYTES = 160 * 2**20
DECODES_AT_ONCE = 3
"""Bounds the memory that large photos take while they are decoded."""


class ThumbnailCache:
    """Makes pictures on demand, and drops the least recently used beyond `most_bytes`."""

    def __init__(self, catalogue: Catalogue, most_bytes: int = MOST_BYTES) -> None:
        self._catalogue = catalogue
        self._most_bytes = most_bytes
        self._pictures: OrderedDict[Hashable, bytes] = OrderedDict()
        self._bytes = 0
        self._lock = threading.Lock()
        self._decoding = threading.Semaphore(DECODES_AT_ONCE)

    def face(self, face_id: int) -> bytes:
        """Return one upright face. The others of its photo are cropped from the same decoding."""
        photo = self._catalogue.photo_with(face_id)
        if cached := self._get(face_id):
            return cached
        faces = self._catalogue.faces
        ids = [other for other in photo.face_ids if faces[other].time == faces[face_id].time]
        with self._decoding:
            if cached := self._get(face_id):  # Another thread may have made it meanwhile.
                return cached
            crops = portraits(photo.source, [faces[one] for one in ids], FACE_SIDE, FACE_SPAN)
        if not crops:
            raise ImageError(f"{photo.scan.file} cannot be read.", "It may have been moved.")
        pictures = dict(zip(ids, map(_jpeg, crops), strict=True))
        for one, picture in pictures.items():
            self._put(one, picture)
        return pictures[face_id]

    def photo(self, photo_id: int, time: float | None, *, small: bool) -> bytes:
        """Return a whole upright photo, or a video's frame at a time."""
        photo = self._catalogue.photo(photo_id)
        key = (photo_id, photo.face_ids, time)
        if small and (cached := self._get(key)):
            return cached
        side = SMALL_SIDE if small else LARGE_SIDE
        moment = (time or 0.0) if photo.is_video else None
        with self._decoding:
            image = picture_at(photo.source, moment).decode("RGB", side)
            image.thumbnail((side, side))
        picture = _jpeg(image)
        if small:
            self._put(key, picture)
        return picture

    def _get(self, key: Hashable) -> bytes | None:
        with self._lock:
            if key in self._pictures:
                self._pictures.move_to_end(key)
            return self._pictures.get(key)

    def _put(self, key: Hashable, picture: bytes) -> None:
        with self._lock:
            self._bytes += len(picture) - len(self._pictures.pop(key, b""))
            self._pictures[key] = picture
            while self._bytes > self._most_bytes:
                _, oldest = self._pictures.popitem(last=False)
                self._bytes -= len(oldest)


def _jpeg(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "JPEG", quality=85)
    return file.getvalue()
