"""A face very small and level, which tells a copy of one shot from another photo of the person."""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image

from kfda_face.base.arrays import Mask
from kfda_face.faces.face import Pose
from kfda_face.media import near_duplicates
from kfda_face.media.pictures import Picture

SIDE = 20
SPAN = 1.2
"""A sketch has this many pixels a side, and spans this many face sizes."""
_FINE = 3 * SIDE
_ROOM = 1.5  # A square this much larger holds the sketch at any turn.
LIMITS = near_duplicates.Limits(usual=0.3, worst=2.4)
"""Looser than for whole pictures, since the detector places a face anew in each copy."""


def sketch_of(picture: Picture, pose: Pose) -> bytes:
    """Return the grey pixels of a face's sketch, row by row."""
    image = picture.at_hand
    x, y, size, angle = pose.scaled(image.width / picture.size[0])
    reach = max(_ROOM * SPAN * size / 2, 1)
    side = round(_ROOM * _FINE)
    around = image.crop((x - reach, y - reach, x + reach, y + reach))
    around = around.resize((side, side), Image.Resampling.BILINEAR, reducing_gap=1).convert("L")
    level = around.rotate(math.degrees(angle), Image.Resampling.BILINEAR)
    start = (side - _FINE) // 2
    return level.reduce(_FINE // SIDE, (start, start, start + _FINE, start + _FINE)).tobytes()


def are_copies(first: Sequence[bytes], second: Sequence[bytes]) -> Mask:
    """Say, pair by pair, whether two sketches are of one shot, mirrored or not."""
    ones = np.array([_enlarged(sketch) for sketch in first])
    others = np.array([_enlarged(sketch) for sketch in second])
    copies = np.zeros(len(ones), bool)
    # Both ways round, since a tone curve can clip highlights but not bring them back.
    for fixed, moved in ((ones, others), (others, ones)):
        for view in (moved, moved[..., ::-1]):
            left = np.flatnonzero(~copies)
            if len(left):
                copies[left] = near_duplicates.agree(fixed[left], view[left], LIMITS)
    return copies


def _enlarged(sketch: bytes) -> Image.Image:
    image = Image.frombytes("L", (SIDE, SIDE), sketch).convert("F")
    return image.resize((near_duplicates.SIDE,) * 2, Image.Resampling.BICUBIC)
