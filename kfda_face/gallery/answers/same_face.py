"""Find a face again: in the same file, or in a moved, retagged or recompressed copy of its photo.

The face's vector is the key. A copy leaves it far nearer than a sibling's face ever is. Where the
face's place in the picture and the picture's fingerprint are known, they confirm or refute it.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kfda_face.base.arrays import Floats, Indices, Mask, Vectors, blocks, evenly_spaced
from kfda_face.core.open_set import similarity
from kfda_face.faces.descriptors import Traits
from kfda_face.faces.face import Box

FINGERPRINT_BYTES = 64
WORST_CELL, MEAN_CELL = 16, 4
"""How many grey levels a copy's fingerprint differs by. Resizing moves the edges of its cells."""
WORST_CELL_UNRESIZED = 3
"""Recompressing alone changes far less, so another shot from a tripod is told from a copy."""
PLACE_TOLERANCE = 0.3
"""A face's centre moves by less than this share of its size."""
MOST_PAIRS = 4_000_000
"""Up to this many pairs are all compared. Beyond it, a face is compared with the nearest cells."""
CELLS, CELLS_SEARCHED = 256, 8

_NO_FINGERPRINT = bytes(FINGERPRINT_BYTES)
_CROP_NAME = re.compile(r".*-[0-9a-f]{8}\.jpg")


class Limits(NamedTuple):
    """How far apart two vectors of one face may be. A distance is 1 - Pearson's r."""

    anywhere: float  # Whatever the pictures.
    cropped: float  # If one is a crop from `group`, which has no place or fingerprint to check.
    confirmed: float  # At the same place in the same picture.

    @classmethod
    def of(cls, traits: Traits) -> Limits:
        """Scale the descriptor's near-duplicate distance. Only a network is trusted beyond it."""
        factors = (0.5, 2, 3) if traits.weights else (0.5, 0.5, 1)
        rounding = 1e-5  # What float32 leaves between equal vectors.
        return cls(*(factor * traits.strangers.near_duplicate + rounding for factor in factors))


class Context(NamedTuple):
    """What is known of a face besides its vector. Any of it may be missing."""

    box: Box | None = None
    size: tuple[int, int] = (0, 0)
    fingerprint: bytes = b""
    is_crop: bool = False  # From `group`.


@dataclass(frozen=True, eq=False)
class Keys:
    """What n faces are known again by."""

    directions: Floats  # (n, d), whose inner products are Pearson's r.
    places: Floats  # (n, 3) centre and size, over the picture's long side; NaN if unknown.
    sizes: Indices  # (n, 2) of the pictures.
    fingerprints: NDArray[np.uint8]  # (n, 64)
    has_fingerprint: Mask
    is_crop: Mask

    @classmethod
    def of(cls, vectors: Vectors, contexts: Sequence[Context], mirror: bool) -> Keys:
        """Return the keys of vectors (n, d), which are folded if `mirror` is set."""
        joined = b"".join(context.fingerprint or _NO_FINGERPRINT for context in contexts)
        return cls(
            similarity.directions(vectors, mirror),
            _places(contexts),
            np.array([context.size for context in contexts], np.intp).reshape(-1, 2),
            np.frombuffer(joined, np.uint8).reshape(-1, FINGERPRINT_BYTES),
            np.array([bool(context.fingerprint) for context in contexts], bool),
            np.array([context.is_crop for context in contexts], bool),
        )

    def part(self, rows: Indices) -> Keys:
        """Return the keys of these faces."""
        return Keys(
            self.directions[rows],
            self.places[rows],
            self.sizes[rows],
            self.fingerprints[rows],
            self.has_fingerprint[rows],
            self.is_crop[rows],
        )

    @cached_property
    def cells(self) -> tuple[Floats, list[tuple[Indices, Floats]]]:
        """Centres (k, d) from one step of k-means, and the rows and directions nearest to each."""
        centres = self.directions[evenly_spaced(len(self.directions), CELLS)]
        sums = centres.copy()
        np.add.at(sums, (self.directions @ centres.T).argmax(axis=1), self.directions)
        centres = _unit(sums)
        nearest = (self.directions @ centres.T).argmax(axis=1)
        members = _rows_of_each(nearest, len(centres))
        return centres, [(rows, self.directions[rows]) for rows in members]


def is_crop_name(file: str) -> bool:
    """Say whether a file, which may not be at hand, is named as `group` names its crops."""
    return bool(_CROP_NAME.fullmatch(file))


def same_faces(
    probes: Keys, known: Keys, traits: Traits, pictures: Indices | None = None
) -> tuple[Indices, Indices]:
    """Return the pairs of a probe and a known face that are one face, sorted.

    pictures: a number for each probe's picture, in which a known face can be at one place only.
    """
    limits = Limits.of(traits)
    found = [_checked(probes, known, limits, *pairs) for pairs in _near(probes, known, limits)]
    if not found:
        return np.empty(0, np.intp), np.empty(0, np.intp)
    rows, columns, distances, in_place = map(np.concatenate, zip(*found, strict=True))

    # An answer on a twin, or on another shot from a tripod, must not outvote the face's own.
    kept = distances <= _least_of(rows, distances) + limits.anywhere
    if pictures is not None:
        answer_in_picture = pictures[rows] * len(known.directions) + columns
        kept &= in_place | (distances <= _least_of(answer_in_picture, distances))
    order = np.lexsort((columns[kept], rows[kept]))
    return rows[kept][order], columns[kept][order]


def may_be_among(vectors: Vectors, known: Vectors, traits: Traits) -> Mask:
    """Say which faces (n, d) are near enough to a known one (m, d) to be it, in some context."""
    least = 1 - Limits.of(traits).confirmed
    probes = similarity.directions(vectors, traits.mirror)
    similarities = probes @ similarity.directions(known, traits.mirror).T
    return np.asarray(similarities.max(axis=1) >= least)


def same_pictures(
    first: NDArray[np.uint8], second: NDArray[np.uint8], resized: Mask | bool = True
) -> Mask:
    """Compare fingerprints (..., 64), which broadcast. resized: whether their sizes may differ."""
    differences = np.maximum(first, second) - np.minimum(first, second)
    near_everywhere = differences.max(axis=-1) <= np.where(
        resized, WORST_CELL, WORST_CELL_UNRESIZED
    )
    return np.asarray(near_everywhere & (differences.mean(axis=-1) <= MEAN_CELL))


def _near(probes: Keys, known: Keys, limits: Limits) -> Iterator[tuple[Indices, Indices, Floats]]:
    """Yield probes' rows, known rows and distances, for the pairs that are near enough to check."""
    may_confirm = probes.has_fingerprint.any() and known.has_fingerprint.any()
    least = 1 - (limits.confirmed if may_confirm else limits.cropped)
    for rows, columns, directions in _searches(probes, known):
        for part in blocks(len(rows), MOST_PAIRS // max(len(columns), 1) + 1):
            similarities = probes.directions[rows[part]] @ directions.T
            near = np.flatnonzero(similarities >= least)
            if len(near):
                row, column = np.divmod(near, len(columns))
                yield rows[part][row], columns[column], 1 - similarities.ravel()[near]


def _searches(probes: Keys, known: Keys) -> Iterator[tuple[Indices, Indices, Floats]]:
    """Yield sets of probes, each with the rows and directions of the known faces to try."""
    count = len(known.directions)
    if len(probes.directions) * count <= MOST_PAIRS or count <= CELLS * CELLS_SEARCHED:
        yield np.arange(len(probes.directions)), np.arange(count), known.directions
        return
    centres, cells = known.cells
    nearest = []
    for part in blocks(len(probes.directions), MOST_PAIRS // CELLS):
        similarities = probes.directions[part] @ centres.T
        order = np.argpartition(similarities, -CELLS_SEARCHED, axis=1)
        nearest.append(order[:, -CELLS_SEARCHED:].ravel())
    visits = _rows_of_each(np.concatenate(nearest), len(cells))
    for visitors, (columns, directions) in zip(visits, cells, strict=True):
        yield visitors // CELLS_SEARCHED, columns, directions


def _checked(
    probes: Keys, known: Keys, limits: Limits, rows: Indices, columns: Indices, distances: Floats
) -> tuple[Indices, Indices, Floats, Mask]:
    """Keep the pairs whose context allows their distance, and say which are at the same place."""
    here, there = probes.places[rows], known.places[columns]
    shift = np.abs(here[:, :2] - there[:, :2]).max(axis=1)
    allowed_shift = PLACE_TOLERANCE * there[:, 2]
    in_place = shift <= allowed_shift  # Both comparisons are false where a place is unknown.
    refuted = shift > allowed_shift

    compared = in_place & probes.has_fingerprint[rows] & known.has_fingerprint[columns]
    confirmed = np.zeros(len(rows), bool)
    resized = (probes.sizes[rows[compared]] != known.sizes[columns[compared]]).any(axis=1)
    confirmed[compared] = same_pictures(
        probes.fingerprints[rows[compared]], known.fingerprints[columns[compared]], resized
    )
    refuted |= compared & ~confirmed

    # Only a crop gets leeway without proof: two photos of one child can be as near as that.
    cropped = probes.is_crop[rows] | known.is_crop[columns]
    farthest = np.select([confirmed, cropped], [limits.confirmed, limits.cropped], limits.anywhere)
    kept = distances <= farthest
    return rows[kept], columns[kept], distances[kept], (in_place & ~refuted)[kept]


def _least_of(groups: Indices, values: Floats) -> Floats:
    """Return, for each value, the least in its group."""
    distinct, numbers = np.unique(groups, return_inverse=True)
    least = np.full(len(distinct), np.inf, values.dtype)
    np.minimum.at(least, numbers, values)
    return least[numbers]


def _rows_of_each(numbers: Indices, count: int) -> list[Indices]:
    """Return the positions of each number from 0 to count - 1."""
    ends = np.cumsum(np.bincount(numbers, minlength=count))
    return np.split(np.argsort(numbers, kind="stable"), ends[:-1])


def _unit(rows: Floats) -> Floats:
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    return np.asarray(rows / (lengths[:, None] + 1e-12))


def _places(contexts: Sequence[Context]) -> Floats:
    unknown = (np.nan,) * 6
    rows = [(*box, *size) if box and size[0] else unknown for box, size, *_ in contexts]
    left, top, width, height, *size = np.array(rows, np.float32).reshape(-1, 6).T
    places = np.column_stack([left + width / 2, top + height / 2, np.maximum(width, height)])
    return np.asarray(places / np.maximum(*size)[:, None])
