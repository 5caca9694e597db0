"""Rough face positions from scikit-image's LBP cascade."""

from functools import cache
from typing import Any

import numpy as np
from PIL import Image

from kfda_face.faces.geometry import Pose, scaled, smallest_face

WINDOW = 24
SCALE_STEP = 1.15
NEIGHBOURS = 2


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
    from skimage.data import lbp_frontal_face_cascade_filename
    from skimage.feature import Cascade

    return Cascade(lbp_frontal_face_cascade_filename())
