"""Follow people through a video, so that a long stay is no more tries at the threshold than one.

A track is all the faces that seem to show one person. A run is a face followed from each frame to
the next, which is much surer: a lookalike may share a person's track, but hardly their run.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np

from kfda_face.base.arrays import Floats, Indices, numbered, repeated
from kfda_face.core.linkage import average_linkage
from kfda_face.core.open_set.similarity import directions
from kfda_face.faces.descriptors import Traits
from kfda_face.faces.face import Face
from kfda_face.gallery.judging.clustering import Clustering, members_of
from kfda_face.gallery.judging.verdicts import NOBODY, Verdicts

WINDOW = 500
"""About this many faces are clustered at once, so that the time grows as the length does."""
STEP = 0.45
"""From one frame to the next, a face moves by at most this share of the prior's distance."""
NEAR_MISS = -2.0
"""A face with a margin above this takes the name of its run."""


def tracks_of(faces: Sequence[Face], traits: Traits) -> list[Indices]:
    """Return the positions of each track's faces, the most typical first. Faces are in order."""
    frames = numbered(face.time for face in faces)
    windows = np.searchsorted(frames, frames) // WINDOW
    lenient = replace(traits, sharp_quality=None)  # A video may have no sharp face at all.
    pieces: list[Indices] = []
    for rows in members_of(windows):
        clustering = Clustering([faces[row] for row in rows.tolist()], frames[rows], lenient)
        pieces += [rows[piece] for piece in clustering.complete(clustering.members())]
    if not pieces or not windows.any():
        return pieces

    vectors = traits.directions(np.array([face.vector for face in faces]))
    means = np.array([vectors[piece].mean(axis=0) for piece in pieces])
    piece_of = np.repeat(np.arange(len(pieces)), [len(piece) for piece in pieces])
    together = {
        pair
        for places in repeated(frames[np.concatenate(pieces)].tolist())
        for pair in combinations(piece_of[places].tolist(), 2)
    }
    apart = np.array(sorted(together), np.intp).reshape(-1, 2)
    labels = average_linkage(means, traits.strangers.same_person, apart)
    return [
        np.concatenate(sorted((pieces[number] for number in numbers), key=len, reverse=True))
        for numbers in members_of(labels)
    ]


def follow(faces: Sequence[Face], stills: Verdicts, traits: Traits) -> Verdicts:
    """Revise the verdicts that the faces of a video got as stills, a run at a time."""
    frames = numbered(face.time for face in faces)
    tracks = tracks_of(faces, traits)
    track_of = np.full(len(faces), len(tracks))
    for number, track in enumerate(tracks):
        track_of[track] = number
    track_names = [*(majority(stills.people[track]) for track in tracks), NOBODY]
    runs = list(_runs(faces, frames, stills.people, traits))
    runs_in_track = np.bincount([track_of[run[0]] for run in runs])

    people = np.where(stills.settled, stills.people, NOBODY)
    taken = set(zip(frames.tolist(), stills.people.tolist(), strict=True))
    for run in runs:
        name = majority(stills.people[run])
        if name == NOBODY:
            continue
        track = track_of[run[0]]
        margin = float(np.median(stills.margins[run]))
        if name == track_names[track]:
            # Odd frames of a stranger make tracks of their own, and each would be a try.
            stands = len(tracks[track]) > 1 or margin >= math.log10(len(tracks))
        else:
            stands = len(run) > 1 and margin >= math.log10(runs_in_track[track])
        if stands:
            for row in run.tolist():
                free = (frames[row], name) not in taken
                if stills.people[row] == name or (free and _nearly(stills, row, name)):
                    people[row] = name
                    taken.add((frames[row], name))
    reasons = [
        None if person != NOBODY else reason or "below_threshold"
        for person, reason in zip(people.tolist(), stills.reasons, strict=True)
    ]
    return replace(stills, people=people, reasons=reasons)


def majority(people: Indices) -> int:
    """Return the name that more than half of some faces have, or NOBODY."""
    ((person, votes),) = Counter(people.tolist()).most_common(1)
    return int(person) if 2 * votes > len(people) else NOBODY


def _nearly(stills: Verdicts, row: int, name: int) -> bool:
    missed = stills.reasons[row] in ("below_threshold", "too_close")
    return bool(missed and stills.candidates[row] == name and stills.margins[row] > NEAR_MISS)


def _runs(
    faces: Sequence[Face], frames: Indices, people: Indices, traits: Traits
) -> Iterator[Indices]:
    """Yield the positions of each run's clear faces. A run ends where the name changes."""
    vectors = directions(np.array([face.vector for face in faces]), traits.mirror)
    least = 1 - STEP * traits.strangers.distance
    run_of = np.arange(len(faces))
    names = people.copy()  # The last that each face's run was given.
    for before, after in pairwise(members_of(frames)):
        for one, other in _mutually_nearest(vectors[before] @ vectors[after].T, least):
            earlier = before[one]
            later = after[other]
            if names[later] == NOBODY:
                names[later] = names[earlier]
            if names[earlier] in (NOBODY, names[later]):
                run_of[later] = run_of[earlier]
    clear = np.flatnonzero([face.doubt is None for face in faces])
    return (clear[run] for run in members_of(run_of[clear]))


def _mutually_nearest(similarities: Floats, least: float) -> Iterator[tuple[int, int]]:
    rows = similarities.argmax(axis=0)
    for row, column in enumerate(similarities.argmax(axis=1).tolist()):
        if rows[column] == row and similarities[row, column] >= least:
            yield row, column
