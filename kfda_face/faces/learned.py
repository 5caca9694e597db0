"""dlib's detector, five-point alignment and embedding (King 2009, 2017)."""

from functools import cache
from typing import Any

import numpy as np
from PIL import Image

from kfda_face.arrays import Vectors
from kfda_face.errors import SettingError
from kfda_face.faces import finder, weights
from kfda_face.faces.geometry import Pose, scaled, smallest_face

WINDOW = 60
"""The smallest face that the detector finds reliably; its nominal window is 80 pixels."""


def require() -> None:
    """Raise an error that says what to run, unless dlib and its weights are there."""
    from importlib.util import find_spec

    if find_spec("dlib") is None:
        raise SettingError(
            "The 'dlib' descriptor needs the photos extra.",
            'In the project\'s folder, run: pip install ".[photos]" && kfda weights',
        )
    weights.locate()


def find(image: Image.Image, *, guess: bool) -> list[Pose]:
    """Return the faces in an RGB image. With `guess`, try around the middle if there are none."""
    small = scaled(image, WINDOW / smallest_face(image.size))
    scale = image.width / small.width
    poses = [
        Pose(scale * hit.dcenter().x, scale * hit.dcenter().y, scale * hit.width())
        for hit in _detector()(np.asarray(small), 0)
    ]
    return poses or (finder.guess_face(image) if guess else [])


def embed(image: Image.Image, pose: Pose) -> Vectors:
    """Return the unit-length embedding, (128,), of the face at `pose`."""
    import dlib

    landmarks, network = _models()
    pixels, half = np.asarray(image), pose.size / 2
    corners = (pose.x - half, pose.y - half, pose.x + half, pose.y + half)
    shape = landmarks(pixels, dlib.rectangle(*map(round, corners)))
    vector = np.array(network.compute_face_descriptor(pixels, shape), np.float32)
    return np.asarray(vector / np.linalg.norm(vector))


@cache
def _detector() -> Any:
    import dlib

    return dlib.get_frontal_face_detector()


@cache
def _models() -> tuple[Any, Any]:
    import dlib

    landmarks, network = map(str, weights.locate())
    return dlib.shape_predictor(landmarks), dlib.face_recognition_model_v1(network)
