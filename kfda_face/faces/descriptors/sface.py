"""SFace (Zhong et al. 2021), as published in OpenCV's model zoo."""

import cmath
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kfda_face.core.open_set.prior import Prior
from kfda_face.faces.descriptors import Traits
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


@dataclass(frozen=True)
class SFace:
    """128 numbers of unit length, for ordinary photos."""

    traits = Traits(
        id="sface-1",
        length=128,
        squared_distance=1.8,
        strangers=Prior(
            distance=0.68,
            tail=0.045,
            width=1.2,
            decay=0.28,
            crowded=1.39,
            near_duplicate=0.07,
            least_similarity=0.25,
        ),
        same_person=0.45,
        detector=YuNet(),
        weights=(WEIGHTS,),
    )

    def describe(self, picture: Picture, detections: Sequence[Detection]) -> list[Face]:
        """Return a face for each detection."""
        faces = []
        for detection in detections:
            image, detail = picture.colour, DETAIL
            while image.width < picture.size[0] and (
                detection.pose.size * image.width < ENOUGH_PIXELS * picture.size[0]
            ):
                detail *= 2
                image = picture.decode("RGB", detail)
            cut = square(image, _crop_of(detection).scaled(image.width / picture.size[0]), SIDE)
            vector = _NETWORK(cut)[0][0]
            length = np.linalg.norm(vector)
            faces.append(Face(vector / length, detection, quality=float(length)))
        return faces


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


_NETWORK = Network(WEIGHTS, _prepare, revision=2)
