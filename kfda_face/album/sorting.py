"""Put a photo into a folder for each person in it, leaving the original as it is."""

import filecmp
import os
import re
import shutil
from collections.abc import Collection, Iterator
from itertools import count
from pathlib import Path

import xxhash

from kfda_face.base.hashing import digest_of_file
from kfda_face.base.output_folder import OutputFolder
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


class Sorter:
    """Links or copies files into a folder for each person. It never replaces one."""

    def __init__(self, root: str) -> None:
        # Sorted files are real photos, and may outlive their originals.
        self._folder = OutputFolder(root, "sort", mark=False)

    def add(self, person: str, file: str) -> None:
        """Put a file into a person's folder, unless it is there already."""
        original = os.path.realpath(file)
        with self._folder.locked():
            for name in _names_for(person, file):
                target = self._folder.root / name
                if not os.path.lexists(target):
                    self._note(name, file)
                    _place(original, target)
                    return
                if target.exists() and _same_bytes(target, original):
                    if self._is_sorted(name, original):
                        self._note(name, file)
                    return

    def withdraw(self, file: str, people: Collection[str]) -> None:
        """Take our unchanged links and copies of a file out of all but these people's folders."""
        original = os.path.realpath(file)
        folders = set(map(file_name_for, people))
        for name in sorted(self._folder.names_for(original)):
            target = self._folder.root / name
            if name.partition("/")[0] in folders or not target.is_file():
                continue
            if os.path.realpath(target) != original and _same_bytes(target, original):
                with self._folder.locked():
                    target.unlink(missing_ok=True)

    def _note(self, name: str, file: str) -> None:
        root = self._folder.root.resolve()
        real = Path(file).resolve()
        if real.is_relative_to(root) and real.relative_to(root).as_posix() in self._folder.names:
            return  # Two sorted files must not hide each other.
        # A search may reach the original through a symbolic link, or not.
        for original in {str(real), os.path.abspath(file)}:
            self._folder.note(name, original)

    def _is_sorted(self, name: str, original: str) -> bool:
        """Say whether a file with the original's bytes is our doing, and not the user's own."""
        target = self._folder.root / name
        if os.path.realpath(target) == original:
            return False
        # The first release kept no ledger, but made links.
        inside = Path(original).is_relative_to(self._folder.root.resolve())
        return name in self._folder.names or (not inside and target.samefile(original))


def _names_for(person: str, file: str) -> Iterator[str]:
    """Yield the places that a file may take, the best first."""
    folder = file_name_for(person)
    name = os.path.basename(file)
    yield f"{folder}/{name}"
    # Cameras reuse names. Going by the bytes, a file finds its own place again at once.
    stem, suffix = os.path.splitext(name)
    marked = f"{folder}/{shortened(stem)}-{digest_of_file(file)[:8]}"
    yield marked + suffix
    for attempt in count(1):
        yield f"{marked}-{attempt}{suffix}"


def _same_bytes(target: Path, original: str) -> bool:
    return target.samefile(original) or filecmp.cmp(target, original, shallow=False)


def _place(original: str, target: Path) -> None:
    target.parent.mkdir(exist_ok=True)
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
