"""Faces cut out of their photos, and the folder of them that `group --output` writes."""

import io
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

import xxhash
from PIL import Image, ImageOps

from kfda_face.album.sorting import file_name_for, shortened
from kfda_face.base.errors import DataError
from kfda_face.base.output_folder import OutputFolder, is_bookkeeping
from kfda_face.base.workers import Workers
from kfda_face.faces.face import Box, Face
from kfda_face.faces.thumbnails import portraits
from kfda_face.media.origins import Origin, origin_of
from kfda_face.media.sources import PathLike, Source, path_of
from kfda_face.media.walking import Skipped

SIDE, SPAN = 256, 2.0
"""A crop has this many pixels a side, and spans this many face sizes."""
FRAME_WIDTH = 2
FRAME = "#0b6fa4"
"""A thin frame in colour keeps grey crops of one size from being taken for a studio set."""


@dataclass(frozen=True, eq=False, slots=True)
class Sighting:
    """One face in one file, and the name of its group: None if it joined nobody."""

    source: Source
    face: Face
    group: str | None

    @property
    def file(self) -> str:
        """The path as it was given."""
        return self.source.file

    @property
    def box(self) -> Box | None:
        """Left, top, width and height in the upright picture; None for a whole frame."""
        return self.face.box

    @property
    def time(self) -> float | None:
        """Seconds into a video."""
        return self.face.time

    def to_mapping(self) -> dict[str, Any]:
        """Return the record that `--format json` prints."""
        return {"file": self.file, "box": self.box, "group": self.group, "time": self.time}


def pictures_of(
    faces: Sequence[Sighting], side: int, span: float, workers: Workers
) -> Iterator[tuple[Sighting, Image.Image | None]]:
    """Yield each face with a square picture of it, decoding each photo once, in any order."""
    by_photo: dict[tuple[Source, float | None], list[Sighting]] = {}
    for face in faces:
        by_photo.setdefault((face.source, face.time), []).append(face)
    photos = list(by_photo.values())
    cut = workers.map(partial(_cut, side, span), photos, "photo")
    for theirs, images in zip(photos, cut, strict=True):
        yield from zip_longest(theirs, images)


def _cut(side: int, span: float, faces: list[Sighting]) -> Sequence[Image.Image]:
    return portraits(faces[0].source, [one.face for one in faces], side, span)


class CropsFolder:
    """A folder that is new, is empty, or holds nothing but what an earlier run wrote."""

    def __init__(self, root: PathLike) -> None:
        self.root = Path(path_of(root, "the path of a folder"))
        self._folder = OutputFolder(self.root, "group")
        self._check()  # Refuse it before the slow part.

    def write(self, faces: Sequence[Sighting], workers: Workers) -> list[Skipped]:
        """Replace the earlier run's crops, and return the photos that could no longer be read."""
        root = self.root.resolve()
        if any(Path(face.source.path or os.sep).resolve().is_relative_to(root) for face in faces):
            raise DataError(f"{self.root} is being grouped.", "Give --output another folder.")
        skipped = []
        with self._folder.locked(afresh=True):
            self._check()
            self._clear()
            for face, image in pictures_of(faces, SIDE - 2 * FRAME_WIDTH, SPAN, workers):
                if image is None:
                    skipped.append(Skipped(face.file, "It can no longer be read."))
                else:
                    name = f"{file_name_for(str(face.group))}/{_name_of(face)}"
                    self._folder.write(name, _jpeg(face, image))
        return skipped

    def _check(self) -> None:
        """Refuse a folder in which anything has been added, renamed, moved or changed."""
        groups = {name.partition("/")[0] for name in self._folder.names}
        for path in self.root.rglob("*"):
            name = path.relative_to(self.root).as_posix()
            if path.is_dir():
                ours = name in groups and not path.is_symlink()
            else:
                ours = is_bookkeeping(path.name) or self._is_untouched(name)
            if not ours:
                raise DataError(
                    f"{self.root} holds {name}, which `kfda group` did not put there or which has "
                    "been edited. Nothing was changed.",
                    "Give --output a new or empty folder.",
                )

    def _is_untouched(self, name: str) -> bool:
        # The first release kept no digests, so only its XMP vouches for such a crop.
        return self._folder.owns(name) and origin_of(str(self.root / name)) is not None

    def _clear(self) -> None:
        self._folder.clear()
        for group in filter(Path.is_dir, self.root.iterdir()):
            for path in group.iterdir():
                if is_bookkeeping(path.name):
                    path.unlink()
            group.rmdir()


def _jpeg(face: Sighting, image: Image.Image) -> bytes:
    origin = Origin(face.source.path or face.file, face.box, face.time)
    framed = ImageOps.expand(image, FRAME_WIDTH, FRAME)
    file = io.BytesIO()
    framed.save(file, "JPEG", quality=92, xmp=origin.as_xmp())
    return file.getvalue()


def _name_of(face: Sighting) -> str:
    """Name a crop after its photo, so that it clashes with no other when folders are merged."""
    identity = ascii((face.source.path or face.file, face.box, face.time)).encode()
    stem = shortened(file_name_for(Path(face.file).stem))
    return f"{stem}-{xxhash.xxh32_hexdigest(identity)}.jpg"
