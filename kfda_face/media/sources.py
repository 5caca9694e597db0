"""Photos as callers give them: paths, folders, images, arrays, bytes and open files."""

import io
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import IO, Any, cast

import numpy as np
from PIL import Image

from kfda_face.base.arrays import Vectors
from kfda_face.base.errors import DataError, ImageError
from kfda_face.media.decoding import to_byte_scale
from kfda_face.media.pictures import Header, Picture
from kfda_face.media.walking import PassedOver, Skipped, excluder, walk

type PathLike = str | os.PathLike[str]
type Paths = PathLike | Iterable[PathLike]
type OnePhoto = PathLike | Image.Image | Vectors | bytes | IO[bytes]
type Photos = OnePhoto | Iterable[OnePhoto]

_KINDS = "a path, a PIL image, an RGB or grey array, bytes, or a file opened with 'rb'"


@dataclass(eq=False, slots=True)
class Source:
    """An image to read. `file` is how the user knows it."""

    file: str
    content: str | bytes | Image.Image | ImageError  # A path, the image, or why there is none.
    _header: Header | None = None

    @classmethod
    def at(cls, file: str) -> Source:
        """Return the source for a path. Workers may have another current folder."""
        return cls(file, file if os.path.isabs(file) else os.path.join(os.getcwd(), file))

    @property
    def path(self) -> str | None:
        """The absolute path, if the image is a file."""
        return self.content if isinstance(self.content, str) else None

    @property
    def header(self) -> Header:
        """The image's header, read once. Raises an `ImageError` if there is none."""
        self._header = self._header or self.read().header()
        return self._header

    def read(self) -> Picture:
        """Return the picture, or raise an `ImageError`."""
        if isinstance(self.content, ImageError):
            raise self.content
        return Picture(self.content)


def sources_of(
    photos: Photos,
    exclude: Sequence[str] = (),
    outputs: Sequence[str] = (),
    *,
    album: bool = False,
    passed: PassedOver | None = None,
) -> Iterator[Source]:
    """Yield a source for each photo, lazily. A file that is named is never passed over.

    exclude: patterns to leave out of folders.
    outputs: folders that are being written to, which are left out where they lie inside another.
    album: search folders as `walk` does an album, for videos too.
    passed: where to count the files in folders that cannot be read for their format.
    """
    for position, photo in enumerate(each_of(photos)):
        if not isinstance(photo, str | os.PathLike):
            yield _in_memory(photo, position)
        elif os.path.isdir(path := os.fsdecode(photo)):
            yield from _inside(path, exclude, outputs, album, passed)
        else:
            yield Source.at(path)


def each_of(photos: Photos) -> Iterable[Any]:
    """Return one photo or several as several."""
    single = (
        _is_one_photo(photos) or isinstance(photos, Mapping) or not isinstance(photos, Iterable)
    )
    return [photos] if single else cast(Iterable[Any], photos)


def path_of(given: object, wanted: str) -> str:
    """Return a path as text, or raise an error that says what was `wanted`."""
    if not isinstance(given, str | os.PathLike):
        raise DataError(
            f"An object of type {type(given).__name__} cannot be used.", f"Give {wanted}."
        )
    return os.fsdecode(given)


def paths_in(given: Paths) -> list[str]:
    """Accept one path or name, or several."""
    several = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return [path_of(path, "text or a path") for path in several]


def _is_one_photo(photos: object) -> bool:
    if isinstance(
        photos, np.ndarray
    ):  # Or a stack of them. Three planes may be either, and are refused.
        shaped = photos.ndim <= 2 or (
            photos.ndim == 3 and (photos.shape[2] <= 4 or len(photos) == 3)
        )
        return shaped and photos.dtype.kind not in "OU"
    kinds = (str, os.PathLike, Image.Image, bytes, bytearray, memoryview)
    return isinstance(photos, kinds) or hasattr(photos, "read")


def _inside(
    folder: str,
    exclude: Sequence[str],
    outputs: Sequence[str],
    album: bool,
    passed: PassedOver | None,
) -> Iterator[Source]:
    start = len(os.path.join(folder, ""))
    root = os.path.join(str(Source.at(folder).path), "")
    excluded = excluder(tuple(exclude))
    passed_before = dict(passed or {})
    empty = True
    for found in walk(folder, outputs, album=album, passed=passed):
        if isinstance(found, Skipped):
            yield Source(found.file, ImageError(found.reason, ""))
        elif excluded(relative := found[start:]):
            continue
        else:
            yield Source(found, root + relative)
        empty = False
    if empty and dict(passed or {}) == passed_before:
        yield Source(folder, ImageError("There are no images in this folder.", "Check the path."))


def _in_memory(photo: object, position: int) -> Source:
    name = f"<photo {position}>"
    if hasattr(photo, "read") and not isinstance(photo, io.TextIOBase):
        name = own if isinstance(own := getattr(photo, "name", None), str) else name
        try:
            photo = photo.read()
        except (OSError, ValueError) as error:
            raise DataError(f"Cannot read {name}: {error}.", "Open it with 'rb'.") from None
    if isinstance(photo, bytes | bytearray | memoryview):
        return Source(name, bytes(photo))
    if isinstance(photo, np.ndarray):
        photo = _image_from(photo, name)
    if not isinstance(photo, Image.Image):
        raise DataError(f"An object of type {type(photo).__name__} is no photo.", f"Give {_KINDS}.")
    try:
        photo.load()  # Now, while its file is open and one thread has it.
    except Exception as error:  # Pillow's decoders fail with many kinds of exception.
        return Source(name, ImageError(f"The image cannot be loaded ({error}).", "Open it again."))
    return Source(name, photo)


def _image_from(pixels: Vectors, name: str) -> Image.Image:
    if pixels.ndim == 3 and pixels.shape[2] == 1:
        pixels = pixels[..., 0]
    shaped = pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] in (3, 4))
    if not (shaped and pixels.size and pixels.dtype.kind in "buif"):
        raise DataError(
            f"{name} is an array of {pixels.dtype} with shape {pixels.shape}.",
            "Give numbers as (height, width) for grey, or (height, width, 3) for RGB.",
        )
    if pixels.dtype != np.uint8:
        pixels = to_byte_scale(pixels)
        if pixels.ndim == 3:  # Pillow has no deep colour.
            pixels = np.rint(pixels).astype(np.uint8)
    return Image.fromarray(pixels)
