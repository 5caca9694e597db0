"""A model file that is kept open: it sees what others change, and saves answers at once."""

import os
import threading
from collections.abc import Iterable, Sequence

from kfda_face.base.errors import ModelError
from kfda_face.faces.framing import Framing
from kfda_face.gallery.answers import NewAnswer
from kfda_face.gallery.journal import line_for
from kfda_face.gallery.migrations import FORMAT_VERSION
from kfda_face.gallery.model import Model, Setup
from kfda_face.gallery.model_file import Snapshot, no_model, read
from kfda_face.gallery.storage import DEFAULT_MODEL, revision_of, save_change, writing
from kfda_face.media.sources import PathLike, path_of
from kfda_face.settings.auto import FOR_PHOTOS, load_settings


class LiveModel:
    """The model at a path, for any number of threads and processes.

    Answers are obeyed as soon as they are given, and are learned from in full at the next fit.
    If there is no file, the model knows nobody, and the first answer starts one.

    setup: of such a new model; by default for ordinary photos.
    """

    def __init__(self, path: PathLike = DEFAULT_MODEL, setup: Setup | None = None) -> None:
        self.path = os.path.abspath(path_of(path, "the path of a model"))
        self._guard = threading.Lock()
        self._snapshot: Snapshot | None = None
        self._revision: object = None
        if snapshot := self._latest():
            setup = snapshot.model.setup
        self._empty = Model.empty(setup or Setup(load_settings(FOR_PHOTOS), Framing(), FOR_PHOTOS))

    def current(self) -> Model:
        """Return the model with every answer so far. It is the same object until it changes."""
        snapshot = self._latest()
        return snapshot.model if snapshot else self._empty

    def give(self, answers: Sequence[NewAnswer]) -> list[str]:
        """Save answers, all or none, and return their ids once they are on the disk."""
        if answers:
            self._start()
            save_change(self.path, line_for(answers), lambda: self._ready_for(answers))
        return [answer.id for answer, _ in answers]

    def take_back(self, ids: Iterable[str]) -> None:
        """Undo answers. What was said of their faces before holds again."""
        known = self.current().answers.by_id
        if unwanted := [one for one in ids if one in known]:
            self._start()
            save_change(self.path, line_for(taken_back=unwanted), lambda: self._ready_for(()))

    def _latest(self, *, trust_stamp: bool = True) -> Snapshot | None:
        with self._guard:
            revision = revision_of(self.path)  # First, so that no change can slip past it.
            if revision != self._revision or not trust_stamp:
                self._snapshot = None if revision is None else read(self.path, self._snapshot)
                self._revision = revision
            return self._snapshot

    def _start(self) -> None:
        """See that there is a file, of the format that has a journal."""
        snapshot = self._latest()
        if snapshot is None or snapshot.model.format_version < FORMAT_VERSION:
            with writing(self.path) as writer:
                if not os.path.exists(self.path):
                    writer.store(self._empty)
                elif (model := writer.load()).format_version < FORMAT_VERSION:
                    writer.store(model)

    def _ready_for(self, answers: Sequence[NewAnswer]) -> Snapshot:
        """Return the file's state, unless these answers' vectors could not be compared with it."""
        snapshot = self._latest(trust_stamp=False)  # A file's times may be too coarse.
        if snapshot is None:
            raise no_model(self.path)
        setup = snapshot.model.setup
        comparable = setup.describes_like(self._empty.setup)
        if not comparable or any(vector.shape != (setup.length,) for _, vector in answers):
            raise ModelError(
                f"{self.path} now describes faces in another way, so the answer was not saved.",
                "Start again, so that the photos are scanned anew.",
            )
        return snapshot
