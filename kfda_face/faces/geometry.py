"""Where a face is in an image, and cutting it out."""

import math
from typing import NamedTuple

import numpy as np
from PIL import Image

SMALLEST_FACE = 48
SMALLEST_FACE_SHARE = 0.04
"""Faces narrower than that many pixels, or this share of the long side, are not looked for."""


class Box(NamedTuple):
    """A rectangle in the upright photo's own pixels."""

    left: int
    top: int
    width: int
    height: int

    def off_centre(self, frame: tuple[int, int]) -> float:
        """Return the distance between this box's centre and the frame's, in half diagonals."""
        x, y = 2 * self.left + self.width - frame[0], 2 * self.top + self.height - frame[1]
        return math.hypot(x, y) / math.hypot(*frame)


class Pose(NamedTuple):
    """A square from the brows to the chin: centre, side, and clockwise turn in radians."""

    x: float
    y: float
    size: float
    angle: float = 0.0

    @classmethod
    def filling(cls, frame: tuple[int, int], share: float = 0.9) -> "Pose":
        """Return where a face usually is in a crop, if it takes this share of the short side."""
        return cls(frame[0] / 2, frame[1] * 0.55, share * min(frame))

    def share_of(self, frame: tuple[int, int]) -> float:
        """Return the square's area over the frame's."""
        return self.size**2 / math.prod(frame)

    def moved(self, right: float, down: float, grow: float = 0.0, turn: float = 0.0) -> "Pose":
        """Shift along the face's own axes by shares of its size, scale by e^grow, and turn."""
        cos, sin = self.size * math.cos(self.angle), self.size * math.sin(self.angle)
        x, y = self.x + right * cos - down * sin, self.y + right * sin + down * cos
        return Pose(x, y, self.size * math.exp(grow), self.angle + turn)

    def box(self, scale: float, frame: tuple[int, int]) -> Box:
        """Return the upright square, enlarged by `scale` and kept inside the frame."""
        centre, half = scale * np.array([self.x, self.y]), scale * self.size / 2
        first = np.clip(np.rint(centre - half), 0, np.subtract(frame, 1))
        last = np.clip(np.rint(centre + half), first + 1, frame)
        return Box(*map(int, first), *map(int, last - first))

    def overlaps(self, other: "Pose") -> bool:
        """Say whether either centre lies in the other's face."""
        return math.hypot(self.x - other.x, self.y - other.y) < max(self.size, other.size) / 2


def smallest_face(frame: tuple[int, int]) -> float:
    """Return the side of the smallest face to look for in an image of this size."""
    return max(min(SMALLEST_FACE, min(frame) / 2), SMALLEST_FACE_SHARE * max(frame))


def scaled(image: Image.Image, scale: float) -> Image.Image:
    """Resize by a factor, averaging what is dropped."""
    size = (max(round(image.width * scale), 1), max(round(image.height * scale), 1))
    return image.resize(size, Image.Resampling.BILINEAR)


class Patch:
    """The surroundings of one face, at about the scale of its cuts, so that they do not alias."""

    FACE = 64
    REACH = 1.5  # In face sizes, from the centre.

    def __init__(self, image: Image.Image, pose: Pose) -> None:
        centre, reach = np.array([pose.x, pose.y]), self.REACH * pose.size
        first = np.clip(centre - reach, 0, np.subtract(image.size, 1)).astype(int)
        last = np.clip(centre + reach, first + 1, image.size).astype(int)
        part = image.crop((*first.tolist(), *last.tolist())).convert("F")
        part = scaled(part, self.FACE / pose.size)
        # Past the image's border its edge is repeated, which adds no edges of its own.
        self._image = Image.fromarray(np.pad(np.asarray(part), self.FACE, mode="edge"))
        self._scale = part.size / (last - first)
        self._shift = self.FACE - first * self._scale

    def cut(self, pose: Pose, extent: tuple[float, float], size: tuple[int, int]) -> Image.Image:
        """Return an upright image of `size` pixels that covers `extent` times the pose's side."""
        corner = pose.moved(-extent[0] / 2, -extent[1] / 2)
        across, down = corner.moved(extent[0] / size[0], 0), corner.moved(0, extent[1] / size[1])
        origin, *steps = (
            np.multiply(point[:2], self._scale) + self._shift for point in (corner, across, down)
        )
        matrix = np.column_stack([steps[0] - origin, steps[1] - origin, origin])
        return self._image.transform(
            size, Image.Transform.AFFINE, matrix.ravel().tolist(), Image.Resampling.BILINEAR
        )
