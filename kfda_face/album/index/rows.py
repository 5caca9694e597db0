"""A scan as a row of the index holds it, which is cheap to fetch and to pass over."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
import xxhash

from kfda_face.base.arrays import Vectors
from kfda_face.faces.face import Box, Detection, Face, Pose, Scan


class Stored(NamedTuple):
    """A packed scan. Landmarks, which only the descriptor needs, are left out."""

    faces: int
    dtype: bytes
    vectors: bytes
    places: bytes  # JSON: the picture's size, its faces' places, and what else `Scan` says.
    sketches: bytes

    @classmethod
    def of(cls, scan: Scan) -> Stored:
        """Pack a scan."""
        vectors = np.array([face.vector for face in scan.faces])
        places = [
            scan.size,
            [*map(_place, scan.faces)],
            scan.taken,
            scan.fingerprint.hex(),
            scan.embeds_tags,
        ]
        text = json.dumps(places, separators=(",", ":"), default=lambda number: number.item())
        sketches = b"".join([face.sketch for face in scan.faces])
        return cls(
            len(vectors), vectors.dtype.str.encode(), vectors.tobytes(), text.encode(), sketches
        )

    @property
    def checksum(self) -> int:
        """A hash of all the fields, which fits SQLite's signed integers."""
        return xxhash.xxh3_64_intdigest(b"%d %b %b %b %b" % self) >> 1

    @property
    def may_embed_tags(self) -> bool:
        """`Scan.embeds_tags`, the last of the places, without parsing them. Unknown counts too."""
        return not self.places.endswith(b"false]")

    def scan(self, file: str) -> Scan:
        """Unpack the scan, under the name by which the file is known now."""
        return next(unpacked([self], [file]))


def unpacked(rows: Sequence[Stored], files: Iterable[str]) -> Iterator[Scan]:
    """Yield the scans of one scanner. Parsing many together is much the quickest."""
    vectors = iter(vectors_of(rows))
    parsed = json.loads(b"[%b]" % b",".join([row.places for row in rows]))
    for row, file, record in zip(rows, files, parsed, strict=True):
        size, places, taken, fingerprint, embeds_tags = record
        sketches = _split(row.sketches, places)
        faces = tuple(map(_face, places, sketches, vectors, strict=False))
        yield Scan(
            file,
            faces,
            tuple(size),
            taken=taken,
            fingerprint=bytes.fromhex(fingerprint),
            embeds_tags=embeds_tags,
        )


def vectors_of(rows: Sequence[Stored]) -> Vectors:
    """Return the vectors of scans by one scanner, together: (faces, length)."""
    filled = [row for row in rows if row.faces]
    if not filled:
        return np.empty((0, 0))
    numbers = np.frombuffer(b"".join([row.vectors for row in filled]), filled[0].dtype.decode())
    return numbers.reshape(sum([row.faces for row in filled]), -1)


def from_format_1(faces: int, dtype: bytes, vectors: bytes, places: bytes) -> Stored | None:
    """Return a row of format 1 as one of today's, or None if it is plainly damaged."""
    try:
        size, old_places = json.loads(places)
        new_places = [size, [[*place, None] for place in old_places], None, "", None]
        text = json.dumps(new_places, separators=(",", ":"))
        row = Stored(faces, dtype, vectors, text.encode(), b"")
        whole = len(row.scan("").faces) == faces == len(old_places)
        return row if whole and np.isfinite(vectors_of([row])).all() else None
    except ValueError, TypeError, SyntaxError:
        return None


def _place(face: Face) -> tuple[Any, ...]:
    found = face.detection
    where = found and (found.box, found.pose, found.confidence, found.doubt)
    return face.time, where, face.quality


def _face(place: list[Any], sketch: bytes, vector: Vectors) -> Face:
    time, where, quality = place
    if where is None:
        return Face(vector, None, time, quality)
    box, pose, confidence, doubt = where
    detection = Detection(Box._make(box), Pose._make(pose), confidence, None, doubt)
    return Face(vector, detection, time, quality, sketch)


def _split(sketches: bytes, places: list[Any]) -> Iterable[bytes]:
    """Give each face its sketch. A whole frame has none, nor has a face from format 1."""
    if len(places) == 1 or not sketches:
        return repeat(sketches)
    length = len(sketches) // sum([where is not None for _, where, _ in places])
    pieces = (sketches[start : start + length] for start in range(0, len(sketches), length))
    return [b"" if where is None else next(pieces) for _, where, _ in places]
