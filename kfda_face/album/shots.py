"""Tell which faces are one shot: a photo and its edited copies, or a Live Photo's two files."""

import os
from collections.abc import Iterator, Sequence
from itertools import batched

import numpy as np

from kfda_face.base.arrays import Indices, Vectors, blocks, numbered
from kfda_face.base.errors import ImageError
from kfda_face.faces.face import Face
from kfda_face.faces.sketches import are_copies, sketch_of
from kfda_face.faces.thumbnails import picture_at
from kfda_face.media.formats import VIDEO_SUFFIXES
from kfda_face.media.sources import Source

type Seen = Sequence[tuple[Source, Face]]

LEAST_COSINE = 0.7
"""The vectors of a face and its edited copy are at least this alike."""
NEIGHBOURS = 3
"""Each face's sketch is compared with those of so many others."""
MOST_COPIES = 50
"""More faces than this, leaving out identical ones, are never taken for one shot."""
LONGEST_CLIP = 6
"""Seconds that a Live Photo's clip may last."""


def is_one_shot(seen: Seen) -> bool:
    """Say whether these faces of one person are all one shot. Most sets are quick to rule out."""
    distinct = {face.vector.tobytes() for _, face in seen}
    if len(distinct) > MOST_COPIES:
        return False
    if len(distinct) == 1:
        return True
    # Sketches are slow, and can only turn down what the vectors suggest.
    if _linked(len(seen), [*_certain_pairs(seen), *_likely_pairs(seen)]).any():
        return False
    return not shot_numbers(seen).any()


def shot_numbers(seen: Seen) -> Indices:
    """Number some faces of one person from 0, giving those of one shot the same number."""
    pairs = list(_certain_pairs(seen))
    likely = list(_likely_pairs(seen))
    sketches = {row: _sketch(*seen[row]) for row in {row for pair in likely for row in pair}}
    comparable = [pair for pair in likely if sketches[pair[0]] and sketches[pair[1]]]
    for part in batched(comparable, 64, strict=False):
        copies = are_copies([sketches[a] for a, _ in part], [sketches[b] for _, b in part])
        pairs += [pair for pair, copy in zip(part, copies, strict=True) if copy]
    return _linked(len(seen), pairs)


def _certain_pairs(seen: Seen) -> Iterator[tuple[int, int]]:
    """Yield the faces with equal vectors, and those of a still and a short clip of one name."""
    first_with: dict[bytes, int] = {}
    stills = {_stem(source): row for row, (source, face) in enumerate(seen) if face.time is None}
    for row, (source, face) in enumerate(seen):
        yield first_with.setdefault(face.vector.tobytes(), row), row
        early = face.time is not None and face.time <= LONGEST_CLIP
        if early and source.file.lower().endswith(VIDEO_SUFFIXES) and _stem(source) in stills:
            yield stills[_stem(source)], row


def _stem(source: Source) -> str:
    """Return what IMG_1.HEIC and IMG_1.MOV share, as do PXL_1.MP.jpg and PXL_1.MP.mp4."""
    return os.path.splitext(source.path or source.file)[0].lower().removesuffix("_hevc")


def _likely_pairs(seen: Seen) -> Iterator[tuple[int, int]]:
    """Pair each face with the few earlier ones whose vectors are most like its own."""
    units = _units(np.array([face.vector for _, face in seen], np.float32))
    for part in blocks(len(units), 512):
        cosines = np.tril(units[part] @ units[: part.stop].T, part.start - 1)
        own = np.arange(len(cosines))
        for _ in range(NEIGHBOURS):
            best = cosines.argmax(axis=1)
            for row in np.flatnonzero(cosines[own, best] >= LEAST_COSINE).tolist():
                yield int(best[row]), part.start + row
            cosines[own, best] = 0


def _units(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12))


def _sketch(source: Source, face: Face) -> bytes:
    """Return a face's sketch. An index of format 1 kept none, so it may have to be made."""
    if face.sketch or face.detection is None:
        return face.sketch
    try:
        return sketch_of(picture_at(source, face.time), face.detection.pose)
    except ImageError:
        return b""


def _linked(count: int, pairs: Sequence[tuple[int, int]]) -> Indices:
    """Number the sets that these pairs link."""
    parents = list(range(count))

    def root(row: int) -> int:
        while parents[row] != row:
            parents[row] = parents[parents[row]]
            row = parents[row]
        return row

    for first, second in pairs:
        parents[root(second)] = root(first)
    return numbered(map(root, range(count)))
