"""Find near copies: one shot resized, recompressed or edited, or frames of a burst.

Two pictures are copies if their sketches agree once a tone curve and a slight shift, zoom and turn
are taken out. Different photos from one sitting do not: some part of the face has always moved.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from PIL import Image

from kfda_face.base.arrays import Floats, Indices, Mask, Vectors, blocks

SIDE, BORDER, BLUR = 32, 3, 0.7
BRIGHTEST = 0.6
"""A second sketch is clipped at this quantile, for edits that clip the highlights."""
NEIGHBOURS, LEAST_CORRELATION = 2, 0.95
HOPEFUL = (0.4, 0.2, 0.12, 0.1)
"""The root mean square under which each further step of aligning is worth taking."""
HOPEFUL_FROM_AFAR = (2.0, 1.4, 1.0, 0.8, 0.6, 0.45)

_INSIDE = (..., slice(BORDER, -BORDER), slice(BORDER, -BORDER))
_Y, _X = np.mgrid[:SIDE, :SIDE].astype(np.float32) - (SIDE - 1) / 2


class Limits(NamedTuple):
    """The most that copies differ, in pixels' worth of the sketch's mean slope."""

    usual: float  # As a root mean square.
    worst: float  # At any one place.


STRICT = Limits(usual=0.065, worst=0.5)


def sketch(image: Image.Image) -> Vectors:
    """Return a grey image very small, as it is and clipped: (2, SIDE, SIDE) float16."""
    if (factor := min(image.size) // (4 * SIDE)) > 1:
        image = image.reduce(factor)
    pixels = np.asarray(image, np.float32)
    sample = np.sort(pixels[::4, ::4], axis=None)
    both = pixels, np.minimum(pixels, sample[int(BRIGHTEST * len(sample))])
    small = [Image.fromarray(each).resize((SIDE, SIDE), Image.Resampling.BILINEAR) for each in both]
    return np.array([np.asarray(each) for each in small], np.float16)


def near_duplicates(sketches: Vectors) -> Iterator[tuple[int, int]]:
    """Yield pairs of copies among sketches (n, 2, SIDE, SIDE): enough to link each set of them."""
    plain, clipped = _smoothed(sketches).swapaxes(0, 1)
    pairs = _candidates(plain)
    for part in blocks(len(pairs), 64):
        first, second = pairs[part].T
        copies = _agree(plain[first], plain[second], HOPEFUL, STRICT)
        copies |= _agree(clipped[first], clipped[second], (), STRICT)
        yield from map(tuple, pairs[part][copies].tolist())


def agree(first: Vectors, second: Vectors, limits: Limits) -> Mask:
    """Say which pairs of small grey images (pairs, SIDE, SIDE) are copies, though well apart."""
    return _agree(_smoothed(first), _smoothed(second), HOPEFUL_FROM_AFAR, limits)


def _smoothed(sketches: Vectors) -> Floats:
    """Blur a little, so that shifts are nearly linear, and give each zero mean and unit spread."""
    blur = np.exp(-0.5 * np.square((_X[0] - _Y[:, :1]) / BLUR))
    blur /= blur.sum(axis=1, keepdims=True)
    smooth = blur @ sketches.astype(np.float32) @ blur.T
    smooth -= smooth.mean(axis=(-2, -1), keepdims=True)
    return np.asarray(smooth / (smooth.std(axis=(-2, -1), keepdims=True) + 1e-6))


def _candidates(smooth: Floats) -> Indices:
    """Pair each sketch with the few earlier ones that it is most like at a glance: (pairs, 2)."""
    rows = smooth.reshape(-1, 8, SIDE // 8, 8, SIDE // 8).sum(axis=(2, 4)).reshape(-1, 64)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True) + 1e-6
    pairs = []
    for part in blocks(len(rows), 512):
        alike = np.tril(rows[part] @ rows[: part.stop].T, part.start - 1)
        own = np.arange(len(alike))
        for _ in range(NEIGHBOURS):
            best = alike.argmax(axis=1)
            pairs.append(
                np.column_stack([best, own + part.start])[alike[own, best] >= LEAST_CORRELATION]
            )
            alike[own, best] = 0
    return np.concatenate(pairs)


def _agree(first: Floats, second: Floats, hopeful: tuple[float, ...], limits: Limits) -> Mask:
    """Move each second sketch onto its first, a, by Gauss-Newton, and say which come to agree.

    A copy is a sum of a cubic in a, and of a's derivatives by two shifts, a zoom and a turn.
    first, second: (pairs, SIDE, SIDE).
    """
    a, (dy, dx) = first, np.array(np.gradient(first, axis=(1, 2)))
    parts = [np.ones_like(a), a, a * a, a * a * a, dx, dy, dx * _X + dy * _Y, dx * _Y - dy * _X]
    terms = np.stack([part[_INSIDE] for part in parts], axis=1).reshape(len(a), 8, -1)
    inverses = np.linalg.inv(
        (terms @ terms.swapaxes(1, 2)).astype(float) + 1e-4 * np.eye(8)
    ).astype(np.float32)
    slopes = np.hypot(terms[:, 4], terms[:, 5]).mean(axis=1, keepdims=True) + 1e-6
    agreed = np.zeros(len(a), bool)
    motions = np.zeros((len(a), 4))
    live = np.arange(len(a))
    seen = second
    for limit in (*hopeful, 0):
        values = seen[_INSIDE].reshape(len(live), -1, 1)
        amounts = inverses[live] @ (terms[live] @ values)
        residuals = (values - terms[live].swapaxes(1, 2) @ amounts)[..., 0] / slopes[live]
        usual = residuals.std(axis=1)
        agreed[live] = (usual < limits.usual) & (np.abs(residuals).max(axis=1) < limits.worst)
        motions[live] += amounts[:, 4:, 0]
        live = live[~agreed[live] & (usual < limit)]
        if not len(live):
            break
        seen = np.array([_moved(second[pair], *motions[pair].tolist()) for pair in live])
    return agreed


def _moved(smooth: Floats, x: float, y: float, zoom: float, turn: float) -> Floats:
    """Undo a small motion. Enlarging first keeps the interpolation's own error small."""
    middle, fine = (
        SIDE / 2,
        Image.fromarray(smooth).resize((4 * SIDE,) * 2, Image.Resampling.LANCZOS),
    )
    matrix = (
        1 - zoom,
        -turn,
        middle * (zoom + turn) - x,
        turn,
        1 - zoom,
        middle * (zoom - turn) - y,
    )
    scaled = [4 * value for value in matrix]
    return np.asarray(
        fine.transform((SIDE, SIDE), Image.Transform.AFFINE, scaled, Image.Resampling.BILINEAR)
    )
