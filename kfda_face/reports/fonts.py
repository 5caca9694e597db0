"""Installed fonts for users' words, which may be in any script."""

from contextlib import suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.font_manager import FontEntry

USUAL_FONT = "DejaVu Sans"
"""matplotlib ships it."""


def fonts_for(text: str) -> list[FontEntry]:
    """Return fonts that have these letters between them, with the usual one first."""
    usual, *others = _regular_fonts()
    missing = {ord(char) for char in text if not char.isascii()}
    if missing:
        missing -= _letters(usual.fname)
    found = [usual]
    for font in others:
        if missing and missing & _letters(font.fname):
            missing -= _letters(font.fname)
            found.append(font)
    return found


@cache
def font_file_for(text: str) -> str:
    """Return the file of the one font that has most of these letters."""
    wanted = set(map(ord, text))
    files = [font.fname for font in fonts_for(text)]
    return max(files, key=lambda file: len(wanted & _letters(file)))


@cache
def _regular_fonts() -> list[FontEntry]:
    regular = [
        font
        for font in font_manager.fontManager.ttflist
        if (font.style, font.weight) == ("normal", 400) and "Last Resort" not in font.name
    ]
    return sorted(regular, key=lambda font: (font.name != USUAL_FONT, font.name))


@cache
def _letters(path: str) -> set[int]:
    with suppress(OSError, RuntimeError):
        return set(font_manager.get_font(path).get_charmap())
    return set()
