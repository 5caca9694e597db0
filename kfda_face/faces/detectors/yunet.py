"""Find faces of any size, at any turn and in any light, with YuNet.

A search over a few reductions of the photo proposes places. Each then gets a second look, alone,
upright and at one size, which gives good landmarks and a confidence that means the same for all.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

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
TOO_SMALL = 20
"""A narrower face cannot be judged."""
SEEN_FROM = 10
"""The network sees faces from this many pixels wide, and up to some 20 times that."""
STEP = 4
CLOSE_UP, MARGIN = 96, 16
"""The last reduction has this long side, and a margin for faces that overflow the frame."""
TILE = 1536
SHARP = 64
LOOK_SIDE, LOOK_SPAN = 96, 1.3
"""A second look has this many pixels a side, and spans this many face sizes."""
PROPOSED, KEPT, CLEAR, UPRIGHT = 0.5, 0.78, 0.85, 0.9
"""Confidences: to get a second look, to count as a face, to be judged, and to end the looking."""


@dataclass(frozen=True)
class YuNet:
    """The detector for ordinary photos."""

    weights = (WEIGHTS,)
    holds_gil = False

    def detect(
        self, picture: Picture, *, guess: bool, smallest: int | None = None
    ) -> list[Detection]:
        """Return the faces. With `guess`, a doubtful large one is better than none."""
        width = smallest or max(SMALLEST, SMALLEST_SHARE * max(picture.size))
        image = picture.colour
        if width * image.width < SEEN_FROM * picture.size[0]:
            image = picture.decode("RGB", math.ceil(max(picture.size) * SEEN_FROM / width))
        scale = picture.size[0] / image.width
        seen = _search(image, width / scale)
        hits = [hit for hit in seen if hit.confidence >= KEPT]
        if guess and not hits:
            hits = [hit for hit in seen if hit.pose.size > min(image.size) / 2][:1]
        found = [_detection(Hit(hit.confidence, hit.points * scale), picture.size) for hit in hits]
        return [detection for detection in found if detection.pose.size >= 0.9 * width]


def _search(image: Image.Image, smallest: float) -> list[Hit]:
    """Search as the photo is, and then in whichever other ways the result calls for."""
    levels, seen = _reductions(image, smallest), _Seen(image, smallest)
    seen.search(levels, 0)
    if not seen.clear:
        levels = [relit(level) for level in levels]
        for turns in (0, 1, 3):
            seen.search(levels[-2:], turns)
    for turns in {round(hit.pose.angle / (math.pi / 2)) % 4 for hit in seen.clear} - {0}:
        seen.search(levels, turns)
    return seen.hits


class _Seen:
    """The best look so far at each face in an image, the most confident first."""

    def __init__(self, image: Image.Image, smallest: float) -> None:
        self._image, self._smallest = image, smallest
        self.hits: list[Hit] = []

    @property
    def clear(self) -> list[Hit]:
        return [hit for hit in self.hits if hit.confidence >= CLEAR]

    def search(self, levels: list[Image.Image], turns: int) -> None:
        """Look for faces that lie this many quarter turns clockwise."""
        proposals = [found for level in levels for found in _proposals(level, turns, self._image)]
        settled = [hit.pose for hit in self.hits if hit.confidence >= UPRIGHT]
        for hit, sharp in sorted(proposals, key=lambda found: -found[0].confidence):
            pose = hit.pose
            if pose.size >= 0.7 * self._smallest and not any(map(pose.is_near, settled)):
                settled.append(pose)
                self.hits += _looks(self._image, pose, [hit] if sharp else [])
        kept: list[tuple[Hit, Pose]] = []
        for hit in sorted(self.hits, key=lambda hit: -hit.confidence):
            pose = hit.pose
            if not any(pose.overlaps(other) for _, other in kept):
                kept.append((hit, pose))
        self.hits = [hit for hit, _ in kept]


def _reductions(image: Image.Image, smallest: float) -> list[Image.Image]:
    """Return the image at the sizes that between them show every face to the network."""
    levels, factor = [], smallest / SEEN_FROM
    while max(image.size) / factor > 1.25 * CLOSE_UP:
        whole = max(int(factor), 1)  # Whole factors are several times as fast.
        level = image.reduce(whole) if 1 <= factor < 1.3 * whole else scaled(image, 1 / factor)
        levels.append(image := level)
        factor = STEP
    return [*levels, scaled(image, CLOSE_UP / max(image.size))]


def _proposals(level: Image.Image, turns: int, full: Image.Image) -> Iterator[tuple[Hit, bool]]:
    """Yield the likely faces in one reduction, in the full image's pixels.

    With each comes whether it was large enough there for good landmarks.
    """
    pixels = np.rot90(np.asarray(level), turns)
    margin = MARGIN if max(level.size) <= CLOSE_UP else 0
    back = np.linalg.matrix_power([[0, 1], [-1, 0]], turns)
    middle = np.divide(pixels.shape[1::-1], 2) + margin
    for top, left in _tiles(*pixels.shape[:2]):
        for hit in hits_in(_padded(pixels[top : top + TILE, left : left + TILE], margin), PROPOSED):
            points = (hit.points + np.subtract((left, top), middle)) @ back / level.size + 0.5
            yield Hit(hit.confidence, points * full.size), hit.pose.size >= SHARP


def _padded(pixels: Vectors, margin: int) -> Vectors:
    """Put black around the pixels, and more below and to the right up to multiples of 32."""
    height, width = pixels.shape[:2]
    sides = (32 * math.ceil((side + 2 * margin) / 32) for side in (height, width))
    padded = np.zeros((*sides, 3), np.uint8)
    padded[margin : margin + height, margin : margin + width] = pixels
    return padded


def _tiles(height: int, width: int) -> Iterator[tuple[int, int]]:
    """Yield the corners of overlapping tiles, which bound the network's memory."""
    overlap = 3 * STEP * SEEN_FROM
    for top in range(0, max(height - overlap, 1), TILE - overlap):
        for left in range(0, max(width - overlap, 1), TILE - overlap):
            yield top, left


def _looks(image: Image.Image, pose: Pose, seen: list[Hit]) -> list[Hit]:
    """Look at one face until a look is convincing, and return all that was `seen`.

    A turned face is seen too, but less surely and with wrong landmarks, so each turn is tried.
    """
    for turns in (0, 1, 2, 3, None):
        best = max(seen, key=lambda hit: hit.confidence, default=None)
        if best and best.confidence >= UPRIGHT:
            break
        if turns is not None:
            seen += _look(image, pose.moved(0, 0, 0, turns * math.pi / 2))
        elif best:  # Once more, at the turn that its own landmarks give.
            seen += _look(image, best.pose)
    return seen


def _look(image: Image.Image, pose: Pose) -> list[Hit]:
    view = pose.moved(0, 0, math.log(LOOK_SPAN))
    hits = hits_in(np.asarray(relit(square(image, view, LOOK_SIDE))), PROPOSED)
    found = (Hit(hit.confidence, from_square(hit.points, view, LOOK_SIDE)) for hit in hits)
    return [hit for hit in found if hit.pose.is_near(pose)][:1]


def _detection(hit: Hit, frame: tuple[int, int]) -> Detection:
    """Give a turned face the upright box around the ellipse that fills its own."""
    across, down = hit.points[1] - hit.points[0], hit.points[3] - hit.points[0]
    pose, (half_width, half_height) = hit.pose, np.hypot(across, down) / 2
    box = Box.within(
        frame, pose.x - half_width, pose.y - half_height, pose.x + half_width, pose.y + half_height
    )
    doubt: Doubt | None = None if hit.confidence >= CLEAR else "unclear"
    return Detection(
        box, pose, hit.confidence, hit.points[4:], "too_small" if pose.size < TOO_SMALL else doubt
    )
