"""What the networks are shown of a colour photo: an upright square, with its exposure evened."""

import math

import numpy as np
from PIL import Image

from kfda_face.base.arrays import Floats, Vectors
from kfda_face.faces.face import Pose

MIDDLE_GREY, LEAST_GAMMA = 0.45, 0.4


def square(image: Image.Image, pose: Pose, side: int) -> Image.Image:
    """Return the pose's square, upright, as `side` pixels. What lies outside the image is black."""
    if (factor := int(pose.size / side)) > 1:  # Interpolation alone would alias.
        reach = 0.75 * pose.size
        left, top = (
            min(max(int(c - reach), 0), s - 1) for c, s in zip(pose[:2], image.size, strict=True)
        )
        right = max(min(int(pose.x + reach), image.width), left + 1)
        bottom = max(min(int(pose.y + reach), image.height), top + 1)
        image = image.reduce(factor, (left, top, right, bottom))
        pose = Pose(pose.x - left, pose.y - top, pose.size, pose.angle).scaled(1 / factor)
    step, corner = pose.size / side, pose.moved(-0.5, -0.5)
    cos, sin = step * math.cos(pose.angle), step * math.sin(pose.angle)
    matrix = (cos, -sin, corner.x, sin, cos, corner.y)
    return image.transform((side, side), Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR)


def from_square(points: Floats, pose: Pose, side: int) -> Floats:
    """Map points (n, 2) in a `square` back into the image that it was cut from."""
    cos, sin = math.cos(pose.angle), math.sin(pose.angle)
    return np.asarray(
        (points / side - 0.5) @ (pose.size * np.array([[cos, sin], [-sin, cos]])) + pose[:2]
    )


def relit(image: Image.Image) -> Vectors:
    """Return RGB pixels as (x / 99th percentile)^gamma, with a gamma that lifts a dark median."""
    counts = np.cumsum(np.reshape(image.histogram(), (3, 256)).sum(axis=0))
    median, top = np.searchsorted(counts, (0.5 * counts[-1], 0.99 * counts[-1])).clip(1)
    gamma = math.log(MIDDLE_GREY) / math.log(min(median / top, MIDDLE_GREY))
    curve = 255 * np.minimum(np.arange(256) / top, 1) ** max(gamma, LEAST_GAMMA)
    return np.asarray(np.rint(curve).astype(np.uint8).take(np.asarray(image)))
