"""Scaling images, and cutting faces out of them."""

import numpy as np
from PIL import Image

from kfda_face.faces.face import Pose

SMALLEST_FACE = 48
SMALLEST_FACE_SHARE = 0.04
"""Faces narrower than that many pixels, or this share of the long side, are not usually looked for
by the detectors that slide a window. Asking for smaller ones can lower that to a quarter."""


def smallest_face(frame: tuple[int, int], asked: int | None, scale: float) -> float:
    """Return the side of the smallest face to look for in a photo reduced by `scale` to `frame`."""
    usual = max(min(SMALLEST_FACE, min(frame) / 2), SMALLEST_FACE_SHARE * max(frame))
    return max(asked / scale, usual / 4) if asked else usual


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
