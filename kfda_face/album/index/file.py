"""The SQLite file of an index. docs/albums.md describes its one table."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import batched
from typing import Any, NamedTuple

from kfda_face.album.index.layout import APPLICATION_ID, STORED_COLUMNS, VERSION, create, migrate
from kfda_face.album.index.rows import Stored
from kfda_face.base.errors import DataError

PATIENCE = 120
"""Seconds to wait for another run to finish writing."""
MOST_RECIPES = 4
"""A file keeps its faces as this many scanners found them; the oldest go first."""
_MOST_VALUES = sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER
_BELOW = "path >= ? AND path < ?"
_ZEROS = bytes(1 << 20)


class Row(NamedTuple):
    """A scan, with all that tells whether it still holds for a file."""

    path: bytes
    stamp: bytes  # Changes whenever the file does.
    size: int
    digest: str  # Of the file's bytes.
    excerpt: str  # Of some of them. It is empty in a row from format 1.
    mount: bytes  # Where its drive was mounted.
    stored: Stored


class IndexFile:
    """One scanner's view of an index, which is made if it is not there."""

    def __init__(self, path: str, recipe: str) -> None:
        self._path = path
        self._recipe = recipe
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
            self._db.text_factory = bytes  # Damaged text may not decode.
            try:
                self._prepare()
            except BaseException:
                self._db.close()
                raise

    def close(self) -> None:
        """Erase the journal, and let go of the file."""
        with suppress(sqlite3.Error, OSError):  # Then the next run does it.
            self._erase_journal()
        self._db.close()

    def current(self, paths: Sequence[bytes], stamps: Sequence[bytes]) -> list[Stored | None]:
        """Return each file's scan, if it is intact and was made when the file had this stamp."""
        found: dict[bytes, Any] = {}
        with self._explained():
            for part in batched(paths, self._db.getlimit(_MOST_VALUES) - 1, strict=False):
                rows = self._db.execute(
                    f"SELECT {STORED_COLUMNS}, stamp, path FROM scans "
                    f"WHERE recipe = ? AND path IN ({','.join('?' * len(part))})",
                    [self._recipe, *part],
                )
                found.update({row[-1]: row for row in rows})
        return [
            _intact(row) if row and row[-2] == stamp else None
            for row, stamp in zip(map(found.get, paths), stamps, strict=True)
        ]

    def by_path(self, path: bytes) -> Row | None:
        """Return what was last kept for a path."""
        return self._row("path = ?", path)

    def by_content(self, size: int, digest: str) -> Row | None:
        """Return what was kept for any file with these very bytes."""
        return self._row("bytes = ? AND digest = ?", size, digest)

    def scans_below(self, folder: bytes) -> dict[bytes, Stored]:
        """Return the intact scans in a folder, at any depth, by path."""
        query = f"SELECT {STORED_COLUMNS}, path FROM scans WHERE recipe = ? AND {_BELOW}"
        with self._explained():
            rows = self._db.execute(query, (self._recipe, *_bounds(folder)))
            return {row[-1]: stored for row in rows if (stored := _intact(row))}

    def has_size(self, size: int) -> bool:
        """Say whether any scanned file has this many bytes."""
        query = "SELECT 1 FROM scans WHERE bytes = ? AND recipe = ? LIMIT 1"
        with self._explained():
            return bool(self._db.execute(query, (size, self._recipe)).fetchall())

    def paths_with(self, size: int, digest: str) -> list[bytes]:
        """Return where files with these very bytes were."""
        query = "SELECT DISTINCT path FROM scans WHERE bytes = ? AND digest = ?"
        with self._explained():
            return [path for (path,) in self._db.execute(query, (size, digest))]

    def paths_below(self, folder: bytes) -> list[bytes]:
        """Return every path in a folder, at any depth."""
        query = f"SELECT path FROM scans WHERE {_BELOW}"
        with self._explained():
            return [path for (path,) in self._db.execute(query, _bounds(folder))]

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
            for path, stamp, size, digest, excerpt, mount, stored in added:
                faces, dtype, vectors, places, sketches = stored
                self._db.execute(
                    "INSERT OR REPLACE INTO scans VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    (
                        *(path, self._recipe, stamp.decode()),
                        *(faces, dtype.decode(), vectors, places.decode()),
                        *(size, digest, mount, excerpt, sketches, stored.checksum),
                    ),
                )
                self._db.execute(
                    "DELETE FROM scans WHERE path = :path AND (digest != :digest OR rowid NOT IN "
                    "(SELECT rowid FROM scans WHERE path = :path ORDER BY rowid DESC LIMIT :most))",
                    {"path": path, "digest": digest, "most": MOST_RECIPES},
                )
            self._db.executemany("DELETE FROM scans WHERE path = ?", zip(dropped))

    def _row(self, condition: str, *values: object) -> Row | None:
        query = (
            f"SELECT {STORED_COLUMNS}, path, CAST(stamp AS BLOB), bytes, CAST(digest AS BLOB), "
            f"CAST(excerpt AS BLOB), mount FROM scans WHERE {condition} AND recipe = ? LIMIT 1"
        )
        with self._explained():
            rows = self._db.execute(query, (*values, self._recipe)).fetchall()
        stored = _intact(rows[0]) if rows else None
        if stored is None:
            return None
        path, stamp, size, digest, excerpt, mount = rows[0][-6:]
        return Row(
            path, stamp, size, digest.decode("latin-1"), excerpt.decode("latin-1"), mount, stored
        )

    def _prepare(self) -> None:
        if self._is_blank():
            os.chmod(self._path, 0o600)  # An empty file may have been made by somebody else.
            self._db.execute("PRAGMA page_size = 16384")
            with self._writing():
                if self._is_blank():  # Another run may be first.
                    create(self._db)
        if self._pragma("application_id") != APPLICATION_ID:
            raise self._foreign()
        if self._pragma("user_version") not in (1, VERSION):
            raise DataError(
                f"{self._path} is an index from another version of kfda.",
                "Upgrade kfda, or delete the index so that it is made again.",
            )
        self._db.execute("PRAGMA secure_delete = ON")  # Dropped faces are overwritten.
        self._db.execute("PRAGMA journal_mode = PERSIST").fetchall()  # For `_erase_journal`.
        if self._pragma("user_version") == 1:
            with self._writing():
                if self._pragma("user_version") == 1:
                    migrate(self._db)

    def _erase_journal(self) -> None:
        """Overwrite the rollback journal, whose old pages hold dropped faces, and delete it."""
        path = os.path.realpath(self._path) + "-journal"
        if not os.path.exists(path):
            return
        with self._writing():  # While we hold the lock, no run needs the journal.
            with open(path, "r+b") as journal:
                size = os.fstat(journal.fileno()).st_size
                for start in range(0, size, len(_ZEROS)):
                    journal.write(_ZEROS[: size - start])
                journal.flush()
                os.fsync(journal.fileno())
            os.unlink(path)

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


def _intact(columns: tuple[Any, ...]) -> Stored | None:
    """Return the scan in a row that starts with `STORED_COLUMNS`, unless it is damaged."""
    stored = Stored._make(columns[:5])
    try:
        return stored if stored.checksum == columns[5] else None
    except TypeError:  # A column is NULL.
        return None


def _bounds(folder: bytes) -> tuple[bytes, bytes]:
    """Return the range of the paths below a folder."""
    start = os.path.join(folder, b"")
    return start, start[:-1] + bytes([start[-1] + 1])
