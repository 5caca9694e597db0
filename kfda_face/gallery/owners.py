"""Which face in a training photo is its person's. A bystander must never be enrolled silently."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from kfda_face.base.arrays import Floats, Vectors, evenly_spaced, repeated
from kfda_face.faces.face import Scan
from kfda_face.settings.schema import Settings

DOMINANCE = 2.0
"""How many times as prominent, or as well supported, the owner must be as any other face."""
TINY, SMALL, OFF_CENTRE = 0.15, 0.35, 0.45
"""Far from the centre, a face under this share of the short side may be a bystander's, even if it
is the only one found. A small one must fit the person's other photos, if there are any; a tiny one
always must."""
MOST_WITNESSES = 200
NO_FACE = (
    "No face was found. Use a photo in which the face is larger and clearer; "
    "for images that are already cropped, train with --find-faces never."
)


class Owner(NamedTuple):
    """The index of the person's face, or None, and whether only its prominence speaks for it."""

    face: int | None
    guessed: bool = False


def owners_of(
    scans: Sequence[Scan],
    people: Sequence[str],
    settings: Settings,
    known: Mapping[str, Sequence[Vectors]] | None = None,
) -> list[Owner]:
    """Find each photo's person: the face that agrees with their other photos.

    known: vectors that are already enrolled, by person.
    """
    photos_of: dict[str, list[int]] = {}
    for index, person in enumerate(people):
        if scans[index].faces:
            photos_of.setdefault(person, []).append(index)
    owners = [Owner(0 if scan.faces else None) for scan in scans]
    for person, indices in photos_of.items():
        theirs = [scans[index] for index in indices]
        if all(map(is_plain, theirs)):
            continue
        enrolled = (known or {}).get(person, ())
        supports = _supports(theirs, enrolled, settings)
        # Where most of a person's photos agree, one that shows nobody like them lacks them.
        agreeing = sum(bool(support.any()) for support in supports) + len(enrolled)
        settled = agreeing >= max(2, 0.75 * (len(theirs) + len(enrolled) - 1))
        for index, scan, support in zip(indices, theirs, supports, strict=True):
            if not is_plain(scan):
                owners[index] = _owner(scan, support, settled, len(theirs) + len(enrolled) == 1)
    return _without_shared_guesses(owners, scans, people)


def _without_shared_guesses(
    owners: list[Owner], scans: Sequence[Scan], people: Sequence[str]
) -> list[Owner]:
    """Drop a guess at a face that a copy of the photo gives to somebody else."""
    faces = [(scan.digest, owner.face) for scan, owner in zip(scans, owners, strict=True)]
    for places in repeated(faces):
        if scans[places[0]].digest and len({people[place] for place in places}) > 1:
            for place in places:
                if owners[place].guessed:
                    owners[place] = Owner(None)
    return owners


def is_plain(scan: Scan) -> bool:
    """Say whether a photo shows one clear face, prominent or tagged, which needs no support."""
    return len(scan.faces) == 1 and _dominant(scan) == 0


def reason_unused(scan: Scan) -> str:
    """Say why a photo has no owner."""
    if scan.tagged and not scan.faces:
        return "No face was found where one is tagged. Check the tag in your photo library."
    if scan.error or all(face.doubt for face in scan.faces):
        return scan.error or NO_FACE
    return f"No face in it is clearly this person's. {numbered_faces(scan)}"


def numbered_faces(scan: Scan) -> str:
    """List a photo's faces by the numbers that `enroll --face` takes."""
    places = (
        "{} at {},{} {}x{}".format(n, *face.box) for n, face in enumerate(scan.faces, 1) if face.box
    )
    return f"Its faces, for `kfda enroll --face N`: {'; '.join(places)}."


def _dominant(scan: Scan, among: Sequence[int] | None = None) -> int | None:
    """Return the face that is prominent, and far larger or more central than the others."""
    boxes = {
        i: face.box for i, face in enumerate(scan.faces) if face.box and (not among or i in among)
    }
    if scan.tagged and boxes:
        return None if scan.faces[0].doubt else 0
    if not boxes:
        return 0 if scan.faces else None
    weights = {
        i: box.width * box.height / (0.1 + box.off_centre(scan.size)) for i, box in boxes.items()
    }
    first = min(boxes, key=lambda index: boxes[index].off_centre(scan.size))
    box, weight = boxes[first], weights.pop(first)
    marginal = box.width < SMALL * min(scan.size) and box.off_centre(scan.size) > OFF_CENTRE
    rivalled = weight < DOMINANCE * max(weights.values(), default=0)
    return None if marginal or rivalled or scan.faces[first].doubt else first


def _supports(
    scans: Sequence[Scan], enrolled: Sequence[Vectors], settings: Settings
) -> list[Floats]:
    """Return, for each photo's faces, how many other photos show somebody like them.

    A photo with k faces counts 1/k, since it says that much less about who the person is.
    """
    traits = settings.describer.traits
    photos = [[face.vector for face in scan.faces] for scan in scans] + [[row] for row in enrolled]
    keys = np.array(
        [scan.digest or str(i) for i, scan in enumerate(scans)] + ["enrolled"] * len(enrolled)
    )
    witnesses = evenly_spaced(len(photos), MOST_WITNESSES)
    sizes = np.array([len(photos[index]) for index in witnesses])
    seen = np.array([vector for index in witnesses for vector in photos[index]])
    alike = traits.similarity(np.concatenate(photos[: len(scans)]), seen)
    nearest = np.maximum.reduceat(alike, np.cumsum(sizes) - sizes, axis=1)
    agrees = nearest >= traits.strangers.same_person
    counts = [len(scan.faces) for scan in scans]
    agrees &= np.repeat(keys[: len(scans)], counts)[:, None] != keys[witnesses]
    support = agrees @ (1 / sizes)
    support[DOMINANCE * support < support.max()] = 0  # A companion, who is in fewer photos.
    return np.split(support, np.cumsum(counts)[:-1])


def _owner(scan: Scan, support: Floats, settled: bool, alone: bool) -> Owner:
    leaders = np.flatnonzero(DOMINANCE * support > support.max()).tolist()
    if len(leaders) == 1:
        return Owner(leaders[0])
    if settled and not leaders:
        return Owner(None)
    if alone and len(scan.faces) == 1 and (box := scan.faces[0].box):
        return Owner(0 if box.width >= TINY * min(scan.size) and not scan.faces[0].doubt else None)
    face = _dominant(scan, leaders)
    return Owner(face, guessed=face is not None)
