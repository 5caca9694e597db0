"""Named rectangles in a photo, as photo libraries keep them."""

from collections.abc import Sequence
from typing import NamedTuple

type Size = tuple[int, int]

SAME_FACE = 0.5
"""Two rectangles mark one face if they share this much of the smaller."""
MOST_GROWTH = 16
"""Nor does a rectangle mark a face with less than one part in this many of its area."""


class Region(NamedTuple):
    """A face's centre and size, as shares of the picture's width and height."""

    name: str
    x: float
    y: float
    width: float
    height: float

    @classmethod
    def around(cls, name: str, box: tuple[int, int, int, int], frame: Size) -> Region:
        """Return the region for a box of left, top, width and height, in pixels."""
        left, top, width, height = box
        across, down = frame
        x = left + width / 2
        y = top + height / 2
        return cls(name, x / across, y / down, width / across, height / down)

    def upright(self, orientation: int) -> Region:
        """Map from the picture as it is stored to the picture as it is shown."""
        return self._transposed(orientation)._flipped(orientation)

    def stored(self, orientation: int) -> Region:
        """Map from the picture as it is shown to the picture as it is stored."""
        return self._flipped(orientation)._transposed(orientation)

    def agreement(self, other: Region) -> float:
        """Return the intersection over the union, or 0 unless both mark the same face."""
        shared = _overlap(self.x, self.width, other.x, other.width)
        shared *= _overlap(self.y, self.height, other.y, other.height)
        small, large = sorted((self.width * self.height, other.width * other.height))
        if shared <= SAME_FACE * small or large > MOST_GROWTH * small:
            return 0
        return shared / (small + large - shared)

    def best_of(self, faces: Sequence[Region]) -> int | None:
        """Return the index of the face that this region marks, if it marks any."""
        overlaps = [self.agreement(face) for face in faces]
        return overlaps.index(max(overlaps)) if any(overlaps) else None

    # Each of EXIF's eight orientations is a transposition or none, and then up to two flips.
    def _transposed(self, orientation: int) -> Region:
        name, x, y, width, height = self
        return Region(name, y, x, height, width) if orientation in (5, 6, 7, 8) else self

    def _flipped(self, orientation: int) -> Region:
        return self._replace(
            x=1 - self.x if orientation in (2, 3, 6, 7) else self.x,
            y=1 - self.y if orientation in (3, 4, 7, 8) else self.y,
        )


def turned_size(size: Size, orientation: int) -> Size:
    """Map a picture's size from as it is stored to as it is shown, or back."""
    return (size[1], size[0]) if orientation in (5, 6, 7, 8) else size


def same_shape(size: Size, other: Size) -> bool:
    """Say whether one picture could be the other, resized."""
    return abs(size[0] * other[1] / (size[1] * other[0]) - 1) < 0.01


def _overlap(centre: float, side: float, other_centre: float, other_side: float) -> float:
    return max(min((side + other_side) / 2 - abs(centre - other_centre), side, other_side), 0)
