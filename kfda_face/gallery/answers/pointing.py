"""From a photo and a face's number or box, as a user gives them, to an answer about that face."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from kfda_face.base.errors import DataError, SettingError
from kfda_face.base.workers import Workers
from kfda_face.faces.face import Box, Face, Scan
from kfda_face.faces.sample_scans import SampleScanner
from kfda_face.faces.scanning import Scanner
from kfda_face.faces.video_scans import holds_video, scan_files
from kfda_face.gallery.answers.answer import Kind, NewAnswer, answer_about
from kfda_face.gallery.answers.drawn import drawn_face, position_of, with_drawn
from kfda_face.gallery.answers.same_face import may_be_among
from kfda_face.gallery.answers.statements import tag_stamp
from kfda_face.gallery.identity import stored_digests
from kfda_face.gallery.model import Model
from kfda_face.gallery.owners import numbered_faces
from kfda_face.media.datasets.dataset import Sample
from kfda_face.media.origins import origin_of
from kfda_face.media.sources import Source

type FaceNumbers = int | Iterable[int] | None


def scans_for(
    model: Model, scanner: Scanner, sources: Sequence[Source], workers: Workers
) -> list[Scan]:
    """Scan files as `identify` does, so that faces have the same numbers, and with digests."""
    photos = [Sample(source, None) for source in sources if not holds_video(source)]
    photo_scans = iter(SampleScanner(scanner).scan(photos, workers))
    video_scans = scan_files(scanner, list(filter(holds_video, sources)), workers)
    scans = [next(video_scans if holds_video(source) else photo_scans) for source in sources]
    digests = stored_digests(model, sources, [scan.digest for scan in scans])
    return [
        replace(with_drawn(model, scanner, source, scan), digest=digest)
        for source, scan, digest in zip(sources, scans, digests, strict=True)
    ]


def pointed_at(
    scanner: Scanner,
    sources: Sequence[Source],
    scans: Sequence[Scan],
    numbers: FaceNumbers,
    box: Sequence[int] | None,
) -> list[Face]:
    """Return the faces of one file that have these numbers, or the face in this box."""
    if numbers is not None and box is not None:
        raise SettingError("--face and --box each pick a face.", "Give only one of them.")
    if len(scans) > 1:
        option = "--face" if box is None else "--box"
        raise SettingError(f"{option} picks a face in one photo.", "Give the photos one at a time.")
    (source,), (scan,) = sources, scans
    if scan.error and not scan.faces:
        raise DataError(f"{scan.file}: {scan.error}", "")
    if box is not None:
        return [_in_box(scanner, source, scan, box)]
    wanted = list(dict.fromkeys(numbers if isinstance(numbers, Iterable) else [numbers]))
    if not scan.faces:
        remedy = "To name one that was missed, give `kfda enroll` its --box."
        raise DataError(f"No face was found in {scan.file}.", remedy)
    for number in wanted or [None]:
        if number not in range(1, len(scan.faces) + 1):
            raise SettingError(f"{scan.file} has no face {number}.", numbered_faces(scan))
    return [scan.faces[int(number or 0) - 1] for number in wanted]


def answer_on(
    scanner: Scanner, source: Source, scan: Scan, face: Face, kind: Kind, name: str | None
) -> NewAnswer:
    """Return an answer about a face or, if it is in one of `group`'s crops, about its original."""
    origin = origin_of(source.path) if source.path else None
    if origin and (face not in scan.faces or face is scan.faces[scan.central]):
        if found := _original(scanner, Source.at(origin.file), face, origin.box):
            return _stamped_answer(*found, kind, name)
        answer, vector = answer_about(scan, face, kind, name)
        return answer._replace(path=origin.file, box=None, size=(0, 0), fingerprint=""), vector
    answer, vector = _stamped_answer(scan, face, kind, name)
    return answer._replace(path=source.path and os.path.normpath(source.path)), vector


def _stamped_answer(scan: Scan, face: Face, kind: Kind, name: str | None) -> NewAnswer:
    drawn = face not in scan.faces
    answer, vector = answer_about(scan, face, kind, name, drawn=drawn)
    if drawn:
        scan = replace(scan, faces=(*scan.faces, face))
    return answer._replace(tags=tag_stamp(scan, scan.faces.index(face))), vector


def _in_box(scanner: Scanner, source: Source, scan: Scan, given: Sequence[int]) -> Face:
    if holds_video(source):
        raise SettingError("--box is for photos.", "For a face in a video, give --face.")
    if isinstance(given, str) or len(given) != len(Box._fields):
        raise SettingError("A box is four numbers.", "Give left, top, width and height.")
    box = Box(*map(round, given))
    _, drawn = drawn_face(scanner, source, box)
    position = position_of(box, scan)
    return drawn if position is None else scan.faces[position]


def _original(
    scanner: Scanner, source: Source, crop: Face, box: Sequence[int] | None
) -> tuple[Scan, Face] | None:
    """Return the face that a crop was made from, if its photo is still there and the same."""
    if not os.path.isfile(source.file) or holds_video(source):
        return None
    scan = SampleScanner(scanner)(Sample(source, None))
    near = range(len(scan.faces)) if box is None else [position_of(Box(*box), scan)]
    faces = [scan.faces[position] for position in near if position is not None]
    if not faces:
        return None
    vectors = np.array([face.vector for face in faces])
    alike = np.flatnonzero(may_be_among(vectors, crop.vector[None], scanner.descriptor.traits))
    return (scan, faces[alike[0]]) if len(alike) == 1 else None
