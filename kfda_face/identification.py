"""Name the faces in photos."""

import os
import time
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from itertools import groupby
from typing import Any, Literal, TypeAlias

import numpy as np

from kfda_face.arrays import Floats
from kfda_face.errors import SettingError
from kfda_face.faces.geometry import Box
from kfda_face.faces.listing import Skipped
from kfda_face.faces.paths import PathLike, Paths, expand
from kfda_face.faces.scanning import Scan, Scanner, Source
from kfda_face.model import Model
from kfda_face.model_file import as_model
from kfda_face.storage import DEFAULT_MODEL
from kfda_face.survey import scanner_of
from kfda_face.workers import Workers

Status: TypeAlias = Literal["known", "unknown", "no_face", "error"]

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

    def to_mapping(self) -> dict[str, Any]:
        """Return the record that `--format json` prints."""
        return vars(self) | {"candidates": [asdict(candidate) for candidate in self.candidates]}


class Identifier:
    """A model made ready to answer, for callers that ask many times.

    top: candidates to list. closed_set: name every face, however unlike.
    claim: give this person's score, and accept nobody else.
    output: a folder not to search, because the caller writes to it.
    """

    def __init__(
        self,
        model: Model | PathLike = DEFAULT_MODEL,
        *,
        top: int = 1,
        closed_set: bool = False,
        claim: str | None = None,
        find_faces: str | None = None,
        output: str | None = None,
        workers: Workers | None = None,
    ) -> None:
        if top < 1:
            raise SettingError(f"'top' cannot be {top}.", "Give 1 or more.")
        self.model, self._output = as_model(model), output
        self._top, self._closed_set, self._workers = top, closed_set, workers or Workers()
        self._claim = None if claim is None else self.model.people.index(self.model.spelling(claim))
        self._scanner = scanner_of(self.model, find_faces)

    def __call__(self, photos: Paths) -> Iterator[Match]:
        """Yield a record for each face in these files and folders, in order, when it is ready."""
        found = expand(photos, self.model.settings.exclude, self._output)
        scans = self._workers.map(
            _Reader(self._scanner), found, "photo", self._scanner.least_seconds
        )
        for batch in _batches(scans):
            yield from self._matches(batch)

    def _matches(self, scans: list[Scan]) -> Iterator[Match]:
        faces = [face.descriptor for scan in scans for face in scan.faces]
        verdicts = zip(*self.model.judge(np.array(faces)), strict=True) if faces else iter(())
        for scan in scans:
            if not scan.faces:
                yield Match(scan.file, "error" if scan.error else "no_face", error=scan.error)
            for face, (scores, accepted) in zip(scan.faces, verdicts, strict=False):
                yield self._match(scan.file, face.box, scores, accepted or self._closed_set)

    def _match(self, file: str, box: Box | None, scores: Floats, accepted: bool) -> Match:
        order = np.argsort(-scores, kind="stable")[: self._top].tolist()
        candidates = [Candidate(self.model.people[j], rounded(scores[j])) for j in order]
        person = order[0] if self._claim is None else self._claim
        if accepted and person == order[0]:
            return Match(file, "known", candidates[0].name, candidates[0].score, box, candidates)
        return Match(file, "unknown", None, rounded(scores[person]), box, candidates)


def identify(photos: Paths, model: Model | PathLike = DEFAULT_MODEL, **options: Any) -> list[Match]:
    """Return a record for each face in these files and folders. See `Identifier` for options."""
    return list(Identifier(model, **options)(photos))


def verify(
    name: str,
    photos: Paths,
    model: Model | PathLike = DEFAULT_MODEL,
    *,
    workers: Workers | None = None,
) -> list[Match]:
    """Return, for each photo, the record of the face that is most like `name`."""
    matches = Identifier(model, claim=name, workers=workers)(photos)
    return [
        max(faces, key=lambda match: (match.status == "known", match.score or 0))
        for _, faces in groupby(matches, key=lambda match: match.file)
    ]


def rounded(score: float) -> float:
    """Keep the digits of a score that mean something."""
    return float(f"{score:.6g}")


class _Reader:
    """Scans a path, or passes on the reason why there is none."""

    def __init__(self, scanner: Scanner) -> None:
        self._scanner, self._folder = scanner, os.getcwd()

    def __call__(self, item: str | Skipped) -> Scan:
        if isinstance(item, Skipped):
            return Scan(item.file, error=item.reason)
        return self._scanner(Source(item, os.path.join(self._folder, item)))


def _batches(scans: Iterable[Scan]) -> Iterator[list[Scan]]:
    batch: list[Scan] = []
    due = time.monotonic() + LONGEST_WAIT
    for scan in scans:
        batch.append(scan)
        if len(batch) == BATCH or time.monotonic() >= due:
            yield batch
            batch, due = [], time.monotonic() + LONGEST_WAIT
    yield batch
