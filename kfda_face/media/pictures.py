"""The one image reader: a file, its bytes or its pixels, decoded on demand."""

import io
import os
import stat
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import numpy as np
import xxhash
from PIL import Image, UnidentifiedImageError

from kfda_face.base.errors import ImageError
from kfda_face.media.dates import photo_date
from kfda_face.media.decoding import decode, open_image, upright_size
from kfda_face.media.formats import RAW_SUFFIXES, SUFFIXES
from kfda_face.media.raw import open_raw

DETAIL = 1600
"""Larger images are reduced by a whole factor, keeping at least this long a side."""
GREY_TOLERANCE = 4  # What lossy formats make of grey.
FINGERPRINT_SIZE = (8, 8)


class Header(NamedTuple):
    """An image's upright width and height, and whether it is stored as grey."""

    size: tuple[int, int]
    grey: bool


class Picture:
    """An upright image, decoded when it is first needed, in the form that is needed.

    Every property raises an `ImageError` if the image cannot be used.

    Args:
        content: A path, a file's bytes, or pixels.
        size: The picture's own upright size, where the pixels are a reduced copy of it.
    """

    def __init__(
        self, content: str | bytes | Image.Image, size: tuple[int, int] | None = None
    ) -> None:
        self._content = content
        self._size = self._own_size = size
        self._decoded: dict[tuple[str, int], Image.Image] = {}
        self._taken: str | None = None

    @property
    def size(self) -> tuple[int, int]:
        """The photo's own width and height, which large images are not decoded at."""
        return self._size or self.header().size

    @property
    def looks_grey(self) -> bool:
        """Whether the pixels are grey, although the file could hold colour."""
        pixels = np.asarray(self.colour)
        return bool((pixels.max(axis=2) - pixels.min(axis=2)).max() <= GREY_TOLERANCE)

    @property
    def grey(self) -> Image.Image:
        """The image in mode L, or F if it has more than 8 bits."""
        return self.decode("L")

    @property
    def colour(self) -> Image.Image:
        """The image in mode RGB."""
        return self.decode("RGB")

    @property
    def digest(self) -> str:
        """The photo's identity: a hash of its grey pixels, whatever its name or metadata."""
        return self.digest_of(self.grey)

    @property
    def taken(self) -> str | None:
        """When the photo was taken, by the camera's clock, as in 2019-07-14T15:30:00."""
        if not self._decoded:
            with self.opened() as image:
                self._taken = photo_date(image)
        return self._taken

    @property
    def at_hand(self) -> Image.Image:
        """The image in whichever form was decoded first, which costs nothing more."""
        return next(iter(self._decoded.values()), None) or self.grey

    @property
    def fingerprint(self) -> bytes:
        """The whole picture at 8 x 8 in grey, which recompressing or resizing hardly changes."""
        small = self.at_hand.resize(FINGERPRINT_SIZE, Image.Resampling.BOX, reducing_gap=4)
        return small.convert("L").tobytes()

    def header(self) -> Header:
        """Read what can be known without decoding."""
        with self.opened() as image:
            self._size = self._own_size or upright_size(image)
            return Header(self._size, Image.getmodebase(image.mode) == "L")

    def digest_of(self, image: Image.Image) -> str:
        """Hash the photo's size and one of its decoded forms."""
        return xxhash.xxh3_128_hexdigest(repr(self.size).encode() + image.tobytes())

    def decode(self, mode: str, detail: int = DETAIL) -> Image.Image:
        """Decode as "L" or "RGB", reduced by a whole factor that keeps a side of `detail`."""
        if (mode, detail) not in self._decoded:
            with self.opened() as image:
                self._taken = photo_date(image)
                self._decoded[mode, detail], size = decode(image, mode, detail)
                self._size = self._own_size or size
        return self._decoded[mode, detail]

    @contextmanager
    def opened(self) -> Iterator[Image.Image]:
        """Give the image as it is stored, not yet decoded. Any failure becomes an `ImageError`."""
        content = self._content
        with _explained(), _OWN_LIMITS:
            if isinstance(content, Image.Image):
                yield content.copy()  # The caller's image is not ours to change.
            elif isinstance(content, bytes):
                yield open_image(io.BytesIO(content))
            elif stat.S_ISREG(os.stat(content).st_mode):
                opener = open_raw if content.lower().endswith(RAW_SUFFIXES) else open_image
                with open(content, "rb") as file:
                    yield opener(file)
            else:
                raise ImageError("It is not a regular file.", "Give an image file.")


def is_image(path: str) -> bool:
    """Say whether a file claims to be an image, by its name or else by its first bytes."""
    if os.path.splitext(path)[1].lower() in SUFFIXES:
        return True
    try:
        with open(path, "rb") as file, _OWN_LIMITS:
            open_image(file)
    except UnidentifiedImageError:
        return False
    except Exception:  # Reading it will report what is wrong.
        return True
    return True


class _OwnLimits:
    """Lifts Pillow's size limit, which lies below what phones shoot, and mutes its warnings.

    Both are global, so the first thread in changes them and the last one out restores them.
    """

    def __init__(self) -> None:
        self._lock, self._inside, self._changes = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            self._inside += 1
            if self._inside == 1:
                self._changes.enter_context(warnings.catch_warnings())
                warnings.filterwarnings("ignore", module="PIL")
                self._changes.callback(setattr, Image, "MAX_IMAGE_PIXELS", Image.MAX_IMAGE_PIXELS)
                Image.MAX_IMAGE_PIXELS = None

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._changes.close()


_OWN_LIMITS = _OwnLimits()


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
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
