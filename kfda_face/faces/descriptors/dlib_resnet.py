"""dlib's five-point alignment and ResNet embedding (King 2009, 2017)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from kfda_face.faces.descriptors import Traits
from kfda_face.faces.descriptors.priors import prior_of
from kfda_face.faces.detectors.dlib_hog import DlibHog
from kfda_face.faces.face import Detection, Face
from kfda_face.faces.weights import Weights
from kfda_face.media.pictures import Picture

_MAKER = "https://github.com/davisking/dlib-models/raw/master/"
LANDMARKS = Weights(
    f"{_MAKER}shape_predictor_5_face_landmarks.dat.bz2",
    "c4b1e9804792707d3a405c2c16a80a20269e6675021f64a41d30fffafbc41888",
)
NETWORK = Weights(
    f"{_MAKER}dlib_face_recognition_resnet_model_v1.dat.bz2",
    "55533b28a95800a551ba546ba62fe69625c7e95a7061c338adffead08719da30",
)


@dataclass(frozen=True)
class DlibResnet:
    """128 numbers of unit length, for unposed photos."""

    traits = Traits(
        id="dlib-1",
        length=128,
        squared_distance=0.4,
        strangers=prior_of("dlib"),
        detector=DlibHog(),
        weights=(LANDMARKS, NETWORK),
        extra="dlib",
    )

    def describe(self, picture: Picture, detections: Sequence[Detection]) -> list[Face]:
        """Return a face for each detection."""
        import dlib

        landmarks, network = _models()
        pixels = np.asarray(picture.colour)
        faces = []
        for detection in detections:
            x, y, size, _ = detection.pose.scaled(picture.colour.width / picture.size[0])
            corners = (x - size / 2, y - size / 2, x + size / 2, y + size / 2)
            shape = landmarks(pixels, dlib.rectangle(*map(round, corners)))
            vector = np.array(network.compute_face_descriptor(pixels, shape), np.float32)
            faces.append(Face(vector / np.linalg.norm(vector), detection))
        return faces


@cache
def _models() -> tuple[Any, Any]:
    import dlib

    landmarks, network = (str(weights.locate()) for weights in (LANDMARKS, NETWORK))
    return dlib.shape_predictor(landmarks), dlib.face_recognition_model_v1(network)
