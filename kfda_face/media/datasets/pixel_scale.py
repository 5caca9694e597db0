"""The scale of pictures that are stored as numbers: which value is black, and which is white."""

from typing import Any, NamedTuple

import numpy as np

from kfda_face.base.arrays import Floats
from kfda_face.base.errors import DataError

MOST_CLIPPED = 0.5
DARKEST = 0.02
"""Probes are in another unit if most pixels are off the scale, or none is this bright."""


class PixelScale(NamedTuple):
    """The values that become 0 and 255."""

    black: float
    white: float

    @classmethod
    def fitted(cls, pictures: Any) -> PixelScale:
        """Return the scale of training pictures: 0 to 255 if that fits, or else their range."""
        black = float(pictures.min(initial=0))
        span = float(pictures.max()) - black
        return cls(black, black + (255 if 1 < span <= 255 else max(span, 1e-30)))

    @classmethod
    def usual(cls, pictures: Any) -> PixelScale:
        """Return 0 to 1 or 0 to 255 if either suits probes whose training scale is not known."""
        for scale in (cls(0, 1), cls(0, 255)):
            if scale.clipped(pictures) < 0.01 and pictures.max() > 0.2 * scale.white:
                return scale
        return cls.fitted(pictures)

    def __str__(self) -> str:
        return f"{self.black:g} to {self.white:g}"

    def clipped(self, pictures: Any) -> float:
        """Return the share of pixels that lie off the scale."""
        return float(np.mean((pictures < self.black) | (pictures > self.white)))

    def check(self, path: str, pictures: Any) -> None:
        """Raise an error if these probes must be in another unit."""
        brightest = (float(pictures.max()) - self.black) / (self.white - self.black)
        if self.clipped(pictures) > MOST_CLIPPED or brightest < DARKEST:
            raise DataError(
                f"The pixels of {path} run from {pictures.min():g} to {pictures.max():g}, but "
                f"the scale of the training pictures is {self}.",
                "Save both in the same unit.",
            )

    def grey_levels(self, pictures: Any) -> Floats:
        """Return 255 (x - black) / (white - black), clipped to 0 to 255, as float32."""
        levels = np.array(pictures, np.float32, order="C")
        levels -= self.black
        levels *= 255 / (self.white - self.black)
        return np.clip(levels, 0, 255, out=levels)
