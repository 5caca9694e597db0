"""Spoil probes in a controlled way: noise, occlusion, blur or lower resolution."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from PIL import Image

from kfda_face.base.arrays import Floats
from kfda_face.base.errors import SettingError, suggest
from kfda_face.faces.face import Box
from kfda_face.media.pictures import Picture
from kfda_face.media.sources import Source
from kfda_face.settings.kinds import Kind, listed, number, whole

KINDS: dict[str, tuple[Kind, str]] = {
    "noise": (number(0, 255, "a standard deviation in grey levels, from 0 to 255"), "10,20,40"),
    "occlusion": (number(0, 0.95, "a share of the face from 0 to 0.95, as in 0.2"), "0.1,0.2,0.4"),
    "blur": (number(0, 100, "a standard deviation in pixels, from 0 to 100"), "1,2,4"),
    "resolution": (whole(2), "32,16,8"),
}
"""The levels that each kind allows, and its usual ones."""


@dataclass(frozen=True)
class Degradation:
    """One kind at one level. docs/sweeps.md gives the units."""

    kind: str
    level: float

    def __str__(self) -> str:
        return f"{self.kind}={self.level:g}"

    def apply(self, picture: Picture, face: Box | None, seed: int) -> Image.Image:
        """Return the spoilt image. Its randomness depends on the seed and the pixels alone."""
        image = picture.grey if picture.looks_grey else picture.colour
        scale, random = (
            image.width / picture.size[0],
            np.random.default_rng([seed, int(picture.digest, 16)]),
        )
        box = Box(*(round(scale * side) for side in face)) if face else Box(0, 0, *image.size)
        if self.kind == "resolution":
            factor = min(self.level / max(box.width, 1), 1)
            width, height = (max(round(factor * side), 1) for side in image.size)
            small = image.resize((width, height), Image.Resampling.BOX)
            return small.resize(image.size, Image.Resampling.BICUBIC)
        pixels: Floats = np.array(image, np.float32)
        if self.kind == "noise":
            noise = random.normal(0, self.level, pixels.shape[:2])
            pixels += noise if pixels.ndim == 2 else noise[..., None]
        elif self.kind == "blur":
            from scipy.ndimage import gaussian_filter

            pixels = gaussian_filter(pixels, scale * self.level, axes=(0, 1))
        else:
            width, height = (round(math.sqrt(self.level) * side) for side in box[2:])
            left = box.left + random.integers(box.width - width + 1)
            top = box.top + random.integers(box.height - height + 1)
            pixels[top : top + height, left : left + width] = 0
        return Image.fromarray(np.rint(pixels.clip(0, 255)).astype(np.uint8))


@dataclass(eq=False, slots=True)
class Degraded(Source):
    """A source that is spoilt as it is read, so that no copies are held."""

    degradation: Degradation = field(kw_only=True)
    face: Box | None = field(kw_only=True)
    seed: int = field(kw_only=True)

    def read(self) -> Picture:
        """Return the spoilt picture, or raise an `ImageError`."""
        return Picture(self.degradation.apply(Source.read(self), self.face, self.seed))


def parse_degradations(texts: Iterable[str]) -> list[Degradation]:
    """Read texts such as "noise=10,20", or "noise" for its usual levels. Level 0 is left out."""
    found = []
    for text in texts:
        name, *levels = (part.strip() for part in re.split("[=:]", text, maxsplit=1))
        if name not in KINDS:
            raise SettingError(f"There is no degradation '{name}'.", suggest(name, [*KINDS]))
        kind, usual = KINDS[name]
        for level in map(kind.parse, listed(levels[0] if levels else usual)):
            if not kind.allows(level):
                raise SettingError(f"'{name}' cannot be {level!r}.", kind.remedy(level))
            found += [Degradation(name, level)] if level else []
    return list(dict.fromkeys(found))
