"""Faces that the detector missed, and around which the user drew a box."""

import math
from dataclasses import replace

import numpy as np

from kfda_face.base.errors import DataError, ImageError, SettingError
from kfda_face.faces.face import Box, Detection, Face, Pose, Scan
from kfda_face.faces.sample_scans import SampleScanner
from kfda_face.faces.scanning import Scanner
from kfda_face.gallery.answers.answer import Answer
from kfda_face.gallery.answers.same_face import may_be_among, same_pictures
from kfda_face.gallery.model import Model
from kfda_face.media.datasets.dataset import Sample
from kfda_face.media.sources import Source

LEAST_SIDE = 4


def drawn_face(scanner: Scanner, source: Source, box: Box) -> tuple[Scan, Face]:
    """Describe what lies in a box of the upright picture. The scan holds only that face."""
    box = Box(*box)
    try:
        width, height = source.header.size
    except ImageError as error:
        raise DataError(f"{source.file}: {error.problem}", error.remedy) from None
    left, top, right, bottom = box.left, box.top, box.left + box.width, box.top + box.height
    centre_inside = 0 <= left + right < 2 * width and 0 <= top + bottom < 2 * height
    if min(box.width, box.height) < LEAST_SIDE or not centre_inside:
        raise SettingError(
            "The box {},{},{},{} is too small, or outside ".format(*box)
            + f"{source.file}, which is {width}x{height}.",
            "Give left, top, width and height in the pixels of the upright photo.",
        )
    if scanner.descriptor.traits.detector is None:
        raise SettingError("This descriptor cannot crop a face.", "Give an image of the face.")
    box = Box.within((width, height), left, top, right, bottom)
    scan = scan_of_box(scanner, source, box)
    if scan.error:
        raise DataError(f"{source.file}: {scan.error}", "")
    return scan, scan.faces[0]


def with_drawn(model: Model, scanner: Scanner, source: Source, scan: Scan) -> Scan:
    """Add the faces that were drawn on this photo, after the others so that their numbers stay."""
    answers = model.answers
    for row in answers.drawn_rows:
        if not _is_worth_decoding(answers[row], scan):
            continue
        box = _scaled(answers[row], scan.size)
        again = scan_of_box(scanner, source, box).faces
        vector = answers.vectors[row]
        traits = scanner.descriptor.traits
        if again and may_be_among(again[0].vector[None], vector[None], traits)[0]:
            faces = list(scan.faces)
            position = position_of(box, scan)
            if position is None:
                faces.append(replace(again[0], vector=vector))
            else:
                faces[position] = replace(again[0], vector=vector)
            scan = replace(scan, faces=tuple(faces))
    return scan


def scan_of_box(scanner: Scanner, source: Source, box: Box) -> Scan:
    """Scan a photo as if the detector had found a face in this box, and no other."""
    return SampleScanner(scanner)(Sample(source, None), [Detection(box, pose_of(box))])


def position_of(box: Box, scan: Scan) -> int | None:
    """Return the position of the scan's face that the box is around, if there is one."""
    pose = pose_of(box)
    distances = {
        position: math.dist(pose[:2], pose_of(face.box)[:2])
        for position, face in enumerate(scan.faces)
        if face.box and pose.is_near(pose_of(face.box))
    }
    return min(distances, key=distances.__getitem__, default=None)


def pose_of(box: Box) -> Pose:
    """Return the upright square that has a box's centre and area."""
    side = math.sqrt(box.width * box.height)
    return Pose(box.left + box.width / 2, box.top + box.height / 2, side)


def may_be_on(answer: Answer, scan: Scan) -> bool:
    """Say whether the scan may be of the picture that the answer was given on."""
    fingerprint = scan.fingerprint
    if not (fingerprint and answer.fingerprint):
        return scan.size == answer.size
    given_on = np.frombuffer(bytes.fromhex(answer.fingerprint), np.uint8)
    return bool(same_pictures(np.frombuffer(fingerprint, np.uint8), given_on))


def _is_worth_decoding(answer: Answer, scan: Scan) -> bool:
    is_video = bool(scan.faces) and scan.faces[0].time is not None
    return not (scan.error or is_video) and may_be_on(answer, scan)


def _scaled(answer: Answer, size: tuple[int, int]) -> Box:
    factor = size[0] / answer.size[0]
    left, top, width, height = (factor * value for value in answer.box or (0, 0, *answer.size))
    return Box.within(size, left, top, left + width, top + height)
