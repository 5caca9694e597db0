"""Name the faces in scans."""

import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from kfda_face.base.arrays import Floats, Mask, Vectors, numbered
from kfda_face.base.errors import SettingError
from kfda_face.core.open_set.similarity import similarity
from kfda_face.faces.face import Box, Doubt, Face, Scan
from kfda_face.gallery.clustering import Clustering, majority
from kfda_face.gallery.model import Model
from kfda_face.settings.schema import check

type Status = Literal["known", "unknown", "no_face", "error"]
type Reason = Doubt | Literal["below_threshold", "somebody_else"]

BATCH = 1024
LONGEST_WAIT = 0.1
"""Faces are scored together for speed, in batches that close after this many seconds."""


@dataclass(frozen=True)
class Candidate:
    """An enrolled person, and how alike a face is to them."""

    name: str
    score: float


@dataclass(frozen=True)
class Match:
    """The answer for one face, or for a file that gave none."""

    file: str
    status: Status
    name: str | None = None
    score: float | None = None
    box: Box | None = None
    candidates: list[Candidate] = field(default_factory=list)
    error: str | None = None
    width: int | None = None  # Of the upright picture, as is `height`.
    height: int | None = None
    reason: Reason | None = None  # Why the status is "unknown".
    time: float | None = None  # Seconds into a video.

    def to_mapping(self) -> dict[str, Any]:
        """Return the record that `--format json` prints."""
        return vars(self) | {"candidates": [dict(vars(one)) for one in self.candidates]}


class Matcher:
    """Turns scans into records. It reads no files; `Identifier` explains the arguments."""

    def __init__(
        self,
        model: Model,
        *,
        top: int = 1,
        closed_set: bool = False,
        false_accept: float | None = None,
        claim: str | None = None,
    ) -> None:
        if top < 1:
            raise SettingError(f"'top' cannot be {top}.", "Give 1 or more.")
        if false_accept is not None:
            check({"false_accept": false_accept})
        self._model, self._top, self._closed_set = model, top, closed_set
        self._false_accept = false_accept
        self._rate = false_accept or model.settings.false_accept
        self._claim = None if claim is None else model.people.index(model.spelling(claim))

    def __call__(self, scans: Iterable[Scan]) -> Iterator[list[Match]]:
        """Yield each file's records together, in order. There is always at least one."""
        for batch in _batches(scans):
            stills = [face for scan in batch if not _is_video(scan) for face in scan.faces]
            verdicts = self._verdicts(stills)
            for scan in batch:
                own = self._video_verdicts(scan.faces) if _is_video(scan) else verdicts
                matches = [self._match(scan, *both) for both in zip(scan.faces, own, strict=False)]
                if scan.error:
                    matches.append(Match(scan.file, "error", error=scan.error))
                yield matches or [Match(scan.file, "no_face", **_size(scan))]

    def may_be(self, people: Collection[str], vectors: Vectors) -> Mask:
        """Say which faces (n, d) would pass as one of these people, without scoring them."""
        model, traits = self._model, self._model.settings.describer.traits
        passing = np.full(len(vectors), self._closed_set)
        for name in () if self._closed_set else people:
            theirs = model.vectors[[photo.person == name for photo in model.photos]]
            alike = similarity(vectors, theirs, traits.mirror).max(axis=1)
            if len(near := np.flatnonzero(alike >= traits.strangers.least_similarity - 1e-3)):
                person = np.full(len(near), model.people.index(name))
                passing[near] |= model.threshold.accepts(vectors[near], person, self._rate)
        return passing

    def _verdicts(self, faces: Sequence[Face]) -> Iterator[tuple[Floats, bool]]:
        if faces:
            vectors = np.array([face.vector for face in faces])
            yield from zip(*self._model.judge(vectors, self._false_accept), strict=True)

    def _video_verdicts(self, faces: Sequence[Face]) -> Iterator[tuple[Floats, bool]]:
        """Give each person in a video one try at the threshold, however long they are seen.

        The faces are clustered into tracks, and a track is named if most of its faces are. A
        stranger may be split over several, so with k tracks each is judged at false_accept / k.
        """
        traits = self._model.settings.describer.traits
        clustering = Clustering(faces, numbered(face.time for face in faces), traits)
        tracks, vectors = clustering.members(), np.array([face.vector for face in faces])
        scores, passed = self._model.judge(vectors, self._rate / max(len(tracks), 1))
        best, accepted = scores.argmax(axis=1), np.zeros(len(faces), bool)
        for track, whole in zip(tracks, clustering.complete(tracks), strict=True):
            accepted[whole] = best[whole] == majority(best[track], passed[track])
        return zip(scores, accepted, strict=True)

    def _match(self, scan: Scan, face: Face, verdict: tuple[Floats, bool]) -> Match:
        scores, accepted = verdict
        ranked = (-scores).argsort(kind="stable") if self._top > 1 else [scores.argmax()]
        order = list(ranked[: self._top])
        candidates = [Candidate(self._model.people[j], rounded(scores[j])) for j in order]
        person = order[0] if self._claim is None else self._claim
        reason: Reason | None = None
        if not self._closed_set:
            reason = face.doubt or (None if accepted else "below_threshold")
        if person != order[0]:
            reason = reason or "somebody_else"
        return Match(
            scan.file,
            "unknown" if reason else "known",
            name=None if reason else candidates[0].name,
            score=candidates[0].score if person == order[0] else rounded(scores[person]),
            box=face.box,
            candidates=candidates,
            reason=reason,
            time=face.time,
            **_size(scan),
        )


def _size(scan: Scan) -> dict[str, Any]:
    return {"width": scan.size[0], "height": scan.size[1]}


def _is_video(scan: Scan) -> bool:
    return bool(scan.faces) and scan.faces[0].time is not None


def rounded(score: float) -> float:
    """Keep the digits of a score that mean something."""
    return float(f"{score:.6g}")


def _batches(scans: Iterable[Scan]) -> Iterator[list[Scan]]:
    batch: list[Scan] = []
    due = time.monotonic() + LONGEST_WAIT
    for scan in scans:
        batch.append(scan)
        if len(batch) == BATCH or time.monotonic() >= due:
            yield batch
            batch, due = [], time.monotonic() + LONGEST_WAIT
    yield batch
