"""A folder that kfda writes: marked, kept out of searches, and never at the cost of a user's file.

Each command keeps a hidden ledger there, with a line of JSON for each file that it wrote.
"""

import filecmp
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import xxhash

from kfda_face.base.atomic import write_whole
from kfda_face.base.errors import DataError
from kfda_face.base.hashing import digest_of_file

PREFIX = ".kfda-"
MARK = ".kfda-copies"
"""Marks a folder that was made for our output, which a search leaves out whole."""
FIRST_GROUP_LIST = ".kfda-group.json"
"""The first release marked the folder of `group` with this list alone."""
LITTER = (".DS_Store", "Thumbs.db", "desktop.ini", ".directory")
"""What looking at a folder leaves in it."""
LONGEST_PAUSE = 10
"""The most seconds between two files that one run of the first release wrote."""
_LEDGER = ".jsonl"


class Entry(NamedTuple):
    """One line of a ledger."""

    name: str  # The path below the folder, with forward slashes.
    subject: str  # What the file stands for. It is replaced only by one for the same subject.
    digest: str  # Empty for a link or copy of its subject, which is never replaced.


class OutputFolder:
    """One command's files in a folder. Change them only inside `with folder.locked()`.

    Files are readable by their owner only, since they may show photos that nobody else can see.

    mark: keep searches out of a new folder whole, and not only away from the files listed.
    """

    def __init__(self, root: str | os.PathLike[str], command: str, *, mark: bool = True) -> None:
        self._mark = mark
        self.root = Path(root)
        self._ledger = self.root / f"{PREFIX}{command}{_LEDGER}"
        self._first_list = self.root / f"{PREFIX}{command}.json"
        self._first_ledger = self.root / f"{PREFIX}{command}"
        if os.path.lexists(self.root) and not self.root.is_dir():
            raise DataError(f"{self.root} is not a folder.", "Give the name of a folder.")
        self._load()

    @property
    def names(self) -> set[str]:
        """The files that this command has written here, whatever has become of them."""
        return self._names

    def names_for(self, subject: str) -> set[str]:
        """Return those of `names` that were written for one subject, such as a photo."""
        return self._names_by_subject.get(subject, set())

    def owns(self, name: str, subject: str | None = None) -> bool:
        """Say whether a file still has the bytes that were written for it, or for this subject."""
        path = self.root / name
        if path.is_symlink() or not path.is_file():
            return False
        if not path.resolve().is_relative_to(self.root.resolve()):
            return False
        return digest_of_file(path) in self._digests.get(subject or name, ())

    def is_free(self, name: str, subject: str | None = None) -> bool:
        """Say whether writing this file would lose nothing of anybody else's."""
        return not os.path.lexists(self.root / name) or self.owns(name, subject)

    def wrote(self, path: Path) -> bool:
        """Say whether a file here has the bytes of any that this command wrote."""
        if not path.resolve().is_relative_to(self.root.resolve()):
            return False
        return digest_of_file(path) in self._all_digests

    @contextmanager
    def locked(self, *, afresh: bool = False) -> Iterator[None]:
        """Make the folder, wait for other runs, and learn what they wrote.

        afresh: the command clears its files, so the ledger may have been started again.
        """
        from filelock import FileLock

        self.root.mkdir(parents=True, exist_ok=True)
        with FileLock(self.root / f"{PREFIX}lock"):
            if afresh:
                self._load()
            else:
                self._catch_up()
            # A folder that holds anything else must still be searched.
            if self._mark and not self._names and all(map(is_bookkeeping, os.listdir(self.root))):
                (self.root / MARK).touch()
            yield

    def write(self, name: str, content: bytes, subject: str | None = None) -> None:
        """Write a file whole, unless somebody else's is there."""
        if not self.is_free(name, subject):
            problem = f"{self.root / name} was not written by kfda, or has been changed."
            raise DataError(problem, "Move it, or choose another folder.")
        # The ledger comes first, so that a kill leaves no file unlisted.
        self._append(Entry(name, subject or name, xxhash.xxh3_128_hexdigest(content)))
        target = self.root / name
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f"{PREFIX}draft")  # If a kill leaves it, it is known to be ours.
        draft.unlink(missing_ok=True)
        write_whole(target, content, private=True, draft=draft)

    def note(self, name: str, original: str) -> None:
        """List a link or copy that the caller puts here, so that no search finds it twice."""
        self._append(Entry(name, original, ""))

    def clear(self) -> None:
        """Delete the files that are still this command's own, and start the ledger again."""
        for name in filter(self.owns, self._names):
            (self.root / name).unlink()
        if self._first_list.name == FIRST_GROUP_LIST and self._first_list.exists():
            (self.root / MARK).touch()
        self._first_list.unlink(missing_ok=True)
        self._ledger.unlink(missing_ok=True)
        self._load()

    def _load(self) -> None:
        self._names: set[str] = set()
        self._digests: dict[str, set[str]] = {}  # By subject.
        self._names_by_subject: dict[str, set[str]] = {}
        self._all_digests: set[str] = set()
        self._bytes_read = 0
        self._learn(_first_listed(self._first_list))
        self._learn(_first_annotated(self._first_ledger))
        self._catch_up()

    def _catch_up(self) -> None:
        with suppress(FileNotFoundError), self._ledger.open("rb") as ledger:
            ledger.seek(self._bytes_read)
            lines = ledger.read()
            self._bytes_read += len(lines)
            self._learn(_entries(lines))

    def _learn(self, entries: Iterable[Entry]) -> None:
        for name, subject, digest in entries:
            self._names.add(name)
            self._names_by_subject.setdefault(subject, set()).add(name)
            self._digests.setdefault(subject, set()).add(digest)
            self._all_digests.add(digest)

    def _append(self, entry: Entry) -> None:
        if entry.name in self._names and entry.digest in self._digests.get(entry.subject, ()):
            return
        with open(self._ledger, "a", encoding="ascii", opener=_private) as ledger:
            ledger.write("\n" + json.dumps(entry))  # A line that a kill cut short spoils no other.
        self._learn([entry])


def is_bookkeeping(name: str) -> bool:
    """Say whether a file in an output folder is a ledger, a mark or a file manager's litter."""
    return name.startswith(PREFIX) or name in LITTER


def is_marked(names: Iterable[str]) -> bool:
    """Say whether a folder with these entries was made for our output."""
    return MARK in names or FIRST_GROUP_LIST in names


def written_in(folder: str, names: Iterable[str], searched: str) -> set[str]:
    """Return the paths that a search leaves out, going by the ledgers among a folder's entries.

    searched: the real path of the top folder of the search.
    """
    paths = set()
    for name in names:
        if name.startswith(PREFIX) and name.endswith(_LEDGER):
            with suppress(OSError):
                for entry in _entries(Path(folder, name).read_bytes()):
                    path = os.path.join(folder, *entry.name.split("/"))
                    if _is_left_out(path, entry, searched):
                        paths.add(path)
    return paths


def _is_left_out(path: str, entry: Entry, searched: str) -> bool:
    if entry.digest:
        return os.path.isfile(path) and digest_of_file(path) == entry.digest
    # A sorted photo counts unless the search finds its original, whose name a camera may reuse.
    if not entry.subject.startswith(searched):
        return False
    try:
        return filecmp.cmp(path, entry.subject)
    except OSError:
        return False


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _entries(lines: bytes) -> Iterator[Entry]:
    for line in lines.splitlines():
        with suppress(ValueError, TypeError):
            yield Entry(*map(str, json.loads(line)))


def _first_annotated(ledger: Path) -> Iterator[Entry]:
    """Read the ledger of the first release's --annotate: a subject and a digest on each line."""
    with suppress(OSError):
        for line in ledger.read_text("ascii", "replace").splitlines():
            subject, _, digest = line.partition(" ")
            yield Entry("", subject, digest)


def _first_listed(listing: Path) -> Iterator[Entry]:
    """Read the first release's list of a report's or a group's files, which has no digests.

    The files were written straight after the list, so one with any other time has been changed.
    """
    try:
        names = [str(name) for name in json.loads(listing.read_bytes())]
        previous = listing.stat().st_mtime
    except OSError, ValueError, TypeError:
        return
    folder = listing.parent
    times = {name: (folder / name).stat().st_mtime for name in names if (folder / name).is_file()}
    for name in sorted(times, key=times.__getitem__):
        untouched = 0 <= times[name] - previous <= LONGEST_PAUSE
        if untouched:
            previous = times[name]
        yield Entry(name, name, digest_of_file(folder / name) if untouched else "")
