"""Find faces of any size, at any turn and in any light, with YuNet.

A search over a few reductions of the photo proposes places. Each then gets a second look, alone,
upright and at one size, which gives good landmarks and a confidence that means the same for all.
"""

import math
from dataclasses import dataclass

import numpy as np
from PIL import Image

from kfda_face.faces.detectors.yunet_network import WEIGHTS, Hit, hits_in
from kfda_face.faces.detectors.yunet_proposals import SEEN_FROM, Level, Pyramid, proposals
from kfda_face.faces.face import Box, Detection, Doubt, Pose
from kfda_face.faces.geometry import scaled
from kfda_face.faces.views import from_square, is_dim, relit, square
from kfda_face.media.pictures import Picture

SMALLEST, SMALLEST_SHARE = 24, 0.01
"""Faces are looked for from this many pixels wide, or this share of the long side."""
LONGEST_ASPECT = 2
"""A longer picture, such as a panorama or a scrolled screenshot, counts as one of its area."""
TOO_SMALL = 20
"""A face with a smaller side cannot be judged."""
CLOSE_UP, MARGIN, FILLS = 96, 16, 0.75
"""The long side and margin at which to look for a face over this share of the long side."""
STRAIGHT = 0.08
"""Landmarks are good for a face that seems to be upright within this many radians."""
LOOK_SIDE, LOOK_SPAN = 96, 1.3
"""A second look has this many pixels a side, and spans this many face sizes."""
LIKELY, KEPT, CLEAR, CONVINCING = 0.5, 0.78, 0.85, 0.9
"""Confidences: of a place that is worth a look at every turn; of what counts as a face; of a face
that can be judged; and of one that needs no further look."""
TURNS = np.radians([0, 180, 35, -35, 90, -90]).tolist()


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


class _Search:
    """Keeps the best look so far at each face in an image, the most confident first."""

    def __init__(self, image: Image.Image, smallest: float) -> None:
        self._frame = image.size
        self._smallest = smallest
        self._pyramid = Pyramid(image, smallest)
        self._hits: list[Hit] = []

    def run(self) -> list[Hit]:
        """Search the image as it is, and then in whichever other ways the result calls for."""
        levels = self._pyramid.levels
        self._search(levels, 0)
        if not self._convincing or self._fills(self._hits[0]):
            last = relit(levels[-1].image)
            close_up = Level(scaled(last, CLOSE_UP / max(last.size)), MARGIN)
            if not self._convincing:
                self._search_harder([Level(last), close_up])
            self._take_close_up(close_up)
        seen_turns = {round(pose.angle / (math.pi / 2)) % 4 for pose in self._convincing}
        for turns in seen_turns - {0}:
            self._search(levels, turns)  # One face lies that way, so the whole photo may.
        return self._hits

    @property
    def _convincing(self) -> list[Pose]:
        return [hit.pose for hit in self._hits if hit.confidence >= CONVINCING]

    def _fills(self, hit: Hit) -> bool:
        return hit.pose.size > FILLS * max(self._frame)

    def _search_harder(self, smallest: list[Level]) -> None:
        """Search the coarse levels brighter and turned, until one face is convincing."""
        middle = self._pyramid.levels[1:-1]
        if is_dim(self._pyramid.levels[-1].image):
            middle = [Level(relit(level.image)) for level in middle]
            self._search(middle + smallest, 0)
        else:
            self._search(smallest, 0)  # The others were searched upright as they are.
        for turns in (1, 3, 2):
            if not self._convincing:
                self._search(middle + smallest, turns)

    def _take_close_up(self, level: Level) -> None:
        """Prefer the close-up's view of an upright face that fills the frame: it has a margin."""
        for hit in filter(self._fills, proposals(level, 0, self._frame)):
            sure = hit.confidence >= KEPT or not self._convincing
            if sure and all(abs(pose.angle) < 3 * STRAIGHT for pose in self._convincing):
                apart = [other for other in self._hits if not hit.pose.overlaps(other.pose)]
                self._hits = [hit, *apart]
                return

    def _search(self, levels: list[Level], turns: int) -> None:
        """Look for faces that lie this many quarter turns clockwise."""
        proposed = [hit for level in levels for hit in proposals(level, turns, self._frame)]
        settled = self._convincing
        for hit in sorted(proposed, key=lambda hit: -hit.confidence):
            pose = hit.pose
            if pose.size >= 0.7 * self._smallest and not any(map(pose.is_near, settled)):
                settled.append(pose)
                self._hits += self._looks(pose, TURNS if hit.confidence >= LIKELY else TURNS[:1])
        kept: dict[Pose, Hit] = {}
        for hit in sorted(self._hits, key=lambda hit: -hit.confidence):
            pose = hit.pose
            if not any(map(pose.overlaps, kept)):
                kept[pose] = hit
        self._hits = list(kept.values())

    def _looks(self, pose: Pose, turns: list[float]) -> list[Hit]:
        """Look at one face until a look is convincing, and return those that show a face.

        A face that is turned is seen too, but less surely and with wrong landmarks.
        """
        seen: list[Hit] = []
        for turn in turns:
            if all(hit.confidence < CONVINCING for hit in seen):
                seen += self._look(pose.moved(0, 0, 0, turn))
        best = max(seen, key=lambda hit: hit.confidence, default=None)
        if best and best.confidence >= CONVINCING and abs(best.pose.angle) > math.pi / 4:
            seen += self._look(best.pose.moved(0, 0, 0, math.pi))  # A chin can pass for a brow.
        return [hit for hit in seen if hit.confidence >= KEPT]

    def _look(self, pose: Pose, corrections: int = 2) -> list[Hit]:
        """Return the face at this pose, if there is one, correcting the view while it is tilted."""
        view = pose.moved(0, 0, math.log(LOOK_SPAN))
        image, factor = self._pyramid.reduced(view.size / LOOK_SIDE)
        for hit in hits_in(square(image, view.scaled(1 / factor), LOOK_SIDE), LIKELY):
            found = Hit(hit.confidence, from_square(hit.points, view, LOOK_SIDE))
            if found.pose.is_near(pose):
                tilt = hit.pose.angle
                if not corrections or abs(tilt) < STRAIGHT:
                    return [found]
                # The network reports only about half of a tilt.
                return self._look(found.pose.moved(0, 0, 0, tilt), corrections - 1) or [found]
        return []


def _detection(hit: Hit, frame: tuple[int, int]) -> Detection:
    """Give a turned face the upright box around the ellipse that fills its own."""
    pose = hit.pose
    across = hit.points[1] - hit.points[0]
    down = hit.points[3] - hit.points[0]
    reach_x, reach_y = (np.hypot(across, down) / 2).tolist()
    box = Box.within(frame, pose.x - reach_x, pose.y - reach_y, pose.x + reach_x, pose.y + reach_y)
    return Detection(box, pose, hit.confidence, hit.points[4:], _doubt(hit, frame))


def _doubt(hit: Hit, frame: tuple[int, int]) -> Doubt | None:
    size = hit.pose.size
    if size < TOO_SMALL:
        return "too_small"
    # A face that fills the frame loses confidence to the edges that cut it.
    needed = KEPT if size > FILLS * max(frame) else CLEAR
    return None if hit.confidence >= needed else "unclear"
