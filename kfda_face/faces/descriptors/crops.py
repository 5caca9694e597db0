"""The part that hand-made descriptors share: they describe a grey crop, or a whole crop."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import product

import numpy as np
from PIL import Image

from kfda_face.base.arrays import Floats, Vectors
from kfda_face.core.open_set.similarity import similarity
from kfda_face.faces.descriptors import Traits
from kfda_face.faces.face import Detection, Face, Pose
from kfda_face.faces.geometry import Patch
from kfda_face.media.pictures import Picture

CROP_WIDTH, CROP_RISE = 1.1, 0.1
"""A crop is this many face sizes wide and is raised by this many, to take in the hairline."""


class CropDescriptor(ABC):
    """A descriptor that can also take an image for one face, with no detector."""

    @property
    @abstractmethod
    def traits(self) -> Traits:
        """What it needs and what it gives."""

    @property
    @abstractmethod
    def input_size(self) -> tuple[int, int]:
        """The width and height to which a face is scaled."""

    @abstractmethod
    def describe_crop(self, face: Image.Image) -> Vectors:
        """Describe a grey face that fills its image: (length,)."""

    def describe(self, picture: Picture, detections: Sequence[Detection]) -> list[Face]:
        """Describe the standard crop of each face."""
        width, height = self.input_size
        extent = (CROP_WIDTH, CROP_WIDTH * height / width)
        faces = []
        for detection in detections:
            pose = _pose_in_grey(picture, detection)
            crop = Patch(picture.grey, pose).cut(pose.moved(0, -CROP_RISE), extent, self.input_size)
            faces.append(Face(self.describe_crop(crop), detection))
        return faces

    def describe_like(
        self, picture: Picture, detection: Detection, average: Floats, aspect: float
    ) -> Vectors:
        """Describe the crop of a face that is most like a gallery's `average` crop: (length,).

        aspect: the crops' height over width. The search looks at nobody's identity, and only its
        winner is scored, so a stranger gets one try at the threshold as any crop does.
        """
        pose, mirror = _pose_in_grey(picture, detection), self.traits.mirror
        patch = Patch(picture.grey, pose)

        def attempt(crop: Pose) -> tuple[float, Pose, Vectors]:
            vector = self.describe_crop(patch.cut(crop, (1, aspect), self.input_size))
            return float(similarity(vector[None], average[None], mirror)[0, 0]), crop, vector

        starts = product(np.log([0.7, 0.8, 0.95, 1.1, 1.3, 1.55]), (-0.16, -0.08, 0, 0.08))
        best = max(
            (attempt(pose.moved(0, y, grow)) for grow, y in starts), key=lambda crop: crop[0]
        )
        for step in (0.04, 0.02):
            for move in np.vstack([np.eye(3), -np.eye(3)]) * step:
                best = max(best, attempt(best[1].moved(*move)), key=lambda crop: crop[0])
        return best[2]

    def _resized(self, face: Image.Image) -> Floats:
        return np.asarray(face.convert("F").resize(self.input_size, Image.Resampling.BILINEAR))


def fold(values: Floats, mirrored: Floats) -> Floats:
    """Rotate (..., width) values into [what mirroring keeps, what it negates], flat."""
    half = values.shape[-1] // 2
    left, right = values[..., :half], mirrored[..., :half]
    folded = np.concatenate([left + right, left - right], axis=None)
    return np.asarray(folded * np.float32(0.5**0.5))


def _pose_in_grey(picture: Picture, detection: Detection) -> Pose:
    return detection.pose.scaled(picture.grey.width / picture.size[0])
