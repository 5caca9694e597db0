"""Find the images below a folder, and pass over what is not the user's own."""

import fnmatch
import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from kfda_face.base.extras import how_to_install
from kfda_face.base.output_folder import is_marked, written_in
from kfda_face.base.text import count_of, person_name
from kfda_face.media.formats import (
    NOUNS,
    RAW_SUFFIXES,
    SUFFIXES,
    UNREAD_SUFFIXES,
    VIDEO_SUFFIXES,
    lacking_extras,
)
from kfda_face.media.pictures import is_image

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
_READ = frozenset((*SUFFIXES, *RAW_SUFFIXES, *VIDEO_SUFFIXES))
_DEVELOPED = "developed"
_NO_ALBUM = "no album"
_DIGITS = re.compile(r"([0-9]+)")


class Skipped(NamedTuple):
    """A file that was not used, and why."""

    file: str
    reason: str


class PassedOver(Counter[str]):
    """How many photos and videos in folders were left unread, by the reason."""

    @property
    def notes(self) -> list[str]:
        """A sentence for each reason."""
        return [_note(reason, count) for reason, count in self.items()]


def _note(reason: str, count: int) -> str:
    if reason in NOUNS:
        files = count_of(count, NOUNS[reason])
        return f"Passed over {files}, for lack of the {reason} extra. {how_to_install(reason)}"
    if reason == _DEVELOPED:
        files = count_of(count, NOUNS["raw"])
        return f"Passed over {files}, and read the photo of the same name beside each instead."
    if reason == _NO_ALBUM:
        return f"Passed over {count_of(count, 'video')}. `kfda group` takes faces from videos."
    return f"Passed over {count_of(count, f'{reason} file')}, a format that is not read."


def walk(
    folder: str,
    outputs: Sequence[str] = (),
    *,
    album: bool = False,
    passed: PassedOver | None = None,
) -> Iterator[str | Skipped]:
    """Yield the images at any depth in natural order, and the folders that cannot be read.

    outputs: folders below this one to leave out.
    album: yield videos too, and leave out what kfda wrote, unless that is the folder searched.
    passed: where to count what cannot be read. Without it, files that need an extra are yielded.
    """
    left_out = {_real(output) for output in outputs} - {_real(folder)}
    return _Walk(left_out, album, passed).below(folder, ())


class _Walk:
    def __init__(self, outputs: set[str], album: bool, passed: PassedOver | None) -> None:
        self._outputs = outputs
        self._album = album
        self._written: set[str] = set()
        self._passed = PassedOver() if passed is None else passed
        self._unread = {suffix: suffix for suffix in UNREAD_SUFFIXES}  # Each with its reason.
        if passed is not None:
            self._unread |= lacking_extras()
        if not album:
            self._unread |= dict.fromkeys(VIDEO_SUFFIXES, _NO_ALBUM)

    def below(self, folder: str, above: tuple[str, ...]) -> Iterator[str | Skipped]:
        real = _real(folder)
        if real in self._outputs or any(ancestor.startswith(real) for ancestor in above):
            return  # The second is a link back up the tree.
        try:
            with os.scandir(folder) as listed:
                entries = {entry.name: entry for entry in listed}
        except OSError as error:
            yield Skipped(folder, f"{error.strerror}. Check the folder's permissions.")
            return
        if self._album and not is_marked(entries):
            self._written |= written_in(folder, entries, above[0] if above else real)
        elif self._album and above:
            return
        developed = _developed(entries)
        for name in _naturally_sorted(entries):
            entry = entries[name]
            if is_hidden(name) or entry.path in self._written:
                continue
            # A link is looked up in a way that survives one that leads to itself.
            if os.path.isdir(entry.path) if entry.is_symlink() else entry.is_dir():
                yield from self.below(entry.path, (*above, real))
                continue
            suffix = name[name.rfind(".") :].lower()
            reason = _DEVELOPED if name in developed else self._unread.get(suffix)
            if reason:
                self._passed[reason] += 1
            elif suffix in _READ or _looks_like_image(entry.path, suffix):
                yield entry.path


def _looks_like_image(path: str, suffix: str) -> bool:
    return suffix not in _COMPANIONS and os.path.isfile(path) and is_image(path)


def _developed(names: Collection[str]) -> set[str]:
    """Return the RAW files that have a JPEG, or the like, of the same name."""
    raws = [name for name in names if name.lower().endswith(RAW_SUFFIXES)]
    if not raws:
        return set()
    shots = {_shot(name) for name in names if name.lower().endswith(SUFFIXES)}
    return {name for name in raws if _shot(name) in shots}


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
