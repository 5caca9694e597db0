"""Find faces of any size, at any turn and in any light, with YuNet.

A search over a few reductions of the photo proposes places. Each then gets a second look, alone,
upright and at one size, which gives good landmarks and a confidence that means the same for all.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from PIL import Image

from kfda_face.base.arrays import Vectors
from kfda_face.faces.detectors.yunet_network import WEIGHTS, Hit, hits_in
from kfda_face.faces.face import Box, Detection, Doubt, Pose
from kfda_face.faces.geometry import scaled
from kfda_face.faces.views import from_square, relit, square
from kfda_face.media.pictures import Picture

SMALLEST, SMALLEST_SHARE = 24, 0.01
"""Faces are looked for from this many pixels wide, or this share of the long side."""
LONGEST_ASPECT = 2
"""A longer picture, such as a panorama or a scrolled screenshot, counts as one of its area."""
TOO_SMALL = 20
"""A face with a smaller side cannot be judged."""
SEEN_FROM, STEP = 17, 3
"""The width from which the network finds faces, and the factor between reductions."""
TILE, OVERLAP = 448, 64
"""Tiles that fit in the processor's cache take half as long as one pass over the whole."""
CLOSE_UP, MARGIN, FILLS = 96, 16, 0.75
"""The long side and margin at which to look for a face over this share of the long side."""
STRAIGHT = 0.08
"""Landmarks are good for a face that seems to be upright within this many radians."""
LOOK_SIDE, LOOK_SPAN = 96, 1.3
"""A second look has this many pixels a side, and spans this many face sizes."""
PROPOSED, LIKELY, KEPT, CLEAR, CONVINCING = 0.2, 0.5, 0.78, 0.85, 0.9
"""Confidences: of a place that is worth a look; of one that is worth a look at every turn; of what
counts as a face; of a face that can be judged; and of one that needs no further look."""
TURNS = np.radians([0, 180, 35, -35, 90, -90]).tolist()
_QUARTER_TURNS = [np.linalg.matrix_power([[0, 1], [-1, 0]], turns) for turns in range(4)]


@dataclass(frozen=True)
class YuNet:
    """The detector for ordinary photos."""

    weights = (WEIGHTS,)
    holds_gil = False

    def detect(
        self, picture: Picture, *, guess: bool, smallest: int | None = None
    ) -> list[Detection]:
        """Return the faces. With `guess`, a doubtful one that fills the frame counts."""
        image = picture.colour
        width = smallest or _usual_width(picture.size)
        if width * image.width < SEEN_FROM * picture.size[0]:
            image = picture.decode("RGB", math.ceil(max(picture.size) * SEEN_FROM / width))
        scale = picture.size[0] / image.width
        seen = _Search(image, width / scale).run()
        hits = [hit for hit in seen if guess or hit.confidence >= KEPT]
        found = [_detection(Hit(hit.confidence, hit.points * scale), picture.size) for hit in hits]
        return [detection for detection in found if detection.pose.size >= 0.9 * width]


def _usual_width(size: tuple[int, int]) -> float:
    """Return the narrowest face to look for in a picture of this size."""
    long_side = min(max(size), math.sqrt(LONGEST_ASPECT * math.prod(size)))
    return max(SMALLEST, SMALLEST_SHARE * long_side)


class _Level(NamedTuple):
    """A reduction of the photo, and how it is searched."""

    pixels: Vectors
    margin: int = 0


class _Search:
    """Keeps the best look so far at each face in an image, the most confident first."""

    def __init__(self, image: Image.Image, smallest: float) -> None:
        self._image, self._smallest = image, smallest
        self._hits: list[Hit] = []

    def run(self) -> list[Hit]:
        """Search the image as it is, and then in whichever other ways the result calls for."""
        reductions = list(_reductions(self._image, self._smallest))
        levels = [_Level(np.asarray(image)) for image in reductions]
        self._search(levels, 0)
        if not self._convincing or self._fills(self._hits[0]):
            *_, last = brighter = [relit(image) for image in reductions[1:] or reductions]
            coarse = [_Level(np.asarray(image)) for image in brighter]
            close_up = _Level(np.asarray(scaled(last, CLOSE_UP / max(last.size))), MARGIN)
            for turns in (0, 1, 3, 2):
                if not self._convincing:
                    self._search([*coarse, close_up], turns)
            self._take_close_up(close_up)
        for turns in {round(pose.angle / (math.pi / 2)) % 4 for pose in self._convincing} - {0}:
            self._search(levels, turns)  # One face lies that way, so the whole photo may.
        return self._hits

    @property
    def _convincing(self) -> list[Pose]:
        return [hit.pose for hit in self._hits if hit.confidence >= CONVINCING]

    def _fills(self, hit: Hit) -> bool:
        return hit.pose.size > FILLS * max(self._image.size)

    def _take_close_up(self, level: _Level) -> None:
        """Prefer the close-up's view of an upright face that fills the frame: it has a margin."""
        for hit in filter(self._fills, _proposals(level, 0, self._image)):
            sure = hit.confidence >= KEPT or not self._convincing
            if sure and all(abs(pose.angle) < 3 * STRAIGHT for pose in self._convincing):
                apart = [other for other in self._hits if not hit.pose.overlaps(other.pose)]
                self._hits = [hit, *apart]
                return

    def _search(self, levels: list[_Level], turns: int) -> None:
        """Look for faces that lie this many quarter turns clockwise."""
        proposals = [hit for level in levels for hit in _proposals(level, turns, self._image)]
        settled = self._convincing
        for hit in sorted(proposals, key=lambda hit: -hit.confidence):
            pose = hit.pose
            if pose.size >= 0.7 * self._smallest and not any(map(pose.is_near, settled)):
                settled.append(pose)
                self._hits += _looks(
                    self._image, pose, TURNS if hit.confidence >= LIKELY else TURNS[:1]
                )
        kept: dict[Pose, Hit] = {}
        for hit in sorted(self._hits, key=lambda hit: -hit.confidence):
            if not any(map((pose := hit.pose).overlaps, kept)):
                kept[pose] = hit
        self._hits = list(kept.values())


def _reductions(image: Image.Image, smallest: float) -> Iterator[Image.Image]:
    """Yield the image at the sizes that between them show every face to the network."""
    factor = smallest / SEEN_FROM
    if factor >= 2:
        image, factor = image.reduce(int(factor)), factor / int(factor)
    size = max(round(image.width / factor), 1), max(round(image.height / factor), 1)
    # What is left is too little to alias, and dropping pixels is several times as fast.
    yield image.resize(size, Image.Resampling.NEAREST if factor >= 1 else Image.Resampling.BILINEAR)
    while max(size) > TILE:
        image, size = image.reduce(STEP), (size[0] // STEP, size[1] // STEP)
        yield image.resize((max(size[0], 1), max(size[1], 1)), Image.Resampling.NEAREST)


def _proposals(level: _Level, turns: int, full: Image.Image) -> Iterator[Hit]:
    """Yield the likely faces in the full image's pixels."""
    pixels = np.rot90(level.pixels, turns)
    height, width = pixels.shape[:2]
    # A larger face may be cut by a tile's edge, and is left to the next reduction.
    largest = math.inf if max(height, width) <= TILE else 1.5 * OVERLAP
    back, middle = _QUARTER_TURNS[turns], np.divide((width, height), 2) + level.margin
    for rows, columns in product(_tiles(height), _tiles(width)):
        for hit in hits_in(_padded(pixels[rows, columns], level.margin), PROPOSED):
            if hit.pose.size <= largest:
                centred = (hit.points - middle + np.array([columns.start, rows.start])) @ back
                yield Hit(hit.confidence, (centred / level.pixels.shape[1::-1] + 0.5) * full.size)


def _tiles(length: int) -> list[slice]:
    """Cut one side into the fewest overlapping parts, of much the same length."""
    count = max(math.ceil((length - OVERLAP) / (TILE - OVERLAP)), 1)
    step = 32 * max(math.ceil((length - OVERLAP) / count / 32), 1)
    return [slice(start, start + step + OVERLAP) for start in range(0, count * step, step)]


def _padded(pixels: Vectors, margin: int) -> Vectors:
    """Put black around the pixels, and more below and to the right up to multiples of 32."""
    height, width = pixels.shape[:2]
    sides = (32 * math.ceil((side + 2 * margin) / 32) for side in (height, width))
    padded = np.zeros((*sides, 3), np.uint8)
    padded[margin : margin + height, margin : margin + width] = pixels
    return padded


def _looks(image: Image.Image, pose: Pose, turns: list[float]) -> list[Hit]:
    """Look at one face until a look is convincing, and return those that show a face.

    A face that is turned is seen too, but less surely and with wrong landmarks.
    """
    seen: list[Hit] = []
    for turn in turns:
        if all(hit.confidence < CONVINCING for hit in seen):
            seen += _look(image, pose.moved(0, 0, 0, turn))
    return [hit for hit in seen if hit.confidence >= KEPT]


def _look(image: Image.Image, pose: Pose, corrections: int = 2) -> list[Hit]:
    """Return the face at this pose, if there is one, correcting the view while it is tilted."""
    view = pose.moved(0, 0, math.log(LOOK_SPAN))
    for hit in hits_in(square(image, view, LOOK_SIDE), LIKELY):
        found = Hit(hit.confidence, from_square(hit.points, view, LOOK_SIDE))
        if found.pose.is_near(pose):
            if not corrections or abs(tilt := hit.pose.angle) < STRAIGHT:
                return [found]
            # The network reports only about half of a tilt.
            return _look(image, found.pose.moved(0, 0, 0, tilt), corrections - 1) or [found]
    return []


def _detection(hit: Hit, frame: tuple[int, int]) -> Detection:
    """Give a turned face the upright box around the ellipse that fills its own."""
    across, down = hit.points[1] - hit.points[0], hit.points[3] - hit.points[0]
    pose, reach = hit.pose, np.hypot(across, down) / 2
    box = Box.within(frame, *(pose[:2] - reach).tolist(), *(pose[:2] + reach).tolist())
    # A face that fills the frame loses confidence to the edges that cut it.
    clear = hit.confidence >= (KEPT if pose.size > FILLS * max(frame) else CLEAR)
    doubt: Doubt | None = None if clear else "unclear"
    return Detection(
        box, pose, hit.confidence, hit.points[4:], "too_small" if pose.size < TOO_SMALL else doubt
    )
