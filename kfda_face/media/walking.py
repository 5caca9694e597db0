"""Find the images below a folder, and pass over what is not the user's own."""

import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from kfda_face.base.text import person_name
from kfda_face.media.pictures import SUFFIXES, is_image

_SYSTEM_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information")


class Skipped(NamedTuple):
    """A file that was not used, and why."""

    file: str
    reason: str


def walk(folder: str, outputs: Sequence[str] = ()) -> Iterator[str | Skipped]:
    """Yield the images at any depth in natural order, and the folders that cannot be read.

    outputs: folders below this one to leave out.
    """
    return _walk(folder, (), {_real(output) for output in outputs} - {_real(folder)})


def _walk(folder: str, above: tuple[str, ...], outputs: set[str]) -> Iterator[str | Skipped]:
    real = _real(folder)
    if real in outputs or any(ancestor.startswith(real) for ancestor in above):
        return  # The second is a link back up the tree.
    try:
        with os.scandir(folder) as listed:
            entries = sorted(listed, key=lambda entry: natural_key(entry.name))
    except OSError as error:
        yield Skipped(folder, f"{error.strerror}. Check the folder's permissions.")
        return
    for entry in entries:
        if is_hidden(entry.name):
            continue
        # A link is looked up in a way that survives one that leads to itself.
        if os.path.isdir(entry.path) if entry.is_symlink() else entry.is_dir():
            yield from _walk(entry.path, (*above, real), outputs)
        elif entry.name.lower().endswith(SUFFIXES) or (
            os.path.isfile(entry.path) and is_image(entry.path)
        ):
            yield entry.path


def _real(folder: str) -> str:
    return os.path.join(os.path.realpath(folder), "")


def is_excluded(relative: str, patterns: Sequence[str]) -> bool:
    """Match shell patterns against a path below the top folder, and against each of its parts."""
    parts = person_name(relative).split(os.sep)
    return any(
        fnmatchcase(text, person_name(pattern))
        for pattern in patterns
        for text in ("/".join(parts), *parts)
    )


def natural_key(name: str) -> tuple[str, str]:
    """Sort 2.pgm before 10.pgm."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), person_name(name)), name


def is_hidden(name: str) -> bool:
    """Say whether a file or folder belongs to the system rather than the user."""
    return name.startswith(".") or name in _SYSTEM_FOLDERS
