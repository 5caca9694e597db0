"""Places that may hold a face, from YuNet's passes over the reductions of a photo."""

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from PIL import Image

from kfda_face.faces.detectors.yunet_network import Hit, hits_in

SEEN_FROM, STEP = 17, 3
"""The width from which the network finds faces, and the factor between reductions."""
TILE, OVERLAP = 448, 64
"""Tiles that fit in the processor's cache take half as long as one pass over the whole."""
PROPOSED = 0.2
"""The confidence of a place that is worth a look."""
_TURNS = (Image.Transpose.ROTATE_90, Image.Transpose.ROTATE_180, Image.Transpose.ROTATE_270)
_TURNS_BACK = [np.linalg.matrix_power([[0, 1], [-1, 0]], turns) for turns in range(4)]


class Level(NamedTuple):
    """A reduction of the photo, and the black margin to search it with."""

    image: Image.Image
    margin: int = 0


class Pyramid:
    """A photo at the sizes that between them show every face from `smallest` to the network."""

    def __init__(self, image: Image.Image, smallest: float) -> None:
        factor = smallest / SEEN_FROM
        whole = max(int(factor), 1)
        self._averaged = {1: image}  # By the whole factor of their reduction.
        if whole > 1:
            image = self._averaged[whole] = image.reduce(whole)
        rest = factor / whole
        size = max(round(image.width / rest), 1), max(round(image.height / rest), 1)
        # What is left is too little to alias, and dropping pixels is several times as fast.
        method = Image.Resampling.NEAREST if rest >= 1 else Image.Resampling.BILINEAR
        self.levels = [Level(image.resize(size, method))]
        while max(size) > TILE:
            whole *= STEP
            image = self._averaged[whole] = image.reduce(STEP)
            size = max(size[0] // STEP, 1), max(size[1] // STEP, 1)
            self.levels.append(Level(image.resize(size, Image.Resampling.NEAREST)))

    def reduced(self, most: float) -> tuple[Image.Image, int]:
        """Return the photo as far averaged as a factor of `most` allows, and that factor."""
        factor = max(factor for factor in self._averaged if factor <= max(most, 1))
        return self._averaged[factor], factor


def proposals(level: Level, turns: int, frame: tuple[int, int]) -> Iterator[Hit]:
    """Yield the likely faces that lie so many quarter turns clockwise, in the `frame`'s pixels."""
    image = level.image.transpose(_TURNS[turns - 1]) if turns else level.image
    # A larger face may be cut by a tile's edge, and is left to the next reduction.
    largest = math.inf if max(image.size) <= TILE else 1.5 * OVERLAP
    middle = np.divide(image.size, 2)
    rows = _tiles(image.height, level.margin)
    columns = _tiles(image.width, level.margin)
    for (top, bottom), (left, right) in product(rows, columns):
        tile = image.crop((left, top, right, bottom))  # Black beyond the image.
        for hit in hits_in(np.asarray(tile), PROPOSED):
            if hit.pose.size <= largest:
                centred = (hit.points + np.array([left, top]) - middle) @ _TURNS_BACK[turns]
                yield Hit(hit.confidence, (centred / level.image.size + 0.5) * frame)


def _tiles(length: int, margin: int) -> list[tuple[int, int]]:
    """Cut one side into the fewest overlapping spans, each a multiple of 32 long."""
    count = max(math.ceil((length - OVERLAP) / (TILE - OVERLAP)), 1)
    step = 32 * max(math.ceil((length - OVERLAP) / count / 32), 1)
    spans = []
    for start in range(0, count * step, step):
        needed = min(step + OVERLAP, length - start) + 2 * margin
        spans.append((start - margin, start - margin + 32 * math.ceil(needed / 32)))
    return spans
