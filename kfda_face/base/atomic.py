"""Replace a file so that no crash or full disk leaves half of it."""

import os
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

REPLACE_TRIES = 20


def write_whole(
    target: Path, content: bytes, *, private: bool = False, draft: Path | None = None
) -> None:
    """Write to a draft beside `target`, flush it, and rename it into place.

    private: readable by its owner only. draft: where to write first, if the name matters.
    """
    with _drafted(target, content, private, draft) as written:
        replace_file(written, target)


def rewrite(target: Path, content: bytes) -> None:
    """Replace a text file's content, and keep its owner, permissions, attributes and hard links.

    A draft is renamed into place where it can be made the same in all of these. Otherwise the file
    is overwritten, and the draft stays beside it until that is done, in case the power fails.
    """
    with _drafted(target, content, private=True) as draft:
        if _made_like(draft, target):
            replace_file(draft, target)
        else:
            _overwrite(target, content)


@contextmanager
def _drafted(
    target: Path, content: bytes, private: bool, draft: Path | None = None
) -> Iterator[Path]:
    draft = draft or target.with_name(f".{os.urandom(8).hex()}.draft")
    mode = 0o600 if private else 0o666
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def _made_like(draft: Path, target: Path) -> bool:
    """Give the draft all that the target has but its content, and say whether that worked."""
    status = target.stat()
    if sys.platform == "linux" and status.st_nlink == 1:  # Only there can Python list attributes.
        with suppress(OSError):
            os.chown(draft, status.st_uid, status.st_gid)
            for name in os.listxattr(target):
                os.setxattr(draft, name, os.getxattr(target, name))
            draft.chmod(stat.S_IMODE(status.st_mode))
            return sorted(os.listxattr(draft)) == sorted(os.listxattr(target))
    return False


def _overwrite(target: Path, content: bytes) -> None:
    """Write in place. Blank lines make up the lengths, so the text is whole after each step."""
    with open(target, "r+b") as file:
        length = file.seek(0, os.SEEK_END)
        file.write(b"\n" * (len(content) - length))  # A full disk shows here.
        file.flush()
        file.seek(0)
        file.write(content.ljust(length, b"\n"))
        file.truncate(len(content))
        os.fsync(file.fileno())


def replace_file(draft: Path, target: Path) -> None:
    """Rename a draft over its target."""
    for _ in range(REPLACE_TRIES - 1):
        try:
            return os.replace(draft, target)
        except PermissionError:  # Windows refuses while a reader has the target open.
            time.sleep(0.1)
    return os.replace(draft, target)
