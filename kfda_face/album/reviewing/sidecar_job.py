"""Write an open album's sidecars in the background, exactly as `identify --xmp` does."""

import threading

from kfda_face.album.identifier import Identifier
from kfda_face.album.reviewing.chores import problem_with
from kfda_face.album.reviewing.open_album import OpenAlbum
from kfda_face.media.walking import Skipped


class SidecarJob:
    """Starts at once, on the photos that have been scanned so far."""

    def __init__(self, album: OpenAlbum) -> None:
        self._album = album
        self._files = [photo.scan.file for photo in album.catalogue.photos()]
        self.total = len(self._files)
        self.done = 0
        self.running = True
        self.failures: list[Skipped] = []
        self.notes: list[str] = []
        self.problem: str | None = None
        threading.Thread(target=self._run, daemon=True).start()

    def _run(self) -> None:
        self.problem = problem_with(self._write)
        self.running = False

    def _write(self) -> None:
        self._album.fit()
        identifier = Identifier(self._album.live.current(), index=self._album.index, xmp=True)
        for matches in identifier.by_photo(self._files):
            self.failures += [Skipped(match.file, match.error) for match in matches if match.error]
            self.done += 1
        self.notes = identifier.notes
