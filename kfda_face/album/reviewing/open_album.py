"""An album and its model, kept in step with each other and with the user's answers."""

import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Self

from kfda_face.album.library import Library
from kfda_face.album.reviewing.catalogue import Catalogue
from kfda_face.album.reviewing.chores import Chore, FittingProcess
from kfda_face.album.reviewing.groups import Groups
from kfda_face.album.reviewing.labels import Labels
from kfda_face.album.reviewing.scanning import BackgroundScan
from kfda_face.base.errors import KfdaError, ModelError
from kfda_face.base.workers import Workers
from kfda_face.faces.face import Scan
from kfda_face.gallery.answers.answer import Said
from kfda_face.gallery.answers.drawn import with_drawn
from kfda_face.gallery.changes import refit
from kfda_face.gallery.model import Model
from kfda_face.gallery.storage.live import LiveModel
from kfda_face.gallery.storage.writing import revision_of
from kfda_face.media.sources import Source

FIRST_PHOTOS = 150
GROWTH = 6
"""A large album is judged in ever longer passes, so that its first faces are shown at once."""


class OpenAlbum:
    """Scans, fits, judges and groups in the background. Use it in a `with` block.

    `labels` and `groups` are replaced whole, so any thread may read them at any time. The model
    file is the only record of what the user said, so changes by other programs show here too.
    """

    def __init__(self, folders: Sequence[str], model: str, index: str, workers: Workers) -> None:
        self.folders = folders
        self.index = index
        self.live = LiveModel(model)
        self._first_model = self.live.current()
        self.scanner = self._first_model.scanner()
        self._traits = self.scanner.descriptor.traits
        self.catalogue = Catalogue(self._traits)
        self.labels = Labels.of(Model.empty(self._first_model.setup), [])
        self.groups = Groups(self.catalogue, self.labels, self._traits)
        self.revision = 0  # Grows whenever anything that is shown may have changed.
        self.fitting = FittingProcess()

        self.changing = threading.RLock()  # Held from saving an answer until it is in the labels.
        self._most_photos = FIRST_PHOTOS
        self._renamings = 0
        self._said_meanwhile: dict[int, Said | None] = {}
        self._drawing_model = self._first_model  # The one whose drawn faces the catalogue has.
        library = Library(self.scanner, index, [], workers)
        self.scan = BackgroundScan(library, folders, self._keep, self.catalogue.keep_only)
        self._chores = [
            Chore(self.fit, lambda: revision_of(model)),
            Chore(self._judge, self._inputs_of_judging),
            Chore(self._group, lambda: self.labels),
        ]

    def __enter__(self) -> Self:
        self.scan.start()
        for chore in self._chores:
            chore.start()
        return self

    def __exit__(self, *_: object) -> None:
        for chore in self._chores:
            chore.stop()
        try:
            self.scan.stop()
            with suppress(KfdaError):  # The answers are saved, and the next fit takes them in.
                self.fit()
            self.fitting.close()
        except KeyboardInterrupt:
            self.fitting.kill()

    @property
    def is_working(self) -> bool:
        """Whether the labels or groups are about to change by themselves."""
        return any(chore.is_due for chore in self._chores)

    @property
    def problem(self) -> str | None:
        """What keeps the background work from being done, if anything does."""
        problems = [self.scan.problem, *(chore.problem for chore in self._chores)]
        return next(filter(None, problems), None)

    def show_said(self, news: Mapping[int, Said | None]) -> None:
        """Put what was just saved about some faces in the labels, without waiting for a fit."""
        with self.changing:
            self._said_meanwhile.update(news)
            self.labels = self.labels.with_said(news)
            self.revision += 1

    def fit(self) -> None:
        """Have the model learn from the answers that it has not been fitted to."""
        if self.live.current().pending:
            self.fitting.run(refit, self.live.path)

    def show_renamed(self, old: str, new: str | None) -> None:
        """Put a renaming or merging that was just saved in the labels; None for forgetting."""
        with self.changing:
            self._renamings += 1
            self.labels = self.labels.with_renamed(old, new)
            self.revision += 1

    def _inputs_of_judging(self) -> object:
        model = revision_of(self.live.path)
        return model, self.catalogue.version, self._most_photos, self._renamings

    def _judge(self) -> None:
        with self.changing:
            model = self.live.current()
            renamings = self._renamings
            self._said_meanwhile = {}
        if model.setup.space != self._first_model.setup.space:
            raise ModelError(
                f"{self.live.path} now describes faces in another way.",
                "Start kfda review again, so that the photos are scanned anew.",
            )
        self._redraw(model)
        photos = self.catalogue.photos()
        labels = Labels.of(model, photos[: self._most_photos])
        with self.changing:
            if renamings == self._renamings:  # Or else these labels hold a name that is gone.
                self.labels = labels.with_said(self._said_meanwhile)
                self.revision += 1
        if len(photos) > self._most_photos:
            self._most_photos *= GROWTH

    def _group(self) -> None:
        self.groups = Groups(self.catalogue, self.labels, self._traits)
        with self.changing:
            self.revision += 1

    def _keep(self, source: Source, scan: Scan) -> int:
        whole = with_drawn(self._drawing_model, self.scanner, source, scan)
        return self.catalogue.put(source, scan, whole).id

    def _redraw(self, model: Model) -> None:
        """Bring the catalogue's drawn faces up to date, if a box was drawn or taken back."""
        if _drawn_ids(model) == _drawn_ids(self._drawing_model):
            return
        self._drawing_model = model
        for photo in self.catalogue.photos():
            self._keep(photo.source, photo.detected)


def _drawn_ids(model: Model) -> set[str]:
    return {model.answers[row].id for row in model.answers.drawn_rows}
