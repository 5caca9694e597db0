"""The SQLite file of an index. docs/albums.md describes its one table."""

import json
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import batched
from typing import Any, NamedTuple

import numpy as np

from kfda_face.base.arrays import Vectors
from kfda_face.base.errors import DataError
from kfda_face.faces.face import Box, Detection, Face, Pose, Scan

APPLICATION_ID = int.from_bytes(b"kfda")
VERSION = 1
PATIENCE = 120
"""Seconds to wait for another run to finish writing."""
MOST_RECIPES = 4
"""A file keeps its faces as this many scanners found them; the oldest go first."""
_MOST_VALUES = sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER

_SCHEMA = (
    """CREATE TABLE scans (
        path BLOB NOT NULL, recipe TEXT NOT NULL, stamp TEXT NOT NULL, count INTEGER NOT NULL,
        dtype TEXT NOT NULL, vectors BLOB NOT NULL, places TEXT NOT NULL,
        bytes INTEGER NOT NULL, digest TEXT NOT NULL, mount BLOB NOT NULL, UNIQUE (path, recipe)
    )""",
    "CREATE INDEX by_content ON scans (bytes, digest)",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {VERSION}",
)


class Stored(NamedTuple):
    """A scan as the index holds it, which is cheap to fetch and to pass over."""

    faces: int
    dtype: str
    vectors: bytes
    places: str  # JSON: the picture's size, and each face's time and detection.

    @classmethod
    def of(cls, scan: Scan) -> Stored:
        """Pack a scan. Landmarks, which only the descriptor needs, are left out."""
        vectors = np.array([face.vector for face in scan.faces])
        places = [
            (
                face.time,
                (seen := face.detection) and (seen.box, seen.pose, seen.confidence, seen.doubt),
            )
            for face in scan.faces
        ]
        text = json.dumps([scan.size, places], separators=(",", ":"), default=lambda n: n.item())
        return cls(len(vectors), vectors.dtype.str, vectors.tobytes(), text)

    def scan(self, file: str) -> Scan:
        """Unpack the scan, under the name by which the file is known now."""
        (width, height), places = json.loads(self.places)
        rows = np.frombuffer(self.vectors, self.dtype).reshape(self.faces, -1) if places else ()
        faces = [
            Face(rows[n], seen and _detection(*seen), time) for n, (time, seen) in enumerate(places)
        ]
        return Scan(file, tuple(faces), (width, height))


def _detection(box: list[int], pose: list[float], confidence: float, doubt: Any) -> Detection:
    return Detection(Box(*box), Pose(*pose), confidence, None, doubt)


def vectors_of(scans: Sequence[Stored]) -> Vectors:
    """Return the vectors of scans by one scanner, together: (faces, length)."""
    if not (filled := [scan for scan in scans if scan.faces]):
        return np.empty((0, 0))
    numbers = np.frombuffer(b"".join([scan.vectors for scan in filled]), filled[0].dtype)
    return numbers.reshape(sum([scan.faces for scan in filled]), -1)


class Row(NamedTuple):
    """A scan, with all that tells whether it still holds for a file."""

    path: bytes
    stamp: str  # Changes whenever the file does.
    size: int
    digest: str  # Of the file's bytes.
    mount: bytes  # Where its drive was mounted.
    stored: Stored


class IndexFile:
    """One scanner's view of an index, which is made if it is not there."""

    def __init__(self, path: str, recipe: str) -> None:
        self._path, self._recipe = path, recipe
        if os.path.exists(path) and not os.path.isfile(path):
            raise DataError(f"{path} is not a file.", "Give --index a name such as album.index.")
        with self._explained():
            if not os.path.exists(path):
                os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
            # A generator that holds the index may be resumed, though never shared, by any thread.
            self._db = sqlite3.connect(
                os.path.abspath(path),
                timeout=PATIENCE,
                isolation_level=None,
                check_same_thread=False,
            )
            try:
                self._prepare()
            except BaseException:
                self.close()
                raise

    def close(self) -> None:
        """Let go of the file."""
        self._db.close()

    def current(self, paths: Sequence[bytes], stamps: Sequence[str]) -> list[Stored | None]:
        """Return each file's scan, if it was made when the file had this stamp."""
        found: dict[bytes, Any] = {}
        with self._explained():
            for part in batched(paths, self._db.getlimit(_MOST_VALUES) - 1, strict=False):
                rows = self._db.execute(
                    "SELECT path, stamp, count, dtype, vectors, places FROM scans "
                    f"WHERE recipe = ? AND path IN ({','.join('?' * len(part))})",
                    [self._recipe, *part],
                )
                found.update({row[0]: row for row in rows})
        return [
            Stored._make(row[2:]) if row and row[1] == stamp else None
            for row, stamp in zip(map(found.get, paths), stamps, strict=True)
        ]

    def has_size(self, size: int) -> bool:
        """Say whether any scanned file has this many bytes."""
        query = "SELECT 1 FROM scans WHERE bytes = ? AND recipe = ? LIMIT 1"
        with self._explained():
            return bool(self._db.execute(query, (size, self._recipe)).fetchall())

    def by_content(self, size: int, digest: str) -> Stored | None:
        """Return the scan of any file with these very bytes."""
        with self._explained():
            rows = self._db.execute(
                "SELECT count, dtype, vectors, places FROM scans "
                "WHERE bytes = ? AND digest = ? AND recipe = ? LIMIT 1",
                (size, digest, self._recipe),
            ).fetchall()
        return Stored._make(rows[0]) if rows else None

    def paths_with(self, size: int, digest: str) -> list[bytes]:
        """Return where files with these very bytes were."""
        query = "SELECT DISTINCT path FROM scans WHERE bytes = ? AND digest = ?"
        with self._explained():
            return [path for (path,) in self._db.execute(query, (size, digest))]

    def paths_below(self, folder: bytes) -> list[bytes]:
        """Return every path in a folder, at any depth."""
        start = os.path.join(folder, b"")
        bounds = start, start[:-1] + bytes([start[-1] + 1])
        query = "SELECT path FROM scans WHERE path >= ? AND path < ?"
        with self._explained():
            return [path for (path,) in self._db.execute(query, bounds)]

    def mounts_of(self, path: bytes) -> list[bytes]:
        """Return where a file's drive was mounted, unless the file has been dropped."""
        query = "SELECT mount FROM scans WHERE path = ?"
        with self._explained():
            return [mount for (mount,) in self._db.execute(query, (path,))]

    def change(self, added: Sequence[Row] = (), dropped: Sequence[bytes] = ()) -> None:
        """Store scans and drop files, all or none."""
        if not added and not dropped:
            return
        with self._explained(), self._writing():
            for path, stamp, size, digest, mount, stored in added:
                self._db.execute(
                    "INSERT OR REPLACE INTO scans VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    (path, self._recipe, stamp, *stored, size, digest, mount),
                )
                self._db.execute(
                    "DELETE FROM scans WHERE path = :path AND (digest != :digest OR rowid NOT IN "
                    "(SELECT rowid FROM scans WHERE path = :path ORDER BY rowid DESC LIMIT :most))",
                    {"path": path, "digest": digest, "most": MOST_RECIPES},
                )
            self._db.executemany("DELETE FROM scans WHERE path = ?", zip(dropped))

    def _prepare(self) -> None:
        if self._is_blank():
            os.chmod(self._path, 0o600)  # An empty file may have been made by somebody else.
            self._db.execute("PRAGMA page_size = 16384")
            with self._writing():
                for statement in _SCHEMA if self._is_blank() else ():  # Another run may be first.
                    self._db.execute(statement)
        if self._pragma("application_id") != APPLICATION_ID:
            raise self._foreign()
        if self._pragma("user_version") != VERSION:
            raise DataError(
                f"{self._path} is an index from another version of kfda.",
                "Upgrade kfda, or delete the index so that it is made again.",
            )
        self._db.execute("PRAGMA secure_delete = ON")  # Dropped faces are overwritten.

    def _is_blank(self) -> bool:
        # SQLite takes any file of one byte for an empty database.
        return not self._pragma("schema_version") and os.path.getsize(self._path) != 1

    def _pragma(self, name: str) -> int:
        return int(self._db.execute(f"PRAGMA {name}").fetchall()[0][0])

    def _foreign(self) -> DataError:
        return DataError(f"{self._path} is not an index, and is unchanged.", "Change --index.")

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.OperationalError, OSError) as error:
            raise DataError(
                f"Cannot use the index {self._path}: {getattr(error, 'strerror', error)}.",
                "Check its folder, the permissions and the free space, or change --index.",
            ) from None
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname == "SQLITE_NOTADB":
                raise self._foreign() from None
            problem = f"The index {self._path} is damaged ({error})."
            raise DataError(problem, "Delete it, and it will be made again.") from None
