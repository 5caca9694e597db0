"""What goes into a judgement besides the faces, and what comes out. People are numbers here."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from kfda_face.base.arrays import Floats, Indices, Mask, Vectors
from kfda_face.faces.face import Doubt

NOBODY = -1

type Reason = Doubt | Literal["below_threshold", "name_taken", "too_close", "rejected", "ignored"]
"""Why a face has no name."""


@dataclass(frozen=True)
class Constraint:
    """What the user has said about one face."""

    person: int | None = None  # It is this person.
    barred: frozenset[int] = frozenset()  # It is none of these.
    nobody: bool = False  # It is nobody to name.


type Constraints = Mapping[int, Constraint]
"""By the position of the face. Most faces have none."""


@dataclass(frozen=True, eq=False)
class Lessons:
    """The faces that the user has turned down, which count against others like them."""

    rejected: Mapping[int, Vectors] = field(default_factory=dict)  # (m, d) that are not a person.
    ignored: Vectors | None = None  # (m, d) that are nobody to name.


@dataclass(frozen=True, eq=False)
class Verdicts:
    """The decision for each of n faces."""

    scores: Floats  # (n, people) from the chain; larger is more alike.
    people: Indices  # (n,) the name that each face gets, or NOBODY.
    reasons: list[Reason | None]  # None where it gets one.
    candidates: Indices  # (n,) its name or else the likeliest that is not barred; or NOBODY.
    margins: Floats  # (n,) by how many powers of ten that name stands; below 0 if it fails.
    settled: Mask  # (n,) whether the user has given its name, or said that it is nobody.
