"""scikit-image's LBP cascade, with each hit aligned to an average face. It needs no weights."""

from functools import cache
from itertools import product
from typing import Any

import numpy as np
from PIL import Image

from kfda_face.faces.detectors.align import aligner
from kfda_face.faces.face import Detection, Pose
from kfda_face.faces.geometry import Patch, scaled, smallest_face
from kfda_face.faces.weights import Weights
from kfda_face.media.pictures import Picture

WINDOW = 24
SCALE_STEP = 1.15
NEIGHBOURS = 1  # Alignment weeds out clutter better than counting neighbours does.
WIDE, SMALL = 12, 1.75
"""In an image that many smallest faces wide, those up to this many times the smallest would take
most of the time, and get a coarser search."""
FACE_FIT = 0.45
"""The least correlation with the average face: 98% of faces reach it, and hardly any clutter."""
LARGE_FACE_FIT = 0.35
GUESS_FIT = 0.5
"""The same for a guess, which has no detection to back it."""

Fit = tuple[Pose, float]


class Cascade:
    """Finds upright, frontal faces. Its confidence is the correlation with the average face."""

    weights: tuple[Weights, ...] = ()
    holds_gil = True

    def detect(
        self, picture: Picture, *, guess: bool, smallest: int | None = None
    ) -> list[Detection]:
        """Return the aligned faces. With `guess`, try harder if none of them is large."""
        scale = picture.size[0] / picture.grey.width
        found = _find(picture.grey, guess, smallest_face(picture.grey.size, smallest, scale))
        return [Detection.at(pose.scaled(scale), picture.size, fit) for pose, fit in found]


def guess_face(image: Image.Image, least: float) -> list[Fit]:
    """Look for one large face. Detectors miss those that touch the frame or are half in shadow."""
    middle = (Pose.filling(image.size, share) for share in (0.9, 0.55))
    guesses = [pose.moved(x, 0) for pose, x in product(middle, (0, -0.2, 0.2))]
    return _fitting(_aligned(image, guesses, least), GUESS_FIT)[:1]


def _find(image: Image.Image, guess: bool, least: float) -> list[Fit]:
    tried = _aligned(image, _squares(image, least), least)
    found, large = _fitting(tried, FACE_FIT), min(image.size) / 3
    if not guess or any(pose.size > large for pose, _ in found):
        return found
    # Clutter is mostly small, so a large detection gets the benefit of the doubt.
    doubtful = _fitting([fit for fit in tried if fit[0].size > large], LARGE_FACE_FIT)
    main = [fit for fit in guess_face(image, least) if fit[0].size > large] or (
        [] if found else doubtful[:1]
    )
    return main + [fit for fit in found if not any(fit[0].overlaps(pose) for pose, _ in main)]


def _aligned(image: Image.Image, starts: list[Pose], least: float) -> list[Fit]:
    """Align each start, and drop those that shrink onto a mouth or an eye."""
    tried = (aligner().align(Patch(image, start), start) for start in starts)
    return [(pose, fit) for pose, fit in tried if pose.size > 0.8 * least]


def _fitting(tried: list[Fit], least_fit: float) -> list[Fit]:
    """Keep the poses that fit, best first, one for each face."""
    kept: list[Fit] = []
    for pose, fit in sorted(tried, key=lambda attempt: -attempt[1]):
        if fit >= least_fit and not any(pose.overlaps(other) for other, _ in kept):
            kept.append((pose, fit))
    return kept


def _squares(image: Image.Image, least: float) -> list[Pose]:
    """Return loose squares around faces, and around some clutter."""
    most = min(image.size)
    if max(image.size) <= WIDE * least:
        return _search(image, least, most, stride=1)
    small = _search(image, least, SMALL * least, stride=1.5)
    return small + _search(image, SMALL * least, most, stride=1)


def _search(image: Image.Image, least: float, most: float, stride: float) -> list[Pose]:
    """Look for faces of these sizes. Time goes with the pixels, so the least fills one window."""
    shrunk = scaled(image, WINDOW / least)
    scale = image.width / shrunk.width
    largest = min(round(most / scale), *shrunk.size)
    if largest <= WINDOW:
        return []
    found = _cascade().detect_multi_scale(
        np.asarray(shrunk, np.float32),
        scale_factor=SCALE_STEP,
        step_ratio=stride,
        min_size=(WINDOW, WINDOW),
        max_size=(largest, largest),
        min_neighbor_number=NEIGHBOURS,
    )
    squares = sorted((hit["c"], hit["r"], hit["width"]) for hit in found)
    return [Pose(scale * (x + s / 2), scale * (y + s / 2), scale * s) for x, y, s in squares]


@cache
def _cascade() -> Any:
    from skimage import data, feature

    return feature.Cascade(data.lbp_frontal_face_cascade_filename())
