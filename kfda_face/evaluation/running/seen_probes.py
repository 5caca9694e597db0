"""Find the probes that a model was trained on, as they are or as near-duplicates."""

from collections.abc import Sequence

import numpy as np

from kfda_face.base.arrays import Floats, Mask, Vectors, blocks, evenly_spaced
from kfda_face.base.text import count_of
from kfda_face.core.open_set.similarity import similarity
from kfda_face.faces.face import Scan
from kfda_face.gallery.model import Model
from kfda_face.gallery.near_duplicates import duplicate_groups

CLOSEST_PHOTOS = 0.05
MARGIN = 0.6
"""A copy is nearer than `MARGIN` times the distance within which this share of a model's photos
have another. In a studio, different photos can be nearer than the descriptor's usual limit."""
MOST_PHOTOS = 2000


def copies_by_pixels(probes: Sequence[Scan], training: Sequence[Scan]) -> Mask:
    """Say which probes are near-duplicates of a training photo. Both need their sketches."""
    groups = duplicate_groups([*probes, *training])
    return np.isin(groups[: len(probes)], groups[len(probes) :])


def copies_by_vectors(probes: Sequence[Scan], model: Model) -> tuple[Mask, list[str]]:
    """Do the same from vectors, which is all that a model keeps, with a notice of any doubt."""
    usual = model.settings.describer.traits.strangers.near_duplicate
    rows = evenly_spaced(len(model.vectors), MOST_PHOTOS)
    limit = usual
    if len(rows) > 1:
        neighbours = _distances(model.vectors[rows], model, place=1)
        limit = min(usual, MARGIN * float(np.quantile(neighbours, CLOSEST_PHOTOS)))
    with_faces = [index for index, scan in enumerate(probes) if scan.faces]
    vectors = np.array([probes[index].faces[probes[index].central].vector for index in with_faces])
    nearest = np.full(len(probes), np.inf)
    nearest[with_faces] = _distances(vectors, model, place=0)
    copies = nearest < limit
    doubtful = int(np.count_nonzero(~copies & (nearest < usual)))
    notice = (
        f"Scored as new, though very like a training photo: {count_of(doubtful, 'probe')}. To "
        "compare their pixels: kfda evaluate TRAINING_PHOTOS --model MODEL --test PROBES"
    )
    return copies, [notice] if doubtful else []


def _distances(vectors: Vectors, model: Model, place: int) -> Floats:
    """Return each vector's distance to the model's nearest photo, or with place 1 its next."""
    mirror = model.settings.describer.traits.mirror
    distances = np.empty(len(vectors))
    for part in blocks(len(vectors), 512):
        to_all = 1 - similarity(vectors[part], model.vectors, mirror)
        distances[part] = np.partition(to_all, place, axis=1)[:, place]
    return distances
