"""What the networks are shown of a colour photo: an upright square, with its exposure evened."""

import math
from functools import lru_cache

import numpy as np
from PIL import Image

from kfda_face.base.arrays import Floats, Vectors
from kfda_face.faces.face import Box, Pose

MIDDLE_GREY, LEAST_GAMMA = 0.45, 0.4


def square(image: Image.Image, pose: Pose, side: int) -> Vectors:
    """Return the square, upright and relit: (side, side, 3). Beyond the image it is black."""
    reach = pose.size * (abs(math.cos(pose.angle)) + abs(math.sin(pose.angle))) / 2 + 1
    left, top, width, height = Box.within(
        image.size, pose.x - reach, pose.y - reach, pose.x + reach, pose.y + reach
    )
    factor = max(int(pose.size / side), 1)  # Interpolation alone would alias.
    box = (left, top, left + width, top + height)
    part = relit(image.reduce(factor, box) if factor > 1 else image.crop(box))
    pose = Pose(pose.x - left, pose.y - top, pose.size, pose.angle).scaled(1 / factor)
    step, corner = pose.size / side, pose.moved(-0.5, -0.5)
    cos, sin = step * math.cos(pose.angle), step * math.sin(pose.angle)
    matrix = (cos, -sin, corner.x, sin, cos, corner.y)
    return np.asarray(
        part.transform((side, side), Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR)
    )


def from_square(points: Floats, pose: Pose, side: int) -> Floats:
    """Map points (n, 2) in a `square` back into the image that it was cut from."""
    cos, sin = math.cos(pose.angle), math.sin(pose.angle)
    return np.asarray(
        (points / side - 0.5) @ (pose.size * np.array([[cos, sin], [-sin, cos]])) + pose[:2]
    )


def relit(image: Image.Image) -> Image.Image:
    """Return (x / its 99th percentile)^gamma, with the gamma that lifts a dark median."""
    # Not `Image.point`, which spends longer checking a table than applying it to a face.
    pixels = image.tobytes().translate(_tone_curve(*_median_and_top(image)))
    return Image.frombytes(image.mode, image.size, pixels)


def is_dim(image: Image.Image) -> bool:
    """Say whether relighting would brighten a typical pixel by half or more."""
    median, top = _median_and_top(image)
    return _tone_curve(median, top)[median] >= 1.5 * median


def _median_and_top(image: Image.Image) -> tuple[int, int]:
    """Return the 50th and 99th percentiles of all three channels, each at least 1."""
    counts = np.fromiter(image.histogram(), np.intp, 768).reshape(3, 256).sum(axis=0).cumsum()
    median, top = counts.searchsorted((0.5 * counts[-1], 0.99 * counts[-1])).tolist()
    return max(median, 1), max(top, 1)


@lru_cache(4096)
def _tone_curve(median: int, top: int) -> bytes:
    gamma = math.log(MIDDLE_GREY) / math.log(min(median / top, MIDDLE_GREY))
    curve = 255 * np.minimum(np.arange(256) / top, 1) ** max(gamma, LEAST_GAMMA)
    return bytes(np.rint(curve).astype(np.uint8))
