"""Users' text on its way in and out."""

import unicodedata
from pathlib import Path

from kfda_face.base.errors import KfdaError


def read_text(path: Path, largest: int, error: type[KfdaError]) -> str:
    """Read UTF-8, with or without a BOM and with any line ends."""
    remedy = 'Save it as UTF-8 (in a spreadsheet, "CSV UTF-8").'
    try:
        with path.open(encoding="utf-8-sig") as file:  # A pipe has no size to ask for.
            text = "" if path.stat().st_size > largest else file.read(largest + 1)
        if max(len(text), path.stat().st_size) > largest:
            raise error(
                f"{path} is over {largest // 10**6} MB.", "Check that it is the right file."
            )
    except UnicodeDecodeError:
        raise error(f"{path} is not text in the UTF-8 encoding.", remedy) from None
    except OSError as cause:
        raise error(f"Cannot read {path}: {cause.strerror}.", "Check its permissions.") from None
    if "\0" in text:
        raise error(f"{path} holds NUL bytes, as text in the UTF-16 encoding does.", remedy)
    return text


def person_name(text: str) -> str:
    """Return the one spelling of a name: composed (NFC), without spaces around it."""
    return unicodedata.normalize("NFC", text).strip()


def printable(text: str) -> str:
    """Spell out control characters and undecodable bytes, so that they are seen and not obeyed."""
    if text.isprintable():
        return text
    return "".join(
        ascii(char)[1:-1] if unicodedata.category(char) in ("Cc", "Cs") or char in _BIDI else char
        for char in text
    )


def count_of(number: int, noun: str) -> str:
    """Return "1 photo", "2 photos", "2 people"."""
    plural = "people" if noun == "person" else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


def some_of(names: list[str], most: int = 5) -> str:
    """List the first few names and count the rest."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


_BIDI = frozenset(map(chr, [*range(0x2028, 0x202F), *range(0x2066, 0x206A)]))
