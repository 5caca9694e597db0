"""Change a model file so that no crash, full disk or second writer can lose any of it.

There are two locks. A writer holds one from reading to storing, which may take a whole fit. The
other is held for the moment that it takes to save an answer, or to rename a new file into place.
"""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from kfda_face.base.atomic import replace_file
from kfda_face.base.errors import ModelError
from kfda_face.gallery.model import Model
from kfda_face.gallery.storage.journal import whole_lines
from kfda_face.gallery.storage.model_file import Snapshot, encode, layout_of, no_model, read
from kfda_face.media.sources import PathLike, path_of

DEFAULT_MODEL = "model.kfda"
LOCK_POLL = 0.005


def revision_of(path: PathLike) -> object:
    """Return a value that changes whenever the file is replaced, deleted or given an answer."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def existing(path: PathLike) -> PathLike:
    """Return the path of a model that is there, before a lock can leave its file beside none."""
    if not os.path.exists(path_of(path, "the path of a model")):
        raise no_model(path)
    return path


class Writer:
    """The right to replace a model file. Answers can still be saved to it, and are carried over."""

    def __init__(self, path: PathLike, target: Path) -> None:
        self._path = path
        self._target = target
        self._snapshot: Snapshot | None = None
        # One name for all writers, so that each clears what a killed one left.
        self._draft = _beside(target, "draft")
        with _explained(path):
            self._draft.unlink(missing_ok=True)

    def load(self) -> Model:
        """Return the model as it is now, which the one to store must follow from."""
        self._snapshot = read(self._path)
        return self._snapshot.model

    def store(self, model: Model) -> None:
        """Replace the file."""
        with _explained(self._path):
            try:
                _append(self._draft, encode(model))  # The slow part, while answers still flow.
                with _locked(self._path, self._target, "answers.lock"):
                    _append(self._draft, self._saved_meanwhile(model))
                    replace_file(self._draft, self._target)
                    _flush_folder(self._target.parent)
            finally:
                self._draft.unlink(missing_ok=True)

    def store_unless_empty(self, model: Model) -> Model | None:
        """Store a model and return it, or delete the file if nothing is left to keep."""
        if not (model.photos or model.answers):
            with _locked(self._path, self._target, "answers.lock"), _explained(self._path):
                if not self._saved_meanwhile(model):
                    self._target.unlink()
                    return None
        self.store(model)
        return model

    def _saved_meanwhile(self, model: Model) -> bytes:
        if self._snapshot is None or not self._target.exists():
            return b""
        with self._target.open("rb") as file:
            file.seek(self._snapshot.journal_start)
            journal = file.read()
        try:
            # A line that was read may since have been withdrawn, if it could not be flushed.
            if not journal.startswith(self._snapshot.journal):
                raise ValueError("the journal has shrunk")
            lines = whole_lines(journal).removeprefix(self._snapshot.journal)
        except ValueError:
            raise ModelError(f"{self._path} was altered meanwhile.", "Try again.") from None
        if lines and model.setup.space != self._snapshot.model.setup.space:
            raise ModelError(
                f"Answers were saved to {self._path} meanwhile, so it is unchanged.",
                "Close `kfda review`, and try again.",
            )
        return lines


@contextmanager
def writing(path: PathLike) -> Iterator[Writer]:
    """Wait for any other writer. Readers take no lock: they see the old file or the new one."""
    target = _writable(path)
    with _locked(path, target, "lock"):
        yield Writer(path, target)


def save_change(path: PathLike, line: bytes, space: str | None) -> None:
    """Add a line to the model's journal, and return once it is on the disk.

    space: that of the line's vectors, if it has any.
    """
    target = _writable(path)
    with _locked(path, target, "answers.lock"), _explained(path):
        layout = layout_of(path)
        if layout.space is None or space not in (None, layout.space):
            raise other_space(path)
        end = layout.end + len(layout.journal)
        os.truncate(target, end)  # A killed process may have left half a line.
        try:
            _append(target, line)
        except OSError:
            os.truncate(target, end)
            raise


def other_space(path: PathLike) -> ModelError:
    """Return the error for an answer whose vector cannot be compared with the model's."""
    return ModelError(
        f"{path} now describes faces in another way, so the answer was not saved.",
        "Start again, so that the photos are scanned anew.",
    )


def _writable(path: PathLike) -> Path:
    """Return the file to write, following a link rather than replacing it."""
    target = Path(os.path.realpath(path_of(path, "the path of a model")))
    if os.path.exists(target) and not target.is_file():
        raise ModelError(f"{path} is not a file.", "Give --model a file name, as in faces.kfda.")
    if not os.path.isdir(target.parent):
        raise ModelError(f"There is no folder {target.parent}.", "Create it, or change --model.")
    # Renaming over a file needs no permission on it, and root has every one.
    if target.exists() and not (
        target.stat().st_mode & stat.S_IWUSR and os.access(target, os.W_OK)
    ):
        raise ModelError(f"{path} is read-only.", "Make it writable, or change --model.")
    return target


def _beside(target: Path, ending: str) -> Path:
    return target.with_name(f".{target.name}.{ending}")


@contextmanager
def _locked(path: PathLike, target: Path, ending: str) -> Iterator[None]:
    from filelock import FileLock

    lock = FileLock(_beside(target, ending))
    try:
        lock.acquire(poll_interval=LOCK_POLL)
    except OSError as error:
        remedy = "Check the folder's permissions; if no other kfda is running, delete that file."
        raise ModelError(
            f"Cannot lock {path} with {lock.lock_file}: {error.strerror}.", remedy
        ) from None
    try:
        yield
    finally:
        lock.release()


def _append(path: Path, content: bytes) -> None:
    """Add to a file, which is private if it is new, and flush it to the disk."""
    if content:
        with open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())


def _flush_folder(folder: Path) -> None:
    """Make a rename last, or a power cut could take the answers saved after it."""
    with suppress(OSError):  # Windows and some network drives cannot.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def _explained(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ModelError(
            f"Cannot write {path}: {error.strerror}. Any model that was there is unchanged.",
            "Free some space, check the folder's permissions, or change --model.",
        ) from None
