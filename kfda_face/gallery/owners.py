"""Which face in a training photo is its person's. A bystander must never be enrolled."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from kfda_face.base.arrays import Vectors, likeness
from kfda_face.faces.face import Scan
from kfda_face.settings.schema import Settings

DOMINANCE = 2.5
TINY, SMALL, OFF_CENTRE = 0.15, 0.35, 0.45
"""Far from the centre, a face under this share of the short side may be a bystander's, even if it
is the only one found. A small one must fit the person's other photos, if there are any; a tiny one
always must."""
NO_FACE = (
    "No face was found. Use a photo in which the face is upright, frontal and larger; "
    "for images that are already cropped, train with --find-faces never."
)
NO_OWNER = "No face in it is clearly this person's. Crop it to their face."


def choose_faces(
    scans: Sequence[Scan],
    people: Sequence[str],
    settings: Settings,
    known: Mapping[str, Sequence[Vectors]] | None = None,
) -> list[int | None]:
    """Return which face in each training photo is its person's, or None if that is not clear.

    known: descriptors already enrolled, by person.
    """
    chosen = [dominant(scan) for scan in scans]
    sure = defaultdict(list, {person: list(rows) for person, rows in (known or {}).items()})
    for scan, person, index in zip(scans, people, chosen, strict=True):
        if index is not None:
            sure[person].append(scan.faces[index].vector)
    return [
        _best_fit(scan, sure[person], settings) if index is None else index
        for scan, person, index in zip(scans, people, chosen, strict=True)
    ]


def reason_unused(scan: Scan) -> str:
    """Say why `choose_faces` chose no face."""
    return scan.error or (NO_OWNER if scan.faces else NO_FACE)


def dominant(scan: Scan) -> int | None:
    """Return the face nearest the centre, if it is prominent and far more so than any other."""
    boxes = [face.box for face in scan.faces if face.box]
    if not boxes:
        return 0 if scan.faces else None
    weights = [box.width * box.height / (0.3 + box.off_centre(scan.size)) for box in boxes]
    box, weight = boxes[scan.central], weights.pop(scan.central)
    marginal = box.width < SMALL * min(scan.size) and box.off_centre(scan.size) > OFF_CENTRE
    return None if marginal or weight < DOMINANCE * max(weights, default=0) else scan.central


def _best_fit(scan: Scan, photos: Sequence[Vectors], settings: Settings) -> int | None:
    """Return the face that is like the person's other photos, if no other comes close."""
    if not (scan.faces and photos):
        widths = [face.box.width for face in scan.faces if face.box]
        return 0 if len(widths) == 1 and widths[0] >= TINY * min(scan.size) else None
    faces = np.array([face.vector for face in scan.faces])
    alike = likeness(faces, np.array(photos), settings.describer.traits.mirror).max(axis=1)
    *_, second, first = sorted([-1.0, *alike.tolist()])
    prior = settings.describer.traits.strangers
    clear = first >= prior.stranger - 2 * prior.slope and first - second >= 2 * prior.slope
    return int(alike.argmax()) if clear else None
