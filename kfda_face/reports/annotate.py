"""Copies of photos with boxes and names drawn on them."""

import os
from collections.abc import Sequence
from functools import cache
from itertools import count
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from kfda_face.base.text import printable
from kfda_face.faces.face import Box
from kfda_face.gallery.identification import Match
from kfda_face.media.sources import Source

KNOWN, UNKNOWN = "#12805c", "#b3541e"
SMALLEST = 400
"""Smaller images are enlarged, so that a name can be read."""


def annotate_copy(faces: Sequence[Match], folder: str | os.PathLike[str]) -> None:
    """Write a copy of one photo, given its records, unless it could not be read."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    if faces[0].status != "error":
        _save(_drawn(faces[0].file, faces), Path(folder), Path(faces[0].file).name)


def _drawn(file: str, faces: Sequence[Match]) -> Image.Image:
    picture = Source.at(file).read()
    image = picture.colour
    if max(image.size) < SMALLEST:
        factor = -(-SMALLEST // max(image.size))
        image = image.resize((factor * image.width, factor * image.height))
    scale, draw = image.width / picture.size[0], ImageDraw.Draw(image)
    for face in faces:
        if face.status == "no_face":
            continue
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


def _save(image: Image.Image, folder: Path, name: str) -> None:
    """Write under the first name that is free, so that no file is ever replaced."""
    stem = Path(name).stem
    for number in count(1):
        try:
            file = (folder / f"{stem}{f'-{number}' if number > 1 else ''}.jpg").open("xb")
        except FileExistsError:
            continue
        with file:
            image.save(file, "JPEG", quality=90)
        return
