"""Find which faces a list of tags means, although its frame may not be the photo's.

Programs give regions in the stored or the shown frame, and editors crop or turn a photo and keep
its XMP. Each such reading is tried, and a tag gets a face only if all that fit agree.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from kfda_face.media.xmp.embedded import Header
from kfda_face.media.xmp.regions import Region, Size, same_shape, turned_size
from kfda_face.media.xmp.tags import TagList

CLEAR_LEAD = 0.6
"""A rival that overlaps less than this share of what the best does is no rival."""
CENTRED = 0.2
"""Unless all else fits, tags must lie within this share of a face from their faces."""
MOST_STEPS = 24
"""A crop is looked for at up to so many places along each side."""

TURNED = "Its tags fit the faces both as the photo is stored and as it is shown."
CROPPED = "It was cropped after it was tagged, and the faces do not settle where."
MISFIT = "Its tags do not fit the faces, as if it was cropped or turned after it was tagged."
SHARED = "Two of its tags are on one face, or one is on two."


class Placement(NamedTuple):
    """The face of each tag that has one, by their indices."""

    faces: dict[int, int]
    suspects: set[int]  # The faces that some tag may mean.
    doubt: str | None = None  # Why a tag that may mean a face has none.


class _Reading(NamedTuple):
    """How the tags meet the faces under one guess at their frame."""

    faces: dict[int, int]
    touched: set[int]  # The faces under any tag, also where it is unclear which is whose.
    misses: int  # Tags that lie in the picture and meet no face.
    overlap: float  # Summed over `faces`.
    offset: float  # The mean distance between the centres of tag and face, in faces.
    is_shared: bool


def place(tag_list: TagList, faces: Sequence[Region], header: Header) -> Placement:
    """Match tags to the faces that were found, which are upright."""
    tags = [tag.region for tag in tag_list.tags]
    frame = tag_list.frame
    stored = header.stored_size
    shown = turned_size(stored, header.orientation)
    turns = [header.orientation]
    if not tag_list.as_stored:
        turns += [1, header.exif_orientation]
    if frame is None or any(same_shape(frame, turned_size(shown, turn)) for turn in turns):
        return _among_turns(tags, faces, frame, shown, turns)
    if frame == stored[::-1]:  # An editor turned the pixels.
        return _among_turns(tags, faces, frame, shown, [*turns, 6, 8])
    return _among_crops(tags, faces, frame, shown, turns)


def _among_turns(
    tags: list[Region], faces: Sequence[Region], frame: Size | None, shown: Size, turns: list[int]
) -> Placement:
    """Choose between orientations. The first is the standard's."""
    readings = {turn: _read([tag.upright(turn) for tag in tags], faces) for turn in turns}
    fewest = min(reading.misses for reading in readings.values())
    best = {turn: reading for turn, reading in readings.items() if reading.misses == fewest}
    most = max(reading.overlap for reading in best.values())
    best = {turn: one for turn, one in best.items() if one.overlap >= CLEAR_LEAD * most}
    standard = turns[0]
    if frame and standard in best and same_shape(frame, turned_size(shown, standard)):
        # The list claims the standard's frame, which rules out those of another shape.
        best = {turn: best[turn] for turn in best if same_shape(frame, turned_size(shown, turn))}
    placement = _agreed(list(best.values()), TURNED)
    is_as_tagged = standard in best and frame == turned_size(shown, standard)
    hits = len(placement.faces)
    untagged = len(faces) - hits
    if is_as_tagged or hits == 0 or fewest == untagged == 0:
        return placement
    # The picture may have changed, and tags may have slid onto the wrong faces or off all.
    has_slid = any(reading.offset > CENTRED for reading in best.values())
    may_be_chance = fewest > hits or (fewest == hits and (untagged or standard not in best))
    if has_slid or may_be_chance:
        return Placement({}, placement.suspects, MISFIT)
    return placement


def _among_crops(
    tags: list[Region], faces: Sequence[Region], frame: Size, shown: Size, turns: list[int]
) -> Placement:
    """Try the picture at each place in the frame, and as the whole frame, which may be stale."""
    readings = []
    for turn in dict.fromkeys(turns):
        readings.append(_read([tag.upright(turn) for tag in tags], faces))
        for window in _windows(tags, frame, turned_size(shown, turn)):
            moved = [_within(tag, window).upright(turn) for tag in tags]
            readings.append(_read(moved, faces, cropped=True))
    possible = [reading for reading in readings if reading.misses == 0]
    if not possible:
        return Placement({}, readings[0].touched, CROPPED)
    # The true reading has a miss too, if the detector overlooked a face.
    most = max(len(reading.faces) for reading in possible)
    possible += [
        reading
        for reading in readings
        if reading.misses == 1 and len(reading.faces) >= max(most, 1) and reading.offset < CENTRED
    ]
    return _agreed(possible, CROPPED)


def _windows(tags: list[Region], frame: Size, size: Size) -> Iterator[Region]:
    """Yield the parts of the frame that a picture may show: at its own scale, or resized."""
    scales = {min(frame[0] / size[0], frame[1] / size[1])}
    if frame[0] == size[0] or frame[1] == size[1]:
        scales = {1}
    elif frame[0] > size[0] and frame[1] > size[1]:
        scales.add(1)
    for scale in scales:
        width = scale * size[0] / frame[0]
        height = scale * size[1] / frame[1]
        across = _centres(width, min(tag.width for tag in tags))
        down = _centres(height, min(tag.height for tag in tags))
        for x, y in product(across, down):
            yield Region("", x, y, width, height)


def _centres(side: float, least_tag: float) -> list[float]:
    """Return where a window's centre may be, about a quarter of a tag apart."""
    room = 1 - side
    steps = math.ceil(min(abs(room) / least_tag * 4, MOST_STEPS))
    return [side / 2 + room * step / max(steps, 1) for step in range(steps + 1)]


def _within(tag: Region, window: Region) -> Region:
    x = (tag.x - window.x) / window.width + 0.5
    y = (tag.y - window.y) / window.height + 0.5
    return Region(tag.name, x, y, tag.width / window.width, tag.height / window.height)


def _read(tags: list[Region], faces: Sequence[Region], cropped: bool = False) -> _Reading:
    """Pair each tag with the face that it overlaps most, unless either has a close rival."""
    overlaps = {
        (t, f): overlap
        for (t, tag), (f, face) in product(enumerate(tags), enumerate(faces))
        if (overlap := tag.agreement(face))
    }
    pairs = {}
    is_shared = False
    for (t, f), overlap in overlaps.items():
        rivals = [
            other
            for (u, g), other in overlaps.items()
            if (u == t and g != f) or (g == f and tags[u].name != tags[t].name)
        ]
        if max(rivals, default=0) < CLEAR_LEAD * overlap:
            pairs[t] = f
        elif max(rivals) <= overlap:
            is_shared = True
    met = {t for t, _ in overlaps}
    expected = [t for t, tag in enumerate(tags) if not cropped or _is_whole(tag)]
    offsets = [_offset(tags[t], faces[f]) for t, f in pairs.items()]
    return _Reading(
        faces=pairs,
        touched={f for _, f in overlaps} if is_shared else set(pairs.values()),
        misses=sum(t not in met for t in expected),
        overlap=sum(overlaps[pair] for pair in pairs.items()),
        offset=sum(offsets) / max(len(offsets), 1),
        is_shared=is_shared,
    )


def _agreed(readings: list[_Reading], doubt: str) -> Placement:
    """Keep the pairs that all the readings have."""
    common = set.intersection(*(set(reading.faces.items()) for reading in readings))
    suspects = set[int]().union(*(reading.touched for reading in readings))
    if any(len(reading.faces) > len(common) for reading in readings):
        return Placement(dict(sorted(common)), suspects, doubt)
    is_shared = any(reading.is_shared for reading in readings)
    return Placement(dict(sorted(common)), suspects, SHARED if is_shared else None)


def _is_whole(tag: Region) -> bool:
    return abs(tag.x - 0.5) + tag.width / 2 <= 0.5 and abs(tag.y - 0.5) + tag.height / 2 <= 0.5


def _offset(tag: Region, face: Region) -> float:
    across = (tag.x - face.x) / max(tag.width, face.width)
    down = (tag.y - face.y) / max(tag.height, face.height)
    return math.hypot(across, down)
