"""Copies of photos with boxes and names drawn on them."""

import io
import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from itertools import count
from pathlib import Path

import xxhash
from PIL import Image, ImageDraw, ImageFont

from kfda_face.base.atomic import write_whole
from kfda_face.base.hashing import digest_of_file
from kfda_face.base.text import printable
from kfda_face.faces.face import Box
from kfda_face.gallery.identification import Match
from kfda_face.media.sources import Source
from kfda_face.media.videos import is_video
from kfda_face.media.walking import COPIES_MARK

KNOWN, UNKNOWN = "#12805c", "#b3541e"
LEDGER = ".kfda-annotate"
SMALLEST = 400
"""Smaller images are enlarged, so that a name can be read."""


class Annotator:
    """Writes copies into a folder, in the structure that the photos have below those `given`.

    A hidden ledger says which photo each copy is of. A photo's earlier copy is replaced, unless
    somebody has changed it; no other file ever is.
    """

    def __init__(self, folder: str | os.PathLike[str], given: Sequence[str]) -> None:
        self._folder, self._top = Path(os.path.realpath(folder)), _common_folder(given)
        self._folder.mkdir(parents=True, exist_ok=True)
        if not any(self._folder.iterdir()):  # One that holds anything else must still be searched.
            (self._folder / COPIES_MARK).touch()
        self._written: set[tuple[str, ...]] = set()  # Hashes of a photo's path and of its copy.
        with suppress(FileNotFoundError):
            lines = (self._folder / LEDGER).read_text("ascii", "replace").splitlines()
            self._written = {tuple(line.split()) for line in lines}
        self._copies = {entry[-1] for entry in self._written if entry}

    def copy(self, faces: Sequence[Match]) -> None:
        """Write a copy of one photo, given its records, unless it is a video or unreadable."""
        file, photo = faces[0].file, Path(os.path.realpath(faces[0].file))
        if faces[0].error or is_video(file):
            return
        if photo.is_relative_to(self._folder) and digest_of_file(photo) in self._copies:
            return
        image = _drawn(file, [face for face in faces if face.status in ("known", "unknown")])
        image.info.clear()  # Pillow would carry over a JPEG's comment.
        image.save(jpeg := io.BytesIO(), "JPEG", quality=90)
        owner, digest = map(xxhash.xxh3_128_hexdigest, (os.fsencode(photo), jpeg.getvalue()))
        target = self._place(Path(os.path.abspath(file)), owner)
        if (owner, digest) not in self._written:  # First, so that a kill leaves no copy unlisted.
            with (self._folder / LEDGER).open("a", encoding="ascii") as ledger:
                ledger.write(f"{owner} {digest}\n")
            self._written.add((owner, digest))
            self._copies.add(digest)
        target.parent.mkdir(parents=True, exist_ok=True)
        write_whole(target, jpeg.getvalue())

    def _place(self, photo: Path, owner: str) -> Path:
        """Return the first name that is free, or that holds this photo's earlier copy."""
        top = self._top if self._top and photo.is_relative_to(self._top) else photo.anchor
        below = photo.parent.relative_to(top)
        endings = (f"-{number}.jpg" if number > 1 else ".jpg" for number in count(1))
        return next(
            path
            for path in (self._folder / below / (photo.stem + ending) for ending in endings)
            if not os.path.lexists(path)
            or (path.is_file() and (owner, digest_of_file(path)) in self._written)
        )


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
        font = ImageFont.truetype(_font_for(text), size)
        x = max(min(left, image.width - draw.textlength(text, font) - size / 2), 0)
        y = min(top + height, image.height - 1.4 * size)
        draw.rectangle((x, y, x + draw.textlength(text, font) + size / 2, y + 1.4 * size), colour)
        draw.text((x + size / 4, y + 0.7 * size), text, "white", font, anchor="lm")
    return image


@cache
def _font_for(text: str) -> str:
    """Return DejaVu Sans, which matplotlib ships, or else an installed font with these letters."""
    from matplotlib import font_manager

    default = str(font_manager.findfont("DejaVu Sans"))
    for path in (default, *sorted(entry.fname for entry in font_manager.fontManager.ttflist)):
        letters = font_manager.get_font(path).get_charmap()
        if "LastResort" not in path and all(ord(char) in letters for char in text):
            return path
    return default
