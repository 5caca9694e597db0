"""Name the faces in photos."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np

from kfda_face.base.arrays import Floats
from kfda_face.base.errors import SettingError
from kfda_face.base.workers import Workers
from kfda_face.faces.face import Box, Doubt, Face, Scan
from kfda_face.gallery.model import Model
from kfda_face.gallery.model_file import as_model
from kfda_face.gallery.storage import DEFAULT_MODEL
from kfda_face.media.sources import PathLike, Photos, sources_of
from kfda_face.settings.schema import Settings, check

Status: TypeAlias = Literal["known", "unknown", "no_face", "error"]
Reason: TypeAlias = Doubt | Literal["below_threshold", "somebody_else"]

BATCH = 256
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

    def to_mapping(self) -> dict[str, Any]:
        """Return the record that `--format json` prints."""
        return vars(self) | {"candidates": [asdict(candidate) for candidate in self.candidates]}


class Identifier:
    """A model made ready to answer, for callers that ask many times.

    Args:
        model: A model, or the path of one.
        top: How many candidates to list for each face.
        closed_set: Name every face, however unlike everybody it is.
        false_accept: The share of strangers that may be named; by default as in training.
        claim: Give this person's score, and accept nobody else.
        find_faces: "auto", "always" or "never"; by default as in training.
        min_face: The narrowest face to look for, in pixels; by default the detector's usual.
        outputs: Folders not to search, because the caller writes to them.
        workers: Where the work runs; by default on every core.

    Example:
        >>> identifier = Identifier("model.kfda")
        >>> [match.name for match in identifier("photo.jpg")]
        ['alice', None]
    """

    def __init__(
        self,
        model: Model | PathLike = DEFAULT_MODEL,
        *,
        top: int = 1,
        closed_set: bool = False,
        false_accept: float | None = None,
        claim: str | None = None,
        find_faces: str | None = None,
        min_face: int | None = None,
        outputs: Sequence[str] = (),
        workers: Workers | None = None,
    ) -> None:
        if top < 1:
            raise SettingError(f"'top' cannot be {top}.", "Give 1 or more.")
        if false_accept is not None:
            check({"false_accept": false_accept})
        self._false_accept = false_accept
        self.model, self._outputs = as_model(model), outputs
        self._top, self._closed_set, self._workers = top, closed_set, workers or Workers()
        self._claim = None if claim is None else self.model.people.index(self.model.spelling(claim))
        self._scanner = self.model.scanner(find_faces, min_face)

    def __call__(self, photos: Photos) -> Iterator[Match]:
        """Yield a record for each face in these photos, in order, as soon as it is ready."""
        for matches in self.by_photo(photos):
            yield from matches

    def by_photo(self, photos: Photos) -> Iterator[list[Match]]:
        """Yield each photo's records together. There is always at least one."""
        # The default patterns, not the model's, which were about its training folder.
        sources = sources_of(photos, Settings.exclude, self._outputs)
        for batch in _batches(self._scanner.scan(sources, self._workers)):
            yield from self._matches(batch)

    def _matches(self, scans: list[Scan]) -> Iterator[list[Match]]:
        faces = [face.vector for scan in scans for face in scan.faces]
        verdicts = (
            zip(*self.model.judge(np.array(faces), self._false_accept), strict=True)
            if faces
            else iter(())
        )
        for scan in scans:
            matches = [self._match(scan, *face) for face in zip(scan.faces, verdicts, strict=False)]
            yield matches or [_record(scan, "error" if scan.error else "no_face")]

    def _match(self, scan: Scan, face: Face, verdict: tuple[Floats, bool]) -> Match:
        scores, accepted = verdict
        order = np.argsort(-scores, kind="stable")[: self._top].tolist()
        candidates = [Candidate(self.model.people[j], rounded(scores[j])) for j in order]
        person = order[0] if self._claim is None else self._claim
        reason: Reason | None = None
        if not self._closed_set:
            reason = face.doubt or (None if accepted else "below_threshold")
        if person != order[0]:
            reason = reason or "somebody_else"
        return _record(
            scan,
            "unknown" if reason else "known",
            name=None if reason else candidates[0].name,
            score=rounded(scores[person]),
            box=face.box,
            candidates=candidates,
            reason=reason,
        )


def _record(scan: Scan, status: Status, **answer: Any) -> Match:
    width, height = (None, None) if scan.error else scan.size
    return Match(scan.file, status, error=scan.error, width=width, height=height, **answer)


def identify(
    photos: Photos, model: Model | PathLike = DEFAULT_MODEL, **options: Any
) -> list[Match]:
    """Name the faces in photos.

    Args:
        photos: One or several files, folders, PIL images, arrays, bytes or open files.
        model: A model, or the path of one.
        **options: As for `Identifier`.

    Returns:
        A `Match` for each face, and for each photo that gave none, in order.
    """
    return list(Identifier(model, **options)(photos))


def verify(
    name: str,
    photos: Photos,
    model: Model | PathLike = DEFAULT_MODEL,
    **options: Any,
) -> list[Match]:
    """Say whether each photo shows one enrolled person. The options are those of `Identifier`.

    Returns:
        For each photo, the `Match` of the face most like `name`. Status "known" means yes.
    """
    return [
        max(faces, key=lambda match: (match.status == "known", match.score or 0))
        for faces in Identifier(model, claim=name, **options).by_photo(photos)
    ]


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
