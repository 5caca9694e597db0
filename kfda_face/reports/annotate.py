"""Copies of photos with boxes and names drawn on them."""

import io
import os
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

import xxhash
from PIL import Image, ImageDraw, ImageFont

from kfda_face.base.output_folder import OutputFolder
from kfda_face.base.text import printable
from kfda_face.faces.face import Box
from kfda_face.gallery.identification import Match
from kfda_face.media.frames import is_video
from kfda_face.media.sources import Source
from kfda_face.reports.fonts import font_file_for

KNOWN, UNKNOWN = "#12805c", "#b3541e"
SMALLEST = 400
"""Smaller images are enlarged, so that a name can be read."""


class Annotator:
    """Writes copies into a folder, in the structure that the photos have below those `given`.

    A photo's earlier copy is replaced, unless somebody has changed it; no other file ever is.
    """

    def __init__(self, folder: str | os.PathLike[str], given: Sequence[str]) -> None:
        self._folder = OutputFolder(folder, "annotate")
        self._top = _common_folder(given)
        with self._folder.locked():  # A folder that cannot be written fails before the slow part.
            pass

    def copy(self, faces: Sequence[Match]) -> None:
        """Write a copy of one photo, given its records, unless it is a video or unreadable."""
        file = faces[0].file
        if faces[0].error or is_video(file) or self._folder.wrote(Path(file)):
            return
        image = _drawn(file, [face for face in faces if face.status in ("known", "unknown")])
        image.info.clear()  # Pillow would carry over a JPEG's comment.
        jpeg = io.BytesIO()
        image.save(jpeg, "JPEG", quality=90)
        subject = xxhash.xxh3_128_hexdigest(os.fsencode(os.path.realpath(file)))
        names = self._names_for(Path(os.path.abspath(file)))
        with self._folder.locked():
            name = next(name for name in names if self._folder.is_free(name, subject))
            self._folder.write(name, jpeg.getvalue(), subject)

    def _names_for(self, photo: Path) -> Iterator[str]:
        """Yield photo.jpg, photo-2.jpg and so on, in the photo's own folder below the top."""
        top = self._top if self._top and photo.is_relative_to(self._top) else photo.anchor
        stem = (photo.parent.relative_to(top) / photo.stem).as_posix()
        yield f"{stem}.jpg"
        for number in count(2):
            yield f"{stem}-{number}.jpg"


def _common_folder(paths: Sequence[str]) -> str | None:
    """Return the deepest folder that holds all of these. On Windows, two drives have none."""
    folders = [path if os.path.isdir(path) else os.path.dirname(path) for path in paths]
    try:
        return os.path.commonpath([os.path.abspath(folder) for folder in folders])
    except ValueError:
        return None


def _drawn(file: str, faces: Sequence[Match]) -> Image.Image:
    picture = Source.at(file).read()
    image = picture.colour
    if max(image.size) < SMALLEST:
        factor = -(-SMALLEST // max(image.size))
        image = image.resize((factor * image.width, factor * image.height))
    scale, draw = image.width / picture.size[0], ImageDraw.Draw(image)
    for face in faces:
        left, top, width, height = (scale * side for side in face.box or Box(0, 0, *picture.size))
        colour, size = KNOWN if face.name else UNKNOWN, max(round(width / 9), 14)
        draw.rectangle((left, top, left + width, top + height), outline=colour, width=size // 7)
        text = printable(face.name or "unknown")
        font = ImageFont.truetype(font_file_for(text), size)
        x = max(min(left, image.width - draw.textlength(text, font) - size / 2), 0)
        y = min(top + height, image.height - 1.4 * size)
        draw.rectangle((x, y, x + draw.textlength(text, font) + size / 2, y + 1.4 * size), colour)
        draw.text((x + size / 4, y + 0.7 * size), text, "white", font, anchor="lm")
    return image
