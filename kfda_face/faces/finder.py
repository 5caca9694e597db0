"""Find faces in a photo and cut them out, with the cascade and the average face."""

from itertools import product

import numpy as np
from PIL import Image

from kfda_face.arrays import Floats, Vectors, likeness
from kfda_face.faces.align import aligner
from kfda_face.faces.cascade import detect
from kfda_face.faces.descriptors import Describer
from kfda_face.faces.geometry import Patch, Pose, smallest_face

FACE_FIT = 0.45
"""The least correlation with the average face: 98% of faces reach it, and hardly any clutter."""
LARGE_FACE_FIT = 0.35
GUESS_FIT = 0.5
"""The same for a guess, which has no detection to back it."""
CUT_WIDTH, CUT_RISE = 1.1, 0.1
"""A cut is this many face sizes wide and is raised by this many, to take in the hairline."""


def find(image: Image.Image, *, guess: bool) -> list[Pose]:
    """Return the aligned faces. With `guess`, try harder if none of them is large."""
    tried = _aligned(image, detect(image))
    poses, large = _fitting(tried, FACE_FIT), min(image.size) / 3
    if not guess or any(pose.size > large for pose in poses):
        return poses
    # Clutter is mostly small, so a large detection gets the benefit of the doubt.
    doubtful = _fitting([attempt for attempt in tried if attempt[0].size > large], LARGE_FACE_FIT)
    main = [pose for pose in guess_face(image) if pose.size > large] or (
        [] if poses else doubtful[:1]
    )
    return main + [pose for pose in poses if not any(map(pose.overlaps, main))]


def guess_face(image: Image.Image) -> list[Pose]:
    """Look for one large face. Detectors miss those that touch the frame or are half in shadow."""
    middle = (Pose.filling(image.size, share) for share in (0.9, 0.55))
    guesses = [pose.moved(x, 0) for pose, x in product(middle, (0, -0.2, 0.2))]
    return _fitting(_aligned(image, guesses), GUESS_FIT)[:1]


def describe_aligned(image: Image.Image, pose: Pose, describer: Describer) -> Vectors:
    """Describe the standard cut of a face."""
    width, height = describer.input_size
    extent = (CUT_WIDTH, CUT_WIDTH * height / width)
    cut = Patch(image, pose).cut(pose.moved(0, -CUT_RISE), extent, describer.input_size)
    return describer.describe(cut)


def describe_as_crop(
    image: Image.Image, pose: Pose, describer: Describer, average: Floats, aspect: float
) -> Vectors:
    """Describe the cut of a face that is most like a gallery's `average` descriptor.

    aspect: the gallery's height over width. The search looks at nobody's identity, and only its
    winner is scored, so a stranger gets one try at the threshold as any crop does.
    """
    patch = Patch(image, pose)

    def attempt(cut: Pose) -> tuple[float, Pose, Vectors]:
        vector = describer.describe(patch.cut(cut, (1, aspect), describer.input_size))
        return float(likeness(vector[None], average[None], describer.mirror)[0, 0]), cut, vector

    starts = product(np.log([0.7, 0.8, 0.95, 1.1, 1.3, 1.55]), (-0.16, -0.08, 0, 0.08))
    best = max((attempt(pose.moved(0, y, grow)) for grow, y in starts), key=lambda cut: cut[0])
    for step in (0.04, 0.02):
        for move in np.vstack([np.eye(3), -np.eye(3)]) * step:
            best = max(best, attempt(best[1].moved(*move)), key=lambda cut: cut[0])
    return best[2]


def _aligned(image: Image.Image, starts: list[Pose]) -> list[tuple[Pose, float]]:
    """Align each start, and drop those that shrink onto a mouth or an eye."""
    tried = (aligner().align(Patch(image, start), start) for start in starts)
    return [(pose, fit) for pose, fit in tried if pose.size > 0.8 * smallest_face(image.size)]


def _fitting(tried: list[tuple[Pose, float]], least_fit: float) -> list[Pose]:
    """Keep the poses that fit, best first, one for each face."""
    kept: list[Pose] = []
    for pose, fit in sorted(tried, key=lambda attempt: -attempt[1]):
        if fit >= least_fit and not any(pose.overlaps(other) for other in kept):
            kept.append(pose)
    return kept
