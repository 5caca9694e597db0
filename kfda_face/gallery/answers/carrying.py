"""Carry a model's answers over to one that describes faces in another way."""

import os
from collections.abc import Mapping
from dataclasses import replace

from kfda_face.base.arrays import Vectors
from kfda_face.base.workers import Workers
from kfda_face.faces.face import Face, Scan
from kfda_face.faces.scanning import Scanner
from kfda_face.faces.video_scans import scan_files
from kfda_face.gallery.answers.answer import Answer, Answers, NewAnswer
from kfda_face.gallery.answers.drawn import may_be_on, position_of, scan_of_box
from kfda_face.media.sources import Source


def described_again(
    answers: Answers, scanner: Scanner, filed: Mapping[tuple[str, str], Vectors], workers: Workers
) -> tuple[Answers, list[Answer]]:
    """Return the answers with vectors from this scanner, and those whose photos are not found.

    filed: the new training photos' vectors by person and digest, for photos that were moved there.
    """
    paths = sorted({one.path for one in answers if one.path and os.path.isfile(one.path)})
    sources = list(map(Source.at, paths))
    scans = scan_files(scanner, sources, workers)
    by_path = dict(zip(paths, scans, strict=True))
    kept: list[NewAnswer] = []
    lost = []
    for answer in answers:
        scan = by_path.get(answer.path or "")
        face = _face_of(answer, scan, scanner) if scan else None
        if scan and face:
            drawn = face not in scan.faces
            changed = answer._replace(box=face.box, drawn=drawn, quality=face.quality)
            kept.append((changed, face.vector))
        elif answer.kind == "is" and (answer.name, answer.digest) in filed:
            unplaced = answer._replace(path=None, box=None, size=(0, 0), drawn=False, quality=None)
            kept.append((unplaced, filed[str(answer.name), answer.digest]))
        else:
            lost.append(answer)
    return Answers(scanner.descriptor.traits).adding(kept), lost


def _face_of(answer: Answer, scan: Scan, scanner: Scanner) -> Face | None:
    # Cameras reuse names, so another photo may have the path by now.
    if scan.size != answer.size or not may_be_on(answer, scan):
        return None
    frame = replace(scan, faces=tuple(face for face in scan.faces if face.time == answer.time))
    if answer.box is None or (frame.faces and frame.faces[0].box is None):
        return frame.faces[frame.central] if frame.faces else None
    position = position_of(answer.box, frame)
    if position is not None:
        return frame.faces[position]
    if answer.time is not None or scanner.descriptor.traits.detector is None:
        return None
    drawn = scan_of_box(scanner, Source.at(scan.file), answer.box)
    return drawn.faces[0] if drawn.faces else None
