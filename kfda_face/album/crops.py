"""Faces cut out of their photos, and the folder of them that `group --output` writes."""

import io
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from html import escape
from itertools import zip_longest
from pathlib import Path
from typing import Any

import xxhash
from PIL import Image, ImageOps

from kfda_face.album.sorting import file_name_for, shortened
from kfda_face.base.atomic import write_whole
from kfda_face.base.errors import DataError
from kfda_face.base.text import printable
from kfda_face.base.workers import Workers
from kfda_face.faces.face import Box, Face
from kfda_face.faces.thumbnails import portraits
from kfda_face.media.sources import PathLike, Source, path_of
from kfda_face.media.walking import CROPS_RECORD, Skipped

SIDE, SPAN = 256, 2.0
"""A cut has this many pixels a side, and spans this many face sizes."""
FRAME = "#0b6fa4"
"""A thin frame in colour keeps grey cuts of one size from being taken for a studio set."""
_LITTER = (".DS_Store", "Thumbs.db", "desktop.ini", ".directory")  # Left by looking at a folder.
_ORIGIN = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-'
    'syntax-ns#"><rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/" '
    'dc:source="{}"/></rdf:RDF></x:xmpmeta>'
)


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
        self._earlier()  # Refuse it before the slow part.

    def write(self, faces: Sequence[Sighting], workers: Workers) -> list[Skipped]:
        """Replace the earlier run's cuts, and return the photos that could no longer be read."""
        root = self.root.resolve()
        if any(Path(face.source.path or os.sep).resolve().is_relative_to(root) for face in faces):
            raise DataError(f"{self.root} is being grouped.", "Give --output another folder.")
        for path in self._earlier():
            path.rmdir() if path.is_dir() else path.unlink()
        self.root.mkdir(parents=True, exist_ok=True)
        # The record comes first, so that whatever a kill leaves is known to be ours.
        names = {face: f"{file_name_for(str(face.group))}/{_name_of(face)}" for face in faces}
        record = {names[f]: f.to_mapping() | {"file": f.source.path or f.file} for f in faces}
        write_whole(self.root / CROPS_RECORD, json.dumps(record, indent=0).encode())
        skipped = []
        for face, image in pictures_of(faces, SIDE - 4, SPAN, workers):
            if image is None:
                skipped.append(Skipped(face.file, "It can no longer be read."))
                continue
            origin = _ORIGIN.format(escape(printable(face.source.path or face.file))).encode()
            ImageOps.expand(image, 2, FRAME).save(
                jpeg := io.BytesIO(), "JPEG", quality=92, xmp=origin
            )
            (target := self.root / names[face]).parent.mkdir(exist_ok=True)
            target.write_bytes(jpeg.getvalue())
        return skipped

    def _earlier(self) -> list[Path]:
        """Return what an earlier run left, files before their folders. Refuse anything else."""
        if not os.path.lexists(self.root):
            return []
        if not self.root.is_dir():
            raise DataError(f"{self.root} is not a folder.", "Give --output a new folder.")
        ours: set[Path] = set()
        with suppress(OSError, ValueError, TypeError):
            ours = {
                self.root / name for name in json.loads((self.root / CROPS_RECORD).read_bytes())
            }
        folders, found = {path.parent for path in ours}, []
        for path in self.root.rglob("*"):
            litter = path.name in _LITTER and path.is_file()
            if path.parent == self.root and (litter or path.name == CROPS_RECORD):
                continue
            if path.is_symlink() or not (litter or path in (folders if path.is_dir() else ours)):
                raise DataError(
                    f"{self.root} holds {path.relative_to(self.root)}, which `kfda group` did not "
                    "put there. Nothing was changed.",
                    "Give --output a new or empty folder.",
                )
            found.append(path)
        return sorted(found, reverse=True)


def _name_of(face: Sighting) -> str:
    """Name a cut after its photo, and so that it clashes with no other when folders are merged."""
    identity = ascii((face.source.path or face.file, face.box, face.time)).encode()
    stem = shortened(file_name_for(Path(face.file).stem))
    return f"{stem}-{xxhash.xxh32_hexdigest(identity)}.jpg"
