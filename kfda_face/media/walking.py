"""Find the images below a folder, and pass over what is not the user's own."""

import fnmatch
import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from kfda_face.base.output_folder import is_marked, written_in
from kfda_face.base.text import person_name
from kfda_face.media.pictures import RAW_SUFFIXES, SUFFIXES, is_image
from kfda_face.media.videos import VIDEO_SUFFIXES

_SYSTEM = re.compile(
    r"""(?ix)
    \..* | __MACOSX | \$?RECYCLE(?:\.BIN|R|D) | System\ Volume\ Information | lost\+found
    | Network\ Trash\ Folder | Temporary\ Items | TheVolumeSettingsFolder | FOUND\.\d{3}
    | [\#@~](?:recycle(?:\.bin)?|snapshots?|snapsht|eaDir|tmp|sharebin|sharesnap|Recently-Snapshot
        |Transcode|SynologyDrive|SynoResource|__thumb|__qini)
    """,
    re.DOTALL,
)
_COMPANIONS = (".xmp", ".json", ".aae", ".pp3", ".dop")
"""Libraries hold one of these beside each photo, so they are not opened to see what they are."""
_DIGITS = re.compile(r"([0-9]+)")


class Skipped(NamedTuple):
    """A file that was not used, and why."""

    file: str
    reason: str


def walk(
    folder: str, outputs: Sequence[str] = (), *, album: bool = False
) -> Iterator[str | Skipped]:
    """Yield the images at any depth in natural order, and the folders that cannot be read.

    outputs: folders below this one to leave out.
    album: yield videos too, and leave out what kfda wrote, unless that is the folder searched.
    """
    return _walk(folder, (), {_real(output) for output in outputs} - {_real(folder)}, album)


def _walk(
    folder: str, above: tuple[str, ...], outputs: set[str], album: bool
) -> Iterator[str | Skipped]:
    real = _real(folder)
    if real in outputs or any(ancestor.startswith(real) for ancestor in above):
        return  # The second is a link back up the tree.
    try:
        with os.scandir(folder) as listed:
            entries = {entry.name: entry for entry in listed}
    except OSError as error:
        yield Skipped(folder, f"{error.strerror}. Check the folder's permissions.")
        return
    if album and above and is_marked(entries):
        return
    if album and not is_marked(entries):
        outputs |= written_in(folder, entries)
    developed: set[str] | None = None
    for name in _naturally_sorted(entries):
        entry, lower = entries[name], name.lower()
        if is_hidden(name) or entry.path in outputs:
            continue
        # A link is looked up in a way that survives one that leads to itself.
        if os.path.isdir(entry.path) if entry.is_symlink() else entry.is_dir():
            yield from _walk(entry.path, (*above, real), outputs, album)
        elif lower.endswith(SUFFIXES):
            yield entry.path
        elif lower.endswith(RAW_SUFFIXES):
            if developed is None:
                developed = {_shot(other) for other in entries if other.lower().endswith(SUFFIXES)}
            if _shot(name) not in developed:
                yield entry.path
        elif lower.endswith(VIDEO_SUFFIXES):
            if album:
                yield entry.path
        elif not lower.endswith(_COMPANIONS) and (
            os.path.isfile(entry.path) and is_image(entry.path)
        ):
            yield entry.path


def _real(folder: str) -> str:
    return os.path.join(os.path.realpath(folder), "")


def _shot(name: str) -> str:
    """Return what a RAW file and its JPEG share: IMG_1 of IMG_1.CR2, IMG_1.JPG or IMG_1.CR2.jpg."""
    stem = os.path.splitext(name.lower())[0]
    return os.path.splitext(stem)[0] if stem.endswith(RAW_SUFFIXES) else stem


def is_excluded(relative: str, patterns: Sequence[str]) -> bool:
    """Match shell patterns against a path below the top folder, and against each of its parts."""
    return excluder(tuple(patterns))(relative)


@lru_cache(8)
def excluder(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    """Return `is_excluded` for these patterns, made ready for many paths."""
    patterns = tuple(map(person_name, patterns))
    matches = re.compile("|".join(map(fnmatch.translate, patterns)) or "(?!)").match
    # Hardly any path holds even the plain text that a pattern starts with, which is quick to see.
    starts = (re.split(r"[*?\[/]", pattern.lstrip("*?"))[0] for pattern in patterns)
    may_match = re.compile("|".join(map(re.escape, starts))).search

    def excluded(relative: str) -> bool:
        if relative.isascii() and not may_match(relative):
            return False
        parts = person_name(relative).split(os.sep)
        return any(map(matches, ("/".join(parts), *parts)))

    return excluded


def natural_key(name: str) -> tuple[str, str]:
    """Sort 2.pgm before 10.pgm."""
    return _padded(person_name(name)), name


def _naturally_sorted(names: Collection[str]) -> list[str]:
    """Sort a folder's names by `natural_key`, in one pass over their text."""
    keys = _padded("/".join(map(person_name, names))).split("/")
    return [name for _, name in sorted(zip(keys, names, strict=False))]


def _padded(text: str) -> str:
    pieces = _DIGITS.split(text)
    pieces[1::2] = [digits.zfill(20) for digits in pieces[1::2]]
    return "".join(pieces)


def is_hidden(name: str) -> bool:
    """Say whether a file or folder belongs to the system, or to a NAS, rather than the user."""
    return _SYSTEM.fullmatch(name) is not None
