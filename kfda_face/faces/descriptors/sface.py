"""SFace (Zhong et al. 2021), as published in OpenCV's model zoo."""

import cmath
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from kfda_face.base.arrays import Vectors
from kfda_face.faces.descriptors import Traits
from kfda_face.faces.descriptors.priors import prior_of
from kfda_face.faces.detectors.yunet import YuNet
from kfda_face.faces.face import Detection, Face, Pose
from kfda_face.faces.network import Network
from kfda_face.faces.views import square
from kfda_face.faces.weights import HUB, Weights
from kfda_face.media.pictures import DETAIL, Picture

WEIGHTS = Weights(
    f"{HUB}/opencv/face_recognition_sface/resolve/main/face_recognition_sface_2021dec_int8bq.onnx",
    "fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
)
SIDE = 112
LANDMARKS = np.array(
    [
        38.2946 + 51.6963j,
        73.5318 + 51.5014j,
        56.0252 + 71.7366j,
        41.5493 + 92.3655j,
        70.7299 + 92.2041j,
    ]
)
"""Where the network expects the eyes, the nose and the corners of the mouth, as x + iy."""
ENOUGH_PIXELS = 32
"""A narrower face is cut from a finer decode of its photo, if there is one."""
UNCLEAR, SHARP = 7.0, 10.5
"""Lengths of the network's output, which blur and darkness shorten."""


@dataclass(frozen=True)
class SFace:
    """128 numbers of unit length, for ordinary photos."""

    traits = Traits(
        id="sface-1",
        length=128,
        squared_distance=1.8,
        strangers=prior_of("sface"),
        detector=YuNet(),
        weights=(WEIGHTS,),
        sharp_quality=SHARP,
        load_ahead=lambda: _NETWORK.load_ahead(),
    )

    def describe(self, picture: Picture, detections: Sequence[Detection]) -> list[Face]:
        """Return a face for each detection."""
        faces = []
        for detection in detections:
            output = _NETWORK(aligned_crop(picture, detection))[0][0]
            length = np.linalg.norm(output)
            if length < UNCLEAR and not detection.doubt:
                detection = replace(detection, doubt="unclear")
            faces.append(Face(output / length, detection, quality=float(length)))
        return faces


def aligned_crop(picture: Picture, detection: Detection) -> Vectors:
    """Return the face with its landmarks where networks expect them: (112, 112, 3) RGB bytes."""
    width = picture.size[0]
    image = picture.colour
    detail = DETAIL
    while image.width < width and detection.pose.size * image.width < ENOUGH_PIXELS * width:
        detail *= 2
        image = picture.decode("RGB", detail)
    return square(image, _crop_of(detection).scaled(image.width / width), SIDE)


def _crop_of(detection: Detection) -> Pose:
    """Return the square in which the landmarks p lie nearest to where they are expected, q.

    As complex numbers, the least-squares similarity is q = a p + b, with
    a = sum(conj(p - mean p) (q - mean q)) / sum |p - mean p|^2.
    """
    if detection.landmarks is None:
        return detection.pose.moved(0, -0.1, 0.2)
    points = detection.landmarks @ np.array([1, 1j])
    centred = points - points.mean()
    a = np.vdot(centred, LANDMARKS - LANDMARKS.mean()) / np.vdot(centred, centred)
    centre = points.mean() + ((SIDE - 1) / 2 * (1 + 1j) - LANDMARKS.mean()) / a
    return Pose(centre.real, centre.imag, SIDE / abs(a), -cmath.phase(a))


def _prepare(path: Path) -> bytes:
    from kfda_face.faces import graphs

    return graphs.sface(path)


_NETWORK: Network = Network(WEIGHTS, _prepare, revision=2)
