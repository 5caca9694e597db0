"""Keep each file's faces, so that only new and changed files are scanned."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import batched, compress
from typing import NamedTuple, Self

import numpy as np

from kfda_face.album.index.file import IndexFile, Row
from kfda_face.album.index.layout import is_misread_in_format_1
from kfda_face.album.index.rows import Stored, unpacked, vectors_of
from kfda_face.album.index.stamps import excerpt_of, same_but_for_inode, size_in, stamp_of
from kfda_face.base.arrays import Mask, Vectors, blocks
from kfda_face.base.hashing import digest_of_file
from kfda_face.base.workers import Workers
from kfda_face.faces.face import Scan
from kfda_face.faces.scanning import Scanner
from kfda_face.faces.video_scans import scan_files
from kfda_face.media.frames import date_taken
from kfda_face.media.sidecar_search import have_sidecars
from kfda_face.media.sources import Source
from kfda_face.media.xmp.embedded import may_embed_tags

type Sieve = Callable[[Vectors], Mask]
"""Says which faces (n, d) are of interest."""

BATCH = 1800
UNPACKED_TOGETHER = 128
SAVE_EVERY = 0.5
"""Seconds of work that a kill can lose."""


class _Step(NamedTuple):
    source: Source
    stamp: bytes
    stored: Stored | None  # A scan that still holds.


class Index:
    """An open index. Use it in a `with` block, whose end saves what is still unsaved."""

    def __init__(self, path: str, scanner: Scanner) -> None:
        self._file = IndexFile(path, scanner.recipe)
        self._scanner = scanner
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
        self,
        sources: Sequence[Source],
        workers: Workers,
        sieve: Sieve | None = None,
        *,
        indexed_first: bool = False,
    ) -> Iterator[tuple[Source, Scan]]:
        """Yield each source's scan, in order. Those where `sieve` sees nobody may be left out.

        indexed_first: leave the files that need scanning until last.
        """
        plan = [
            step
            for part in blocks(len(sources), BATCH)
            for step in self._plan(sources[part], sieve)
        ]
        if indexed_first:
            plan.sort(key=self._turn)
        new = [step.source for step in plan if step.stored is None]
        fresh = scan_files(self._scanner, new, workers)
        kept = _scans((step.stored, step.source.file) for step in plan if step.stored)
        for source, stamp, stored in plan:
            scan = next(kept if stored else fresh)
            # An error may not last, so such a file is tried again in each run.
            if stored is None and stamp and not scan.error:
                scan = replace(scan, embeds_tags=may_embed_tags(str(source.path)))
                self._keep(source, stamp, _digest(source), Stored.of(scan))
            yield source, scan
        next(fresh, None)  # Lets the workers go.

    def below(self, folder: str) -> Iterator[tuple[Source, Scan]]:
        """Yield all that is kept for a folder, with no look at whether it still holds."""
        top = os.fsencode(os.path.abspath(folder))
        found = self._file.scans_below(top)
        start = len(os.path.join(top, b""))
        prefix = os.path.join(folder, "")
        root = str(Source.at(prefix).path)  # As a search spells it, which keeps any "./" in it.
        names = [os.fsdecode(path[start:]) for path in found]
        scans = _scans(zip(found.values(), (prefix + name for name in names), strict=True))
        for name, scan in zip(names, scans, strict=True):
            yield Source(scan.file, root + name), scan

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

    def _plan(self, sources: Sequence[Source], sieve: Sieve | None) -> list[_Step]:
        paths = [source.path or "" for source in sources]
        keys = _keys(paths)
        stamps = list(map(stamp_of, paths))
        self._seen.update(compress(keys, stamps))
        current = self._file.current(keys, stamps)
        found = [
            stored or self._recognised(source, key, stamp)
            for source, key, stamp, stored in zip(sources, keys, stamps, current, strict=True)
        ]
        wanted = _sieved(found, paths, sieve) if sieve else range(len(sources))
        return [_Step(sources[i], stamps[i], found[i]) for i in wanted]

    def _turn(self, step: _Step) -> int:
        """Put changed files before new ones, since `below` has given out their old faces."""
        if step.stored:
            return 0
        (key,) = _keys([step.source.path or ""])
        return 1 if self._file.mounts_of(key) else 2

    def _recognised(self, source: Source, key: bytes, stamp: bytes) -> Stored | None:
        """Recognise a file that was moved, copied or touched, by its bytes."""
        if not (stamp and self._file.has_size(size_in(stamp))):
            return None
        row = self._file.by_path(key)
        if not (row and same_but_for_inode(row.stamp, stamp) and row.excerpt == _excerpt(source)):
            digest = _digest(source)
            row = self._file.by_content(size_in(stamp), digest) if digest else None
        if row is None:
            return None
        stored = row.stored if row.excerpt else _completed(row.stored, str(source.path))
        if stored:
            self._left.add((row.size, row.digest))
            self._keep(source, stamp, row.digest, stored)
        return stored

    def _keep(self, source: Source, stamp: bytes, digest: str | None, stored: Stored) -> None:
        path = str(source.path)
        excerpt = _excerpt(source)
        if digest and excerpt and stamp_of(path) == stamp:  # Or it changed while it was read.
            (key,) = _keys([path])
            mount = self._mount_of(os.path.dirname(key))
            self._added.append(Row(key, stamp, size_in(stamp), digest, excerpt, mount, stored))
        if time.monotonic() >= self._due:
            self._save()

    def _save(self) -> None:
        # Where a file was moved from is dropped, since its scan lives on under the new path.
        for content in self._left.intersection((row.size, row.digest) for row in self._added):
            places = set(self._file.paths_with(*content)) - self._seen
            self._dropped += filter(_is_missing, places)
        added, self._added = self._added, []
        dropped, self._dropped = self._dropped, []
        self._left.clear()
        self._file.change(added, dropped)
        self._due = time.monotonic() + SAVE_EVERY


def _scans(rows: Iterable[tuple[Stored, str]]) -> Iterator[Scan]:
    """Unpack rows, each given with its file's name."""
    for batch in batched(rows, UNPACKED_TOGETHER, strict=False):
        stored, files = zip(*batch, strict=True)
        yield from unpacked(stored, files)


def _sieved(found: Sequence[Stored | None], paths: Sequence[str], sieve: Sieve) -> list[int]:
    """Return the positions of the files with no scan yet, a face of interest, or perhaps tags."""
    wanted = np.array([stored is None or stored.may_embed_tags for stored in found])
    wanted |= have_sidecars(paths)
    vectors = vectors_of([stored for stored in found if stored])
    if len(vectors):
        owners = np.repeat(range(len(found)), [stored.faces if stored else 0 for stored in found])
        wanted[owners[sieve(vectors)]] = True
    return [int(position) for position in np.flatnonzero(wanted)]


def _completed(stored: Stored, path: str) -> Stored | None:
    """Add what format 1 lacked, or return None if the file must be scanned again."""
    if is_misread_in_format_1(path):
        return None
    return Stored.of(
        replace(stored.scan(path), taken=date_taken(path), embeds_tags=may_embed_tags(path))
    )


def _keys(paths: Iterable[str]) -> list[bytes]:
    """Return paths as bytes, since not every file name is text."""
    codec = sys.getfilesystemencoding(), sys.getfilesystemencodeerrors()
    return [path.encode(*codec) for path in map(os.path.normpath, paths)]


def _excerpt(source: Source) -> str | None:
    try:
        return excerpt_of(str(source.path))
    except OSError:
        return None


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
