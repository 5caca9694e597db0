"""Find an open album's photos by who is in them and when they were taken."""

from collections.abc import Collection, Sequence
from datetime import date

import numpy as np

from kfda_face.album.reviewing.catalogue import AlbumPhoto, Catalogue
from kfda_face.album.reviewing.labels import Labels


def search(
    catalogue: Catalogue,
    labels: Labels,
    names: Collection[str] = (),
    *,
    together: bool = False,
    since: date | None = None,
    until: date | None = None,
) -> list[AlbumPhoto]:
    """Return the photos that show any of these people, or all of them, the newest first.

    Both days are included. Where either is given, photos with no date are left out.
    """
    photos: Sequence[AlbumPhoto] = labels.photos
    if names:
        each = [_photos_of(name, catalogue, labels) for name in names]
        wanted = set.intersection(*each) if together else set.union(*each)
        photos = [photo for photo in photos if photo.id in wanted]
    if since or until:
        first = (since or date.min).isoformat()
        last = (until or date.max).isoformat()
        photos = [photo for photo in photos if first <= (photo.scan.taken or "")[:10] <= last]
    by_file = sorted(photos, key=lambda photo: photo.scan.file)
    return sorted(by_file, key=lambda photo: photo.scan.taken or "", reverse=True)


def _photos_of(name: str, catalogue: Catalogue, labels: Labels) -> set[int]:
    if name not in labels.numbers:
        return set()
    face_ids = np.flatnonzero(labels.people == labels.numbers[name])
    return {catalogue.photo_ids[face_id] for face_id in face_ids.tolist()}
