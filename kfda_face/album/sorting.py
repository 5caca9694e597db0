"""Put a photo into a folder for each person in it, leaving the original as it is."""

import filecmp
import os
import re
import shutil
from itertools import count
from pathlib import Path

import xxhash

from kfda_face.base.hashing import digest_of_file
from kfda_face.media.walking import is_hidden

LONGEST_NAME = 200
"""Bytes, which leaves room for a suffix within the 255 that file systems allow."""
_UNSAFE = re.compile(r'[\x00-\x1f\x7f/\\:*?"<>|%\ud800-\udfff]|[. ]\Z')
_DEVICE = re.compile(r"(?is)(?:con|prn|aux|nul|com\d|lpt\d)(?:\..*)?")  # Reserved by Windows.


def file_name_for(name: str) -> str:
    """Return one visible file name that any system takes. Different names stay different."""
    safe = _UNSAFE.sub(lambda unsafe: _escaped(unsafe[0]), name)
    if is_hidden(safe) or _DEVICE.fullmatch(safe):
        safe = _escaped(safe[0]) + safe[1:]
    if len(safe.encode()) > LONGEST_NAME:
        return f"{shortened(safe)}-{xxhash.xxh32_hexdigest(safe.encode())}"
    return safe


def shortened(name: str) -> str:
    """Cut a name to `LONGEST_NAME` bytes, between characters."""
    return os.fsencode(name)[:LONGEST_NAME].decode(errors="ignore")


def sort_into(root: str, person: str, file: str) -> None:
    """Link or copy a file into a person's folder, unless it is there already."""
    folder, original = Path(root, file_name_for(person)), os.path.realpath(file)
    folder.mkdir(parents=True, exist_ok=True)
    target, (stem, suffix) = folder / Path(file).name, os.path.splitext(Path(file).name)
    for attempt in count():
        if not os.path.lexists(target):
            _place(original, target)
            return
        if target.exists() and (
            target.samefile(original) or filecmp.cmp(target, original, shallow=False)
        ):
            return
        # Cameras reuse names. Going by the bytes, a file finds its own place again at once.
        mark = digest_of_file(original)[:8] + (f"-{attempt}" if attempt else "")
        target = folder / f"{shortened(stem)}-{mark}{suffix}"


def _place(original: str, target: Path) -> None:
    try:
        os.link(original, target)
    except OSError:  # Another drive, or one without hard links.
        draft = target.with_name(f".{os.urandom(8).hex()}.draft")
        try:
            shutil.copy2(original, draft)
            if not os.path.lexists(target):
                draft.rename(target)
        finally:
            draft.unlink(missing_ok=True)


def _escaped(char: str) -> str:
    return "".join(f"%{byte:02X}" for byte in char.encode(errors="surrogatepass"))
