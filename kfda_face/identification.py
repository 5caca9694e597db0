"""Name the faces in photos."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import groupby
from typing import Any, Literal, TypeAlias

import numpy as np

from kfda_face.arrays import Floats, Mask, Vectors
from kfda_face.errors import DataError, SettingError, suggest
from kfda_face.faces.folders import is_excluded, walk
from kfda_face.faces.geometry import Box
from kfda_face.faces.listing import Skipped
from kfda_face.faces.scanning import Scan, Scanner, Source
from kfda_face.model import Model
from kfda_face.model_file import load
from kfda_face.storage import DEFAULT_MODEL
from kfda_face.survey import average_of, scanner_for
from kfda_face.text import person_name
from kfda_face.workers import Workers

PathLike: TypeAlias = str | os.PathLike[str]
Status: TypeAlias = Literal["known", "unknown", "no_face", "error"]

BATCH = 256
LONGEST_WAIT = 0.1
"""Faces are scored together for speed, but a record is held back no more seconds than this."""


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
    """

    def __init__(
        self,
        model: Model | PathLike = DEFAULT_MODEL,
        *,
        top: int = 1,
        closed_set: bool = False,
        claim: str | None = None,
        find_faces: str | None = None,
        workers: Workers | None = None,
    ) -> None:
        if top < 1:
            raise SettingError(f"'top' cannot be {top}.", "Give 1 or more.")
        self.model = as_model(model)
        self._top, self._closed_set, self._workers = top, closed_set, workers or Workers()
        self._claim = (
            None if claim is None else self.model.people.index(enrolled(self.model, claim))
        )
        self._scanner = scanner_of(self.model, find_faces)

    def __call__(self, photos: PathLike | Iterable[PathLike]) -> Iterator[Match]:
        """Yield a record for each face in these files and folders, in order, when it is ready."""
        found = expand(photos, self.model.settings.exclude)
        scans = self._workers.map(_Reader(self._scanner), found, "photo")
        for batch in _batches(scans):
            yield from self._matches(batch)

    def _matches(self, scans: list[Scan]) -> Iterator[Match]:
        faces = [face.descriptor for scan in scans for face in scan.faces]
        verdicts = zip(*judge(self.model, np.array(faces)), strict=True) if faces else iter(())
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


def identify(
    photos: PathLike | Iterable[PathLike], model: Model | PathLike = DEFAULT_MODEL, **options: Any
) -> list[Match]:
    """Return a record for each face in these files and folders. See `Identifier` for options."""
    return list(Identifier(model, **options)(photos))


def verify(
    name: str,
    photos: PathLike | Iterable[PathLike],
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


def judge(model: Model, descriptors: Vectors) -> tuple[Floats, Mask]:
    """Return (faces, people) scores, and whether each face's best match passes the threshold."""
    scores = model.recogniser.score(descriptors)
    return scores, model.threshold.judge(model.recogniser, descriptors, scores)


def rounded(score: float) -> float:
    """Keep the digits of a score that mean something."""
    return float(f"{score:.6g}")


def as_model(model: Model | PathLike) -> Model:
    """Load a model, unless it is loaded."""
    return model if isinstance(model, Model) else load(model)


def enrolled(model: Model, name: str) -> str:
    """Return the model's spelling of a name, or raise an error that offers the nearest."""
    if person_name(name) not in model.photo_counts:
        raise DataError(f"Nobody named '{name}' is enrolled.", suggest(name, model.people))
    return person_name(name)


def scanner_of(model: Model, find_faces: str | None = None) -> Scanner:
    """Return the scanner that prepares a probe as the model's own photos were prepared."""
    settings = model.settings
    settings = replace(settings, find_faces=find_faces) if find_faces else settings
    average = average_of(model.descriptors) if model.framing.crop_size else None
    return scanner_for(settings, model.framing, average)


def paths_in(given: PathLike | Iterable[PathLike]) -> list[str]:
    """Accept one path or several."""
    several = [given] if isinstance(given, str | os.PathLike) else given
    return [os.fspath(path) for path in several]


def expand(photos: PathLike | Iterable[PathLike], exclude: Sequence[str]) -> list[str | Skipped]:
    """Replace each folder by the images in it. A file that is named is never passed over."""
    found: list[str | Skipped] = []
    for given in paths_in(photos):
        if not os.path.isdir(given):
            found.append(given)
            continue
        inside = [
            item
            for item in walk(given)
            if isinstance(item, Skipped) or not is_excluded(os.path.relpath(item, given), exclude)
        ]
        found += inside or [Skipped(given, "There are no images in this folder. Check the path.")]
    return found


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
