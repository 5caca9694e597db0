"""Which face of each photo a user means, when they point at none. Never a silent guess."""

from collections.abc import Sequence

from kfda_face.base.errors import DataError
from kfda_face.faces.face import Face, Scan
from kfda_face.gallery.answers.answer import Said
from kfda_face.gallery.identification import Match, Matcher
from kfda_face.gallery.model import Model
from kfda_face.gallery.owners import numbered_faces, owners_of, reason_unused
from kfda_face.gallery.training import guess_notice
from kfda_face.media.origins import origin_of
from kfda_face.media.sources import Source
from kfda_face.media.walking import Skipped

type Chosen = list[tuple[int, Face]]
"""Faces, each with the position of its scan."""

_VIDEO = "It is a video. Give --face, with the number from `kfda identify`."


def faces_owned(
    model: Model,
    name: str,
    sources: Sequence[Source],
    scans: Sequence[Scan],
    all_said: Sequence[Sequence[Said | None]],
) -> tuple[Chosen, list[Skipped], list[str]]:
    """Return the person's face in each photo, the photos that gave none, and notes."""
    own = [vector for photo, vector in model.entries() if photo.person == name]
    owners = owners_of(scans, [name] * len(scans), model.settings, {name: own})
    chosen, skipped, notes = [], [], []
    for index, (source, scan, owner) in enumerate(zip(sources, scans, owners, strict=True)):
        theirs = [at for at, said in enumerate(all_said[index]) if said and said.name == name]
        if scan.faces and scan.faces[0].time is not None:
            skipped.append(Skipped(scan.file, _VIDEO))
        elif theirs:
            chosen.append((index, scan.faces[theirs[0]]))
        elif _is_crop(source, scan):
            chosen.append((index, scan.faces[scan.central]))
        elif owner.face is None:
            skipped.append(Skipped(scan.file, reason_unused(scan)))
        elif len(scan.faces) > 1 and (all_said[index][owner.face] or Said()).contradicts(name):
            problem = f"You said otherwise of face {owner.face + 1}, the likeliest to be {name}."
            skipped.append(Skipped(scan.file, f"{problem} {numbered_faces(scan)}"))
        else:
            chosen.append((index, scan.faces[owner.face]))
            if owner.guessed:
                notes.append(guess_notice(scan, owner.face, name))
    if not chosen:
        raise DataError(f"No photo of {name} can be used.", _reasons(skipped))
    return chosen, skipped, notes


def faces_meant(
    model: Model, name: str | None, sources: Sequence[Source], scans: Sequence[Scan]
) -> tuple[Chosen, list[Skipped]]:
    """Return each photo's only face, or those now taken for `name`, and the photos with neither."""
    chosen, skipped = [], []
    for index, matches in enumerate(Matcher(model)(scans)):
        scan = scans[index]
        if positions := _positions_meant(name, sources[index], scan, matches):
            chosen += [(index, scan.faces[position]) for position in positions]
        elif scan.faces:
            faces = numbered_faces(scan).replace("kfda enroll", "kfda reject")
            skipped.append(Skipped(scan.file, f"Say which face. {faces}"))
        else:
            skipped.append(Skipped(scan.file, scan.error or "No face was found."))
    if not chosen:
        raise DataError("No face was rejected.", _reasons(skipped))
    return chosen, skipped


def _positions_meant(
    name: str | None, source: Source, scan: Scan, matches: Sequence[Match]
) -> list[int]:
    if len(scan.faces) == 1 or _is_crop(source, scan):
        return [scan.central]
    return [at for at, match in enumerate(matches) if name is not None and match.name == name]


def _is_crop(source: Source, scan: Scan) -> bool:
    return bool(scan.faces and source.path and origin_of(source.path))


def _reasons(skipped: Sequence[Skipped]) -> str:
    return " ".join(f"{file}: {reason}" for file, reason in skipped[:5])
