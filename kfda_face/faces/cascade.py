"""Rough face positions from scikit-image's LBP cascade."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from kfda_face.faces.geometry import Pose, scaled, smallest_face

WINDOW = 24
SCALE_STEP = 1.15
NEIGHBOURS = 1  # Alignment weeds out clutter better than counting neighbours does.
WIDE, SMALL = 12, 1.75
"""In an image that many smallest faces wide, those up to this many times the smallest would take
most of the time, and get a coarser search."""


def detect(image: Image.Image) -> list[Pose]:
    """Return loose squares around faces, and around some clutter."""
    least, most = smallest_face(image.size), min(image.size)
    if max(image.size) <= WIDE * least:
        return _search(image, least, most, stride=1)
    small = _search(image, least, SMALL * least, stride=1.5)
    return small + _search(image, SMALL * least, most, stride=1)


def _search(image: Image.Image, least: float, most: float, stride: float) -> list[Pose]:
    """Look for faces of these sizes. Time goes with the pixels, so the least fills one window."""
    shrunk = scaled(image, WINDOW / least)
    scale = image.width / shrunk.width
    largest = min(round(most / scale), *shrunk.size)
    if largest <= WINDOW:
        return []
    found = _cascade().detect_multi_scale(
        np.asarray(shrunk, np.float32),
        scale_factor=SCALE_STEP,
        step_ratio=stride,
        min_size=(WINDOW, WINDOW),
        max_size=(largest, largest),
        min_neighbor_number=NEIGHBOURS,
    )
    squares = sorted((hit["c"], hit["r"], hit["width"]) for hit in found)
    return [Pose(scale * (x + s / 2), scale * (y + s / 2), scale * s) for x, y, s in squares]


@cache
def _cascade() -> Any:
    from skimage import feature

    # Read directly: skimage.data would load a download library to find this bundled file.
    data = Path(feature.__file__).parent.with_name("data")
    return feature.Cascade(str(data / "lbpcascade_frontalface_opencv.xml"))
