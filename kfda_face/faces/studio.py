"""Whether images come from a studio, as the classic benchmarks do, or from everyday life."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from PIL import Image

from kfda_face.base.arrays import Floats, evenly_spaced
from kfda_face.base.errors import ImageError
from kfda_face.faces.crop_scanning import CROP_SIDE
from kfda_face.media.sources import Source

LARGEST_FRAME = 800
"""A studio's camera gave no longer side than this. Scanned prints have one."""
SAMPLED, SIDE = 32, 32
"""So many frames are compared, each reduced to so many pixels a side."""
PLAIN = 1
"""Neighbours on a plain backdrop differ by less than this many grey levels."""
SAME_SCENE = 0.6
"""Frames from a fixed camera correlate at least this much."""


def is_studio_set(sources: Sequence[Source]) -> bool:
    """Say whether the readable images are grey, and are small crops or a studio's frames."""
    readable = []
    sizes: set[tuple[int, int]] = set()
    longest = 0
    for source in sources:
        with suppress(ImageError):
            header = source.header
            sizes.add(header.size)
            longest = max(longest, *header.size)
            if longest > (LARGEST_FRAME if len(sizes) == 1 else CROP_SIDE):
                return False
            if not (header.grey or source.read().looks_grey):
                return False
            readable.append(source)
    if longest <= CROP_SIDE:
        return True
    frames = _reduced([readable[index] for index in evenly_spaced(len(readable), SAMPLED)])
    return not len(frames) or _have_plain_backdrops(frames) or _show_one_scene(frames)


def _reduced(sources: Sequence[Source]) -> Floats:
    """Return the frames that can be decoded: (n, SIDE, SIDE)."""
    frames = []
    for source in sources:
        with suppress(ImageError):
            small = source.read().grey.resize((SIDE, SIDE), Image.Resampling.BOX)
            frames.append(np.asarray(small, np.float32))
    return np.array(frames)


def _have_plain_backdrops(frames: Floats) -> bool:
    """Look at the strips to the left and right of a head, above the shoulders."""
    upper = frames[:, : 5 * SIDE // 8]
    strips = np.concatenate([upper[..., : SIDE // 8], upper[..., -SIDE // 8 :]], axis=1)
    roughness = np.median(np.abs(np.diff(strips)), axis=(1, 2))
    return bool(np.median(roughness) < PLAIN)


def _show_one_scene(frames: Floats) -> bool:
    if len(frames) < 2:
        return False
    rows = frames.reshape(len(frames), -1)
    rows = rows - rows.mean(axis=1, keepdims=True)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True) + 1e-6
    correlations = (rows @ rows.T)[np.triu_indices(len(rows), 1)]
    return bool(np.median(correlations) >= SAME_SCENE)
