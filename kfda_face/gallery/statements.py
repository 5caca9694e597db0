"""All that the user has said of a photo's faces: in the model's answers, and in the photo's XMP."""

from collections.abc import Sequence
from dataclasses import replace

from kfda_face.faces.face import Scan
from kfda_face.gallery.answers import Said
from kfda_face.gallery.model import Model
from kfda_face.gallery.verdicts import Constraint, Constraints
from kfda_face.media.origins import origin_of

CROP_SIZE = (256, 256)
"""Of the files that `group` writes. No other is opened to see whether it is one."""


def said_of(model: Model, scans: Sequence[Scan]) -> list[list[Said | None]]:
    """Return what holds for each face of each scan, or None where nothing was said."""
    return model.answers.find([_placed(scan) for scan in scans] if model.answers else scans)


def constraints_of(model: Model, all_said: Sequence[Said | None]) -> Constraints:
    """Put what was said of some faces in terms of the people whom the model is fitted to."""
    numbers = model.numbers
    constraints = {}
    for position, said in enumerate(all_said):
        if said is not None:
            person = None if said.name is None else numbers.get(said.name)
            barred = frozenset(numbers[name] for name in said.excluded if name in numbers)
            constraints[position] = Constraint(person, barred, said.settled and person is None)
    return constraints


def _placed(scan: Scan) -> Scan:
    """Hide where a face is in one of `group`'s crops, which says nothing of its own photo."""
    return replace(scan, size=(0, 0)) if scan.size == CROP_SIZE and origin_of(scan.file) else scan
