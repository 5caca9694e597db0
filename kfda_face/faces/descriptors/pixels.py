"""Grey pixels, as the classic subspace papers use them."""

import math
from dataclasses import dataclass

import numpy as np
from PIL import Image

from kfda_face.base.arrays import Vectors
from kfda_face.base.errors import SettingError
from kfda_face.faces.descriptors import Traits
from kfda_face.faces.descriptors.crops import CropDescriptor, fold
from kfda_face.faces.descriptors.priors import prior_of
from kfda_face.faces.detectors.cascade import Cascade


@dataclass(frozen=True)
class Pixels(CropDescriptor):
    """The face resized to `size`, from 0 to 1."""

    size: tuple[int, int]
    mirror: bool

    def __post_init__(self) -> None:
        if self.mirror and self.size[0] % 2:
            raise SettingError(
                "'mirror' needs an even width.", "Change 'size', or set mirror = false."
            )

    @property
    def traits(self) -> Traits:
        """What it needs and what it gives."""
        length = math.prod(self.size)
        return Traits(
            "pixels-1",
            length,
            0.05 * length,
            prior_of("pixels"),
            Cascade(),
            mirror=self.mirror,
        )

    @property
    def input_size(self) -> tuple[int, int]:
        """The width and height to which a face is scaled."""
        return self.size

    def describe_crop(self, face: Image.Image) -> Vectors:
        """Return the pixels row by row, or folded."""
        pixels = self._resized(face) / np.float32(255)
        return fold(pixels, pixels[:, ::-1]) if self.mirror else pixels.ravel()


@dataclass(frozen=True)
class Raw(CropDescriptor):
    """The whole image at its own size, scaled to unit length."""

    traits = Traits("raw-1", None, 0.2, prior_of("pixels"), detector=None)
    input_size = (0, 0)  # With no detector, nothing is ever cut.

    def describe_crop(self, face: Image.Image) -> Vectors:
        """Return the pixels row by row."""
        pixels = np.asarray(face, np.float32).ravel()
        return np.asarray(pixels / np.linalg.norm(pixels))
