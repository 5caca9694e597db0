"""Replace a model file so that no crash, full disk or second writer can lose it."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from kfda_face.errors import ModelError
from kfda_face.model import Model
from kfda_face.model_file import encode

DEFAULT_MODEL = "model.kfda"


@contextmanager
def writing(path: str | os.PathLike[str]) -> Iterator[Callable[[Model | None], None]]:
    """Hold the model's lock, and give a function that stores a model, or None to delete it.

    Readers take no lock: they see the old file or the new one.
    """
    from filelock import FileLock

    target = Path(os.path.realpath(path))  # Follow a link rather than replace it.
    if os.path.exists(target) and not target.is_file():
        raise ModelError(f"{path} is not a file.", "Give --model a file name, as in faces.kfda.")
    if not os.path.isdir(target.parent):
        raise ModelError(f"There is no folder {target.parent}.", "Create it, or change --model.")
    # One name for all writers, so that each clears what a killed one left.
    draft = target.with_name(f".{target.name}.draft")
    lock = FileLock(target.with_name(f".{target.name}.lock"))

    def store(model: Model | None) -> None:
        with _explained(path):
            if model is None:
                target.unlink()
            else:
                _replace(target, draft, encode(model))

    with _explained(path):
        lock.acquire()
    try:
        with _explained(path):
            draft.unlink(missing_ok=True)
        yield store
    finally:
        lock.release()


def _replace(target: Path, draft: Path, content: bytes) -> None:
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _explained(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ModelError(
            f"Cannot write {path}: {error.strerror}. Any model that was there is unchanged.",
            "Free some space, check the folder's permissions, or change --model.",
        ) from None
