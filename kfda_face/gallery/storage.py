"""Replace a model file so that no crash, full disk or second writer can lose it."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from kfda_face.base.atomic import write_whole
from kfda_face.base.errors import ModelError
from kfda_face.gallery.model import Model
from kfda_face.gallery.model_file import encode
from kfda_face.media.sources import path_of

DEFAULT_MODEL = "model.kfda"


def revision_of(path: str | os.PathLike[str]) -> object:
    """Return a value that changes whenever the file is replaced or deleted."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


@contextmanager
def writing(path: str | os.PathLike[str]) -> Iterator[Callable[[Model | None], None]]:
    """Hold the model's lock, and give a function that stores a model, or None to delete it.

    Readers take no lock: they see the old file or the new one.
    """
    from filelock import FileLock

    target = Path(
        os.path.realpath(path_of(path, "the path of a model"))
    )  # Follow a link rather than replace it.
    if os.path.exists(target) and not target.is_file():
        raise ModelError(f"{path} is not a file.", "Give --model a file name, as in faces.kfda.")
    if not os.path.isdir(target.parent):
        raise ModelError(f"There is no folder {target.parent}.", "Create it, or change --model.")
    # Renaming over a file needs no permission on it, and root has every one.
    if target.exists() and not (
        target.stat().st_mode & stat.S_IWUSR and os.access(target, os.W_OK)
    ):
        raise ModelError(f"{path} is read-only.", "Make it writable, or change --model.")
    # One name for all writers, so that each clears what a killed one left.
    draft = target.with_name(f".{target.name}.draft")
    lock = FileLock(target.with_name(f".{target.name}.lock"))

    def store(model: Model | None) -> None:
        with _explained(path):
            if model is None:
                target.unlink()
            else:
                write_whole(target, encode(model), private=True, draft=draft)

    try:
        lock.acquire()
    except OSError as error:
        remedy = "Check the folder's permissions; if no other kfda is running, delete that file."
        raise ModelError(
            f"Cannot lock {path} with {lock.lock_file}: {error.strerror}.", remedy
        ) from None
    try:
        with _explained(path):
            draft.unlink(missing_ok=True)
        yield store
    finally:
        lock.release()


@contextmanager
def _explained(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ModelError(
            f"Cannot write {path}: {error.strerror}. Any model that was there is unchanged.",
            "Free some space, check the folder's permissions, or change --model.",
        ) from None
