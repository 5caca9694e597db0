"""A model file that is kept open: it sees what others change, and saves answers at once."""

import os
import threading
from collections.abc import Iterable, Sequence

from kfda_face.faces.framing import Framing
from kfda_face.gallery.answers.answer import NewAnswer
from kfda_face.gallery.model import Model, Setup
from kfda_face.gallery.storage.journal import line_for
from kfda_face.gallery.storage.model_file import Snapshot, layout_of, read
from kfda_face.gallery.storage.writing import (
    DEFAULT_MODEL,
    other_space,
    revision_of,
    save_change,
    writing,
)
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
            setup = self._empty.setup
            shape = (setup.length,)
            if any(vector.shape != shape for _, vector in answers):
                raise other_space(self.path)
            self._start()
            save_change(self.path, line_for(answers), setup.space)
        return [answer.id for answer, _ in answers]

    def take_back(self, ids: Iterable[str]) -> None:
        """Undo answers. What was said of their faces before holds again."""
        unwanted = list(ids)
        if unwanted and os.path.exists(self.path):
            self._start()
            save_change(self.path, line_for(taken_back=unwanted), None)

    def _latest(self) -> Snapshot | None:
        with self._guard:
            revision = revision_of(self.path)  # First, so that no change can slip past it.
            if revision != self._revision:
                self._snapshot = None if revision is None else read(self.path, self._snapshot)
                self._revision = revision
            return self._snapshot

    def _start(self) -> None:
        """See that there is a file, of the format that has a journal."""
        if os.path.exists(self.path) and layout_of(self.path).space:
            return
        with writing(self.path) as writer:
            if not os.path.exists(self.path):
                writer.store(self._empty)
            elif not layout_of(self.path).space:
                writer.store(writer.load())
