"""One pass of YuNet (Wu, Peng and Yu 2023), as published in OpenCV's model zoo."""

import math
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kfda_face.base.arrays import Floats, Vectors
from kfda_face.faces.face import Pose
from kfda_face.faces.network import Network
from kfda_face.faces.weights import HUB, Weights

WEIGHTS = Weights(
    f"{HUB}/opencv/face_detection_yunet/resolve/main/face_detection_yunet_2023mar.onnx",
    "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
)
STRIDES = (8, 16, 32)
_CORNERS = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]])


class Hit(NamedTuple):
    """What the network saw in one place."""

    confidence: float
    points: Floats  # (9, 2): the box's corners clockwise from the top left, then five landmarks.

    @property
    def pose(self) -> Pose:
        """The square with the box's centre and area, turned as the line from eyes to mouth is."""
        first, second, third, _, eye, other_eye, _, lip, other_lip = (
            complex(x, y) for x, y in self.points.tolist()
        )
        centre = (first + third) / 2
        size = math.sqrt(abs(second - first) * abs(third - second))
        across = (other_eye - eye) - 1j * (lip + other_lip - eye - other_eye) / 2
        return Pose(centre.real, centre.imag, size, math.atan2(across.imag, across.real))


def hits_in(pixels: Vectors, least: float) -> list[Hit]:
    """Return one hit for each face with a confidence of `least`, the most confident first.

    pixels: (height, width, 3) uint8 RGB, each side a multiple of 32. For a cell and its stride,
    confidence = sqrt(cls obj), centre = (cell + box[:2]) stride, size = exp(box[2:]) stride, and
    landmarks = (cell + offsets) stride.
    """
    outputs = _NETWORK(pixels)[0][0]
    # Neither factor is over 1, so this quick test of cls loses nothing.
    found = np.flatnonzero(outputs[0] >= math.log(least**2 / (1 - least**2)))
    squared = 1 / (1 + np.exp(-outputs[:2, found].clip(-30))).prod(axis=0)
    likely = np.flatnonzero(squared >= least**2)
    if not len(likely):
        return []
    likely = likely[np.argsort(-squared[likely], kind="stable")]
    found = found[likely]
    boxes = outputs[2:6, found].T
    cells, strides = (grid[found] for grid in _cells(*pixels.shape[:2]))
    centres = (cells + boxes[:, :2]) * strides
    sizes = np.exp(boxes[:, 2:]) * strides
    hits = []
    unclaimed = np.ones(len(found), bool)
    while unclaimed.any():
        best = int(unclaimed.argmax())
        corners = centres[best] + _CORNERS * sizes[best]
        landmarks = (cells[best] + outputs[6:, found[best]].reshape(5, 2)) * strides[best]
        hits.append(Hit(math.sqrt(squared[likely[best]]), np.concatenate([corners, landmarks])))
        apart = np.abs(centres - centres[best]) > np.minimum(sizes, sizes[best]) / 2
        unclaimed &= apart.any(axis=1)
    return hits


@lru_cache(32)
def _cells(height: int, width: int) -> tuple[Floats, Floats]:
    """Return each output's (column, row), (cells, 2), and its stride, (cells, 1)."""
    grids = [np.indices((height // s, width // s)).reshape(2, -1)[::-1].T for s in STRIDES]
    strides = np.repeat(STRIDES, [len(grid) for grid in grids])[:, None]
    return np.concatenate(grids).astype(np.float32), strides.astype(np.float32)


def _prepare(path: Path) -> bytes:
    from kfda_face.faces import graphs

    return graphs.yunet(path)


_NETWORK = Network(WEIGHTS, _prepare, revision=2)
