"""Give many answers in one change, about faces that `identify` has listed."""

from collections.abc import Iterable

from kfda_face.album.library import Library
from kfda_face.base.errors import DataError, SettingError
from kfda_face.base.workers import Workers
from kfda_face.faces.face import Face, Scan
from kfda_face.gallery.answers.answer import Kind
from kfda_face.gallery.answers.drawn import with_drawn
from kfda_face.gallery.answers.pointing import answer_on
from kfda_face.gallery.answers.teaching import photo_of, taught
from kfda_face.gallery.changes import Change, new_name
from kfda_face.gallery.identification import Match
from kfda_face.gallery.storage.writing import DEFAULT_MODEL, existing, writing
from kfda_face.gallery.training import overruling_notices
from kfda_face.media.sources import PathLike


def answer(
    statements: Iterable[tuple[Match, Kind, str | None]],
    model: PathLike = DEFAULT_MODEL,
    *,
    index: PathLike | None = None,
    min_face: int | None = None,
    workers: Workers | None = None,
) -> Change:
    """Give answers, all or none, and fit the model once.

    Args:
        statements: Each is a record of a face in a file; "is", "not" or "nobody"; and a name.
        model: The model file.
        index: The index that `identify` used, so that the files need not be read again.
        min_face: As it was given to `identify`, if it was.
        workers: Where the work runs; by default on every core.

    Returns:
        The new `.model`, the `.answers` and `.photos` added, and `.notes` worth reading.
    """
    statements = list(statements)
    if not all(map(_is_statement, statements)):
        raise SettingError(
            "Each statement must be a record, a kind and a name.",
            "Give them as in (match, 'is', 'alice') or (match, 'nobody', None).",
        )
    files = list(dict.fromkeys(match.file for match, _, _ in statements))
    with writing(existing(model)) as writer:
        old = writer.load()
        scanner = old.scanner(min_face=min_face)
        found = {
            source.file: (source, with_drawn(old, scanner, source, scan))
            for source, scan in Library(scanner, index, (), workers or Workers()).scans(files)
        }
        new = []
        for match, kind, name in statements:
            source, scan = found.get(match.file, (None, Scan(match.file)))
            face = _face_of(match, scan)
            if source is None or face is None:
                raise DataError(
                    f"{match.file} has no face where its record says. Nothing was saved.",
                    "Give records of faces in files that have not changed since `identify`.",
                )
            name = None if kind == "nobody" else new_name(name or "")
            new.append(answer_on(scanner, source, scan, face, kind, name))
        fitted = taught(old.setup, old.filed(), old.answers.adding(new), old)
        writer.store(fitted)
    given = [one for one, _ in new]
    photos = [photo_of(one) for one in given if one.kind == "is"]
    return Change(fitted, photos, notes=overruling_notices(fitted, old), answers=given)


def _is_statement(given: object) -> bool:
    return isinstance(given, tuple | list) and len(given) == 3 and isinstance(given[0], Match)


def _face_of(match: Match, scan: Scan) -> Face | None:
    return next(
        (face for face in scan.faces if (face.box, face.time) == (match.box, match.time)), None
    )
