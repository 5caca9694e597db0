"""Gabor energy, rounded to 8 bits."""

import math
from dataclasses import dataclass

import numpy as np
from PIL import Image

from kfda_face.base.arrays import BYTE_STEP, Vectors
from kfda_face.faces.descriptors import Traits
from kfda_face.faces.descriptors.crops import CropDescriptor, fold
from kfda_face.faces.descriptors.priors import prior_of
from kfda_face.faces.detectors.cascade import Cascade
from kfda_face.faces.gabor_energy import HEIGHT, MIRRORED_ORIENTATIONS, SHAPE, WIDTH, gabor_energy


@dataclass(frozen=True)
class Gabor(CropDescriptor):
    """For frontal, posed faces in any lighting."""

    mirror: bool

    @property
    def traits(self) -> Traits:
        """What it needs and what it gives."""
        return Traits(
            id="gabor-1",
            length=math.prod(SHAPE),
            squared_distance=1.0,
            strangers=prior_of("gabor"),
            detector=Cascade(),
            item_bytes=1,
            mirror=self.mirror,
        )

    @property
    def input_size(self) -> tuple[int, int]:
        """The width and height to which a face is scaled."""
        return WIDTH, HEIGHT

    def describe_crop(self, face: Image.Image) -> Vectors:
        """Return int8 multiples of `BYTE_STEP`, of unit length."""
        energy = gabor_energy(self._resized(face))
        if self.mirror:
            energy = fold(energy, energy[:, MIRRORED_ORIENTATIONS, :, ::-1])
        return np.asarray(np.rint(energy.ravel() / BYTE_STEP).clip(-127, 127), np.int8)
