"""dlib's HOG detector (King 2009)."""

from functools import cache
from typing import Any

import numpy as np

from kfda_face.faces.detectors.cascade import guess_face
from kfda_face.faces.face import Detection, Pose
from kfda_face.faces.geometry import scaled, smallest_face
from kfda_face.faces.weights import Weights
from kfda_face.media.pictures import Picture

WINDOW = 60
"""The smallest face that the detector finds reliably; its nominal window is 80 pixels."""


class DlibHog:
    """Finds upright faces that are roughly frontal."""

    weights: tuple[Weights, ...] = ()
    holds_gil = True

    def detect(
        self, picture: Picture, *, guess: bool, smallest: int | None = None
    ) -> list[Detection]:
        """Return the faces. With `guess`, try around the middle if there are none."""
        image = picture.colour
        scale = picture.size[0] / image.width
        least = smallest_face(image.size, smallest, scale)
        small = scaled(image, WINDOW / least)
        poses = [
            Pose(hit.dcenter().x, hit.dcenter().y, hit.width()).scaled(image.width / small.width)
            for hit in _detector()(np.asarray(small), 0)
        ]
        if guess and not poses:
            poses = [pose for pose, _ in guess_face(image, least)]
        return [Detection.at(pose.scaled(scale), picture.size) for pose in poses]


@cache
def _detector() -> Any:
    import dlib

    return dlib.get_frontal_face_detector()
