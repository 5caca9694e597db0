from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from kfda_face.album.reviewing.catalogue import Catalogue
from kfda_face.album.reviewing.thumbnail_cache import ThumbnailCache
from kfda_face.base.errors import ImageError
from kfda_face.faces.face import Detection, Face, Pose, Scan
from kfda_face.media.sources import Source

SIZE = (400, 300)


@pytest.fixture
def catalogue():
    """Two photos, with the faces 0 and 1, and 2 and 3."""
    catalogue = Catalogue(traits=None)
    for file in ("a.png", "b.png"):
        Image.effect_noise(SIZE, 40).save(file)
        faces = tuple(Face(np.zeros(2), Detection.at(Pose(x, 150, 80), SIZE)) for x in (100, 300))
        scan = Scan(file, faces, SIZE)
        catalogue.put(Source.at(file), scan, scan)
    return catalogue


def test_a_photo_is_read_once_for_all_its_faces(catalogue):
    cache = ThumbnailCache(catalogue)
    first = cache.face(0)
    Path("a.png").unlink()
    assert cache.face(0) == first
    assert cache.face(1) != first


def test_the_least_recently_used_face_is_dropped_at_the_limit(catalogue):
    one = len(ThumbnailCache(catalogue).face(0))
    cache = ThumbnailCache(catalogue, most_bytes=int(3.5 * one))
    first = cache.face(0)
    cache.face(0)
    cache.face(2)
    Path("a.png").unlink()
    assert cache.face(0) == first
    with pytest.raises(ImageError):
        cache.face(1)
