"""The record of a face, as `identify` and `verify` give it."""

from dataclasses import dataclass, field
from typing import Any, Literal

from kfda_face.faces.face import Box
from kfda_face.gallery.judging.verdicts import Reason

type Status = Literal["known", "unknown", "no_face", "error"]


@dataclass(frozen=True, slots=True)
class Candidate:
    """An enrolled person, and how alike a face is to them."""

    name: str
    score: float


@dataclass  # Not frozen, which would make a record cost five times as much.
class Match:
    """The record of one face, or of a file that gave none."""

    file: str
    status: Status
    name: str | None = None
    score: float | None = None
    box: Box | None = None
    candidates: list[Candidate] = field(default_factory=list)
    error: str | None = None
    width: int | None = None  # Of the upright picture, as is `height`.
    height: int | None = None
    reason: Reason | Literal["somebody_else"] | None = None  # Why the status is "unknown".
    time: float | None = None  # Seconds into a video.
    face: int | None = None  # The number that `enroll` and `reject` take, from 1.
    named_by: Literal["user", "model"] | None = None
    taken: str | None = None  # As in 2019-07-14T15:30:00.

    def __hash__(self) -> int:
        return hash((self.file, self.face, self.name))

    def to_mapping(self) -> dict[str, Any]:
        """Return the record that `--format json` prints."""
        candidates = [{"name": one.name, "score": one.score} for one in self.candidates]
        return vars(self) | {"candidates": candidates}
