"""The one image reader: any supported file to upright pixels on a scale of 0 to 255."""

import math
import os
import stat
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np
import xxhash
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from kfda_face.arrays import Vectors
from kfda_face.errors import ImageError

MOST_PIXELS = 250_000_000
SHORTEST_SIDE = 8
DETAIL = 1600
"""Larger images are reduced by a whole factor, keeping at least this long a side."""
SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".pgm", ".ppm", ".pbm", ".pnm", ".gif"),
    *(".bmp", ".tif", ".tiff", ".webp", ".avif", ".heic", ".heif", ".hif"),
)
# Naming the formats keeps Pillow from handing a file to another program.
_COMMON_FORMATS = ("JPEG", "PNG", "PPM", "GIF", "BMP")
_PILLOW_STATE = threading.Lock()  # The limit is global, so threads must not restore each other's.
_FULL_SCALES = (1, 255, 1023, 4095, 16383, 65535)


@dataclass(frozen=True, eq=False)
class Picture:
    """An upright image in mode L, F or RGB, perhaps at a fraction of its file's size."""

    image: Image.Image
    size: tuple[int, int]  # The upright photo's own width and height.

    @property
    def digest(self) -> str:
        """A hash of the pixels, whatever the file's name or metadata."""
        return xxhash.xxh3_128_hexdigest(repr(self.size).encode() + self.image.tobytes())


def read_picture(path: str, *, colour: bool = False) -> Picture:
    """Decode a file, or raise an `ImageError` that says why not."""
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise ImageError("It is not a regular file.", "Give an image file.")
        with open(path, "rb") as file, _own_limits():
            return _decode(_open(file), colour)
    except ImageError:
        raise
    except UnidentifiedImageError:
        remedy = "Use JPEG, PNG, HEIC, PGM, GIF, BMP, TIFF, WebP or AVIF."
        raise ImageError("It is empty or not an image.", remedy) from None
    except Exception as error:  # Pillow's decoders fail with many kinds of exception.
        if isinstance(error, OSError) and error.strerror:
            raise ImageError(f"{error.strerror}.", "Check the path and its permissions.") from None
        reason = " ".join(str(error).split())
        raise ImageError(f"The image is damaged ({reason}).", "Copy or export it again.") from None


def picture_from(pixels: Vectors, *, colour: bool = False) -> Picture:
    """Wrap grey pixels that are already in memory."""
    return _decode(Image.fromarray(pixels), colour)


def is_image(path: str) -> bool:
    """Say whether a file claims to be an image, by its name or else by its first bytes."""
    if os.path.splitext(path)[1].lower() in SUFFIXES:
        return True
    try:
        with open(path, "rb") as file, _own_limits():
            _open(file)
    except UnidentifiedImageError:
        return False
    except Exception:  # Reading it will report what is wrong.
        return True
    return True


@contextmanager
def _own_limits() -> Iterator[None]:
    """Lift Pillow's size limit, which lies below what phones shoot; `_decode` applies ours."""
    with _PILLOW_STATE, warnings.catch_warnings(action="ignore"):
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = limit


def _open(file: BinaryIO) -> Image.Image:
    """Read the header. Takes a file object because, by path, Pillow scrambles turned TIFFs."""
    # Other formats make Pillow load all its plug-ins, which a stray README should not cost.
    formats: tuple[str, ...] = _COMMON_FORMATS
    start = file.read(8)
    if start.startswith((b"II", b"MM", b"RIFF")):
        formats = ("TIFF", "WEBP")
    elif start[4:] == b"ftyp":
        from pi_heif import register_heif_opener

        register_heif_opener()
        formats = ("AVIF", "HEIF")
    return Image.open(file, formats=formats)


def _decode(image: Image.Image, colour: bool) -> Picture:
    width, height = image.size
    if width * height > MOST_PIXELS:
        raise ImageError(
            f"It has {width * height / 1e6:.0f} megapixels.",
            f"Scale it down to {MOST_PIXELS // 10**6} or fewer.",
        )
    if min(width, height) < SHORTEST_SIDE:
        raise ImageError(
            f"At {width}x{height} pixels it is too small to hold a face.",
            f"Use an image of at least {SHORTEST_SIDE}x{SHORTEST_SIDE}.",
        )
    factor = max(max(width, height) // DETAIL, 1)
    mode = "RGB" if colour else "L"
    if factor > 1:  # A draft's greys differ a little, which would hide a JPEG's lossless copies.
        image.draft(mode, (math.ceil(width / factor), math.ceil(height / factor)))
    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        ImageOps.exif_transpose(image, in_place=True)
    if (image.width > image.height) != (width > height):
        width, height = height, width
    image = _plain(image, mode)
    if (factor := max(image.size) // DETAIL) > 1:
        image = image.reduce(factor)
    extrema = np.reshape(image.getextrema(), (-1, 2))
    if (extrema[:, 0] == extrema[:, 1]).all():
        raise ImageError("The image is blank: every pixel is the same.", "Use a photo of a face.")
    return Picture(image, (width, height))


def _plain(image: Image.Image, mode: str) -> Image.Image:
    """Convert to `mode`, or to F if grey needs more than 8 bits, and fill what is transparent."""
    if image.mode[0] in "IF":
        values = np.nan_to_num(np.asarray(image.convert("F")), posinf=0, neginf=0)
        values -= min(values.min(), 0)
        top = next((scale for scale in _FULL_SCALES if values.max() <= scale), values.max())
        deep = Image.fromarray(values * np.float32(255 / top))
        return deep.convert(mode) if mode == "RGB" else deep
    if not image.has_transparency_data:
        image.load()
        return image if image.mode == mode else image.convert(mode)
    from PIL import ImageStat

    image = image.convert("RGBA")
    visible, alpha = image.convert(mode), image.getchannel("A")
    mean = ImageStat.Stat(visible, alpha).mean if alpha.getbbox() else [0] * len(mode)
    return Image.composite(visible, Image.new(mode, image.size, tuple(map(round, mean))), alpha)
