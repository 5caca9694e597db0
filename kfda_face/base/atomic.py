"""Replace a file so that no crash or full disk leaves half of it."""

import os
import time
from pathlib import Path

REPLACE_TRIES = 20


def write_whole(
    target: Path, content: bytes, *, private: bool = False, draft: Path | None = None
) -> None:
    """Write to a draft beside `target`, flush it, and rename it into place.

    private: readable by its owner only. draft: where to write first, if the name matters.
    """
    draft = draft or target.with_name(f".{os.urandom(8).hex()}.draft")
    mode = 0o600 if private else 0o666
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        _replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)


def _replace(draft: Path, target: Path) -> None:
    for _ in range(REPLACE_TRIES - 1):
        try:
            return os.replace(draft, target)
        except PermissionError:  # Windows refuses while a reader has the target open.
            time.sleep(0.1)
    return os.replace(draft, target)
