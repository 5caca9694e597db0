"""Hand-made descriptors: from a face that fills its image to a vector."""

import math
from dataclasses import dataclass

import numpy as np
from PIL import Image

from kfda_face.arrays import BYTE_STEP, Floats, Vectors
from kfda_face.faces import gabor

DESCRIPTORS = ("gabor", "pixels", "raw", "dlib")
DLIB_LENGTH = 128


@dataclass(frozen=True)
class Describer:
    """Which descriptor to make. With `mirror` it is folded, as `core.kernels.Kernel` needs."""

    kind: str
    size: tuple[int, int] | None = None  # Of "pixels".
    mirror: bool = False

    @property
    def learned(self) -> bool:
        """Whether dlib finds, aligns and describes the faces; see `learned.py`."""
        return self.kind == "dlib"

    @property
    def input_size(self) -> tuple[int, int]:
        """The width and height to which a face is scaled."""
        return self.size or (gabor.WIDTH, gabor.HEIGHT)

    @property
    def typical_squared_distance(self) -> float:
        """Roughly |x - y|^2 between two people. Being fixed, it cannot leak from probes."""
        pixels = 0.05 * math.prod(self.input_size)
        return {"gabor": 1.0, "pixels": pixels, "raw": 0.2, "dlib": 0.4}[self.kind]

    def length(self, frame: tuple[int, int]) -> int:
        """Return how many numbers describe an image of this width and height."""
        shapes = {"gabor": gabor.SHAPE, "pixels": self.input_size, "dlib": (DLIB_LENGTH,)}
        return math.prod(shapes.get(self.kind, frame))

    def describe(self, face: Image.Image) -> Vectors:
        """Return int8 Gabor energy, pixels in [0, 1], or own-size pixels of unit length."""
        if self.kind == "raw":
            pixels = np.asarray(face, np.float32).ravel()
            return np.asarray(pixels / np.linalg.norm(pixels))
        scaled = face.convert("F").resize(self.input_size, Image.Resampling.BILINEAR)
        if self.kind == "pixels":
            pixels = np.asarray(scaled) / np.float32(255)
            return _fold(pixels, pixels[:, ::-1]) if self.mirror else pixels.ravel()
        energy = gabor.gabor_energy(np.asarray(scaled))
        if self.mirror:
            energy = _fold(energy, energy[:, gabor.MIRRORED_ORIENTATIONS, :, ::-1])
        return np.asarray(np.rint(energy.ravel() / BYTE_STEP).clip(-127, 127), np.int8)


def _fold(values: Floats, mirrored: Floats) -> Floats:
    """Rotate (..., width) values into [what mirroring keeps, what it negates], flat."""
    half = values.shape[-1] // 2
    left, right = values[..., :half], mirrored[..., :half]
    return np.concatenate([left + right, left - right], axis=None) * np.float32(0.5**0.5)
