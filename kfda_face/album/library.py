"""From the photos, videos and folders that a caller gives to their faces."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import tee
from typing import TYPE_CHECKING, Any

from kfda_face.base.workers import Workers
from kfda_face.faces.face import Scan
from kfda_face.faces.scanning import Scanner
from kfda_face.faces.video_scans import scan_files
from kfda_face.media.sources import PathLike, Photos, Source, each_of, path_of, sources_of
from kfda_face.media.walking import PassedOver
from kfda_face.settings.schema import Settings

if TYPE_CHECKING:
    from kfda_face.album.index.scans import Sieve


class Library:
    """Scans what it is given, through an index if there is one.

    outputs: folders not to search, because they are written to.
    """

    def __init__(
        self, scanner: Scanner, index: PathLike | None, outputs: Sequence[str], workers: Workers
    ) -> None:
        self._scanner = scanner
        self._outputs = outputs
        self._workers = workers
        self._index = None if index is None else path_of(index, "the path of an index")
        self._passed = PassedOver()
        self._swept: set[str] = set()
        self.total: int | None = None  # The files that `scans` found, where there is an index.

    @property
    def notes(self) -> list[str]:
        """What the caller should know about the files so far."""
        return self._passed.notes

    def indexed(self, folders: Iterable[str]) -> Iterator[tuple[Source, Scan]]:
        """Yield at once what the index holds below these folders, which may be out of date."""
        if self._index is None:
            return
        from kfda_face.album.index.scans import Index

        with Index(self._index, self._scanner) as index:
            for folder in folders:
                yield from index.below(folder)

    def scans(
        self, photos: Photos, sieve: Sieve | None = None, *, indexed_first: bool = False
    ) -> Iterator[tuple[Source, Scan]]:
        """Yield each source with its scan. Files in which `sieve` sees nobody may be left out.

        indexed_first: leave the files that need scanning until last.
        """
        if self._index is None:
            ahead, behind = tee(self._sources(photos, set()))
            for scan in scan_files(self._scanner, ahead, self._workers):
                yield next(behind), scan
            return
        from kfda_face.album.index.scans import Index

        given: set[str] = set()
        sources = list(self._sources(photos, given))
        self.total = len(sources)
        with Index(self._index, self._scanner) as index:
            yield from index.scans(sources, self._workers, sieve, indexed_first=indexed_first)
            folders = set(filter(os.path.isdir, given))
            for folder in folders:
                index.sweep(folder, deep=True)
            # Only once for the folder of a file, since a caller may ask about thousands in turn.
            for folder in {os.path.dirname(file) for file in given - folders} - self._swept:
                index.sweep(folder, deep=False)
                self._swept.add(folder)

    def _sources(self, photos: Photos, given: set[str]) -> Iterator[Source]:
        """Yield the sources, and note in `given` the paths that the caller named."""

        def noted(photo: Any) -> Any:
            if isinstance(photo, str | os.PathLike) and self._index:
                given.add(os.fsdecode(photo))
            return photo

        each = map(noted, each_of(photos))
        # The default patterns, not a model's, which were about its training folder.
        return sources_of(each, Settings.exclude, self._outputs, album=True, passed=self._passed)
