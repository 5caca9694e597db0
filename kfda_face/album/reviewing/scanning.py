"""Fill a catalogue in the background: from the index at once, and then from the folders."""

import threading
from collections.abc import Callable, Sequence

from kfda_face.album.library import Library
from kfda_face.album.reviewing.chores import problem_with
from kfda_face.faces.face import Scan
from kfda_face.media.sources import Source
from kfda_face.media.walking import Skipped

STOP_PATIENCE = 5
"""Seconds to wait for the file that is being scanned, which may be a long video."""


class BackgroundScan:
    """One pass over an album.

    keep: takes each file that could be read, and returns its id.
    keep_only: is told at the end which ids were met, since the index may list files that are gone.
    """

    def __init__(
        self,
        library: Library,
        folders: Sequence[str],
        keep: Callable[[Source, Scan], int],
        keep_only: Callable[[set[int]], None],
    ) -> None:
        self.library = library
        self._folders = folders
        self._keep = keep
        self._keep_only = keep_only
        self._stopping = False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self.running = True
        self.done = 0
        self.skipped: list[Skipped] = []
        self.problem: str | None = None

    def start(self) -> None:
        """Start the scan."""
        self._thread.start()

    def stop(self) -> None:
        """Stop, and let the index save what has been scanned."""
        self._stopping = True
        self._thread.join(STOP_PATIENCE)

    def _run(self) -> None:
        self.problem = problem_with(self._scan)
        self.running = False

    def _scan(self) -> None:
        for source, scan in self.library.indexed(self._folders):
            if self._stopping:
                return
            self._keep(source, scan)

        met = set()
        for source, scan in self.library.scans(self._folders, indexed_first=True):
            if self._stopping:
                return
            if scan.error:
                self.skipped.append(Skipped(scan.file, scan.error))
            if scan.faces or not scan.error:
                met.add(self._keep(source, scan))
            self.done += 1
        self._keep_only(met)
