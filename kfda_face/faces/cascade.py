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


def detect(image: Image.Image) -> list[Pose]:
    """Return loose squares around faces, and around some clutter."""
    # The time goes with the pixel count, so the smallest face is shrunk to the window's size.
    small = scaled(image, WINDOW / smallest_face(image.size))
    if min(small.size) <= WINDOW:
        return []
    found = _cascade().detect_multi_scale(
        np.asarray(small, np.float32),
        scale_factor=SCALE_STEP,
        step_ratio=1,
        min_size=(WINDOW, WINDOW),
        max_size=(min(small.size),) * 2,
        min_neighbor_number=NEIGHBOURS,
    )
    scale = image.width / small.width
    squares = sorted((hit["c"], hit["r"], hit["width"]) for hit in found)
    return [Pose(scale * (x + s / 2), scale * (y + s / 2), scale * s) for x, y, s in squares]


@cache
def _cascade() -> Any:
    from skimage import feature

    # Read directly: skimage.data would load a download library to find this bundled file.
    data = Path(feature.__file__).parent.with_name("data")
    return feature.Cascade(str(data / "lbpcascade_frontalface_opencv.xml"))
