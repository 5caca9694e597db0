"""The layout of an index, and the way to it from the released one. See docs/albums.md."""

import sqlite3
from collections import Counter

from kfda_face.album.index.rows import Stored, from_format_1
from kfda_face.base.errors import ImageError
from kfda_face.faces.detectors.yunet import LONGEST_ASPECT
from kfda_face.media.formats import VIDEO_SUFFIXES
from kfda_face.media.frames import is_video
from kfda_face.media.videos import is_mirrored

APPLICATION_ID = int.from_bytes(b"kfda")
VERSION = 2

# Whatever damage has put in a column, these give the types that `Stored` has.
FIRST_COLUMNS = ", ".join(
    [
        "CAST(count AS INTEGER)",
        *(f"CAST({name} AS BLOB)" for name in ("dtype", "vectors", "places")),
    ]
)
STORED_COLUMNS = f"{FIRST_COLUMNS}, CAST(sketches AS BLOB), checksum"

_FORMAT_1 = (
    """CREATE TABLE scans (
        path BLOB NOT NULL, recipe TEXT NOT NULL, stamp TEXT NOT NULL, count INTEGER NOT NULL,
        dtype TEXT NOT NULL, vectors BLOB NOT NULL, places TEXT NOT NULL,
        bytes INTEGER NOT NULL, digest TEXT NOT NULL, mount BLOB NOT NULL, UNIQUE (path, recipe)
    )""",
    "CREATE INDEX by_content ON scans (bytes, digest)",
    f"PRAGMA application_id = {APPLICATION_ID}",
)
_FORMAT_2 = (
    "ALTER TABLE scans ADD COLUMN excerpt TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE scans ADD COLUMN sketches BLOB NOT NULL DEFAULT x''",
    "ALTER TABLE scans ADD COLUMN checksum INTEGER NOT NULL DEFAULT 0",
    "PRAGMA user_version = 2",
)


def create(db: sqlite3.Connection) -> None:
    """Lay out an empty database. Call it inside a transaction."""
    for statement in (*_FORMAT_1, *_FORMAT_2):
        db.execute(statement)


def migrate(db: sqlite3.Connection) -> None:
    """Bring format 1 up to date. A damaged row gets no checksum, so its file is scanned again."""
    for statement in _FORMAT_2:
        db.execute(statement)
    for (recipe,) in db.execute("SELECT DISTINCT recipe FROM scans").fetchall():
        _migrate_recipe(db, recipe.decode(errors="replace"))


def is_misread_in_format_1(path: str) -> bool:
    """Say whether format 1 has only a file's first frame, or has its boxes on the wrong side."""
    if not path.lower().endswith(VIDEO_SUFFIXES):
        return is_video(path)
    try:
        return is_mirrored(path)
    except ImageError:  # Then a new scan would find nothing better.
        return False


def _migrate_recipe(db: sqlite3.Connection, recipe: str) -> None:
    updates = []
    query = f"SELECT rowid, {FIRST_COLUMNS} FROM scans WHERE recipe = ?"
    for rowid, *columns in db.execute(query, (recipe,)):
        row = from_format_1(*columns)
        if row and not _is_long(row):
            updates.append((_shape(row), (row.places.decode(), row.checksum, rowid)))
    # One scanner's vectors are all of a kind, so an odd one has been damaged.
    shapes = Counter(shape for shape, _ in updates if shape)
    usual = max(shapes, key=shapes.__getitem__, default=None)
    db.executemany(
        "UPDATE scans SET places = ?, checksum = ? WHERE rowid = ?",
        (values for shape, values in updates if shape in (None, usual)),
    )


def _is_long(row: Stored) -> bool:
    """Say whether a picture is so long that the released detector may have missed its faces."""
    size = row.scan("").size
    return max(size) > LONGEST_ASPECT * min(size)


def _shape(row: Stored) -> tuple[bytes, int] | None:
    return (row.dtype, len(row.vectors) // row.faces) if row.faces else None
