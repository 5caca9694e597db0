"""Keep each file's faces, so that only new and changed files are scanned."""

import os
import stat
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import compress
from typing import Self

import numpy as np

from kfda_face.album.index_file import IndexFile, Row, Stored, vectors_of
from kfda_face.base.arrays import Mask, Vectors, blocks
from kfda_face.base.hashing import digest_of_file
from kfda_face.base.workers import Workers
from kfda_face.faces.face import Scan
from kfda_face.faces.scanning import Scanner
from kfda_face.faces.video_scans import scan_files
from kfda_face.media.sources import Source

type Sieve = Callable[[Vectors], Mask]
"""Says which faces (n, d) are of interest."""

BATCH = 1800
SAVE_EVERY = 0.5
"""Seconds of work that a kill can lose."""


class Index:
    """An open index. Use it in a `with` block, whose end saves what is still unsaved."""

    def __init__(self, path: str, scanner: Scanner) -> None:
        self._file, self._scanner = IndexFile(path, scanner.recipe), scanner
        self._added: list[Row] = []
        self._dropped: list[bytes] = []
        self._seen: set[bytes] = set()
        self._left: set[tuple[int, str]] = set()  # The size and digest of files that have moved.
        self._due = time.monotonic() + SAVE_EVERY
        self._mount_of = cache(_mount_of)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self._save()
        finally:
            self._file.close()

    def scans(
        self, sources: Sequence[Source], workers: Workers, sieve: Sieve | None = None
    ) -> Iterator[tuple[Source, Scan]]:
        """Yield each source's scan, in order. Those where `sieve` sees nobody may be left out."""
        plan = [
            step
            for part in blocks(len(sources), BATCH)
            for step in self._plan(sources[part], sieve)
        ]
        fresh = scan_files(self._scanner, [step[0] for step in plan if step[2] is None], workers)
        for source, stamp, stored in plan:
            scan = next(fresh) if stored is None else stored.scan(source.file)
            # An error may not last, so such a file is tried again in each run.
            if stored is None and stamp and not scan.error and (digest := _digest(source)):
                self._keep(source, stamp, digest, Stored.of(scan))
            yield source, scan
        next(fresh, None)  # Lets the workers go.

    def sweep(self, folder: str, *, deep: bool) -> None:
        """Drop the files that are gone from a folder and, if `deep`, from those below it.

        A drive that is unplugged looks like an empty folder, a link to nowhere, or a folder on
        another drive than before. Nothing is dropped from those.
        """
        self._save()
        top = os.fsencode(os.path.abspath(folder))
        paths = self._file.paths_below(top)
        if self._seen.isdisjoint(paths):
            return
        for path in set(paths) - self._seen:
            if (deep or os.path.dirname(path) == top) and _is_missing(path):
                above = os.path.dirname(path)
                while not os.path.lexists(above) and above != top:
                    above = os.path.dirname(above)
                if os.path.isdir(above) and self._mount_of(above) in self._file.mounts_of(path):
                    self._dropped.append(path)

    def _plan(
        self, sources: Sequence[Source], sieve: Sieve | None
    ) -> list[tuple[Source, str, Stored | None]]:
        """Return each source with its stamp and any scan that still holds."""
        paths = [source.path or "" for source in sources]
        keys, stamps = _keys(paths), list(map(_stamp, paths))
        self._seen.update(compress(keys, stamps))
        found = [
            stored or self._moved(source, stamp)
            for source, stamp, stored in zip(
                sources, stamps, self._file.current(keys, stamps), strict=True
            )
        ]
        wanted: Iterable[int] = range(len(sources))
        if sieve and len(vectors := vectors_of([stored for stored in found if stored])):
            owners = np.repeat(range(len(found)), [one.faces if one else 0 for one in found])
            kept = np.array([stored is None for stored in found])
            kept[owners[sieve(vectors)]] = True
            wanted = np.flatnonzero(kept).tolist()
        return [(sources[i], stamps[i], found[i]) for i in wanted]

    def _moved(self, source: Source, stamp: str) -> Stored | None:
        """Recognise a file that was moved, copied or touched, by its bytes."""
        if not (stamp and self._file.has_size(size := _size_in(stamp))):
            return None
        if (digest := _digest(source)) and (stored := self._file.by_content(size, digest)):
            self._left.add((size, digest))
            self._keep(source, stamp, digest, stored)
            return stored
        return None

    def _keep(self, source: Source, stamp: str, digest: str, stored: Stored) -> None:
        if _stamp(path := str(source.path)) == stamp:  # Or else it changed while it was read.
            (key,) = _keys([path])
            mount = self._mount_of(os.path.dirname(key))
            self._added.append(Row(key, stamp, _size_in(stamp), digest, mount, stored))
        if time.monotonic() >= self._due:
            self._save()

    def _save(self) -> None:
        # Where a file was moved from is dropped, since its scan lives on under the new path.
        for content in self._left.intersection((row.size, row.digest) for row in self._added):
            places = set(self._file.paths_with(*content)) - self._seen
            self._dropped += filter(_is_missing, places)
        added, dropped, self._added, self._dropped = self._added, self._dropped, [], []
        self._left.clear()
        self._file.change(added, dropped)
        self._due = time.monotonic() + SAVE_EVERY


def _keys(paths: Iterable[str]) -> list[bytes]:
    """Return paths as bytes, since not every file name is text."""
    codec = sys.getfilesystemencoding(), sys.getfilesystemencodeerrors()
    return [path.encode(*codec) for path in map(os.path.normpath, paths)]


def _stamp(path: str) -> str:
    """Return what changes whenever a file does, or nothing if there is no regular file.

    The time of the last change of status is part of it, since editors can restore the other.
    """
    try:
        status = os.stat(path)
    except OSError, ValueError:
        return ""
    regular = stat.S_ISREG(status.st_mode)
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}" if regular else ""


def _size_in(stamp: str) -> int:
    return int(stamp.partition(" ")[0])


def _digest(source: Source) -> str | None:
    try:
        return digest_of_file(str(source.path))
    except OSError:
        return None


def _is_missing(path: bytes) -> bool:
    try:
        os.lstat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def _mount_of(folder: bytes) -> bytes:
    folder = os.path.realpath(folder)
    while not os.path.ismount(folder) and folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
    return folder
