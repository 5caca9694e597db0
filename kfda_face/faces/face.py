"""What is known of a face at each stage: where it is, its vector, and the photo that it is in."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

from kfda_face.base.arrays import Floats, Vectors

type Doubt = Literal["too_small", "unclear"]
"""Why a face that was found cannot be judged."""


class Box(NamedTuple):
    """A rectangle in the upright photo's own pixels."""

    left: int
    top: int
    width: int
    height: int

    @classmethod
    def within(cls, frame: tuple[int, int], x0: float, y0: float, x1: float, y1: float) -> Box:
        """Round two opposite corners, and keep at least one pixel inside the frame."""
        left, top = (
            min(max(round(v), 0), side - 1) for v, side in zip((x0, y0), frame, strict=True)
        )
        right, bottom = (
            min(max(round(x1), left + 1), frame[0]),
            min(max(round(y1), top + 1), frame[1]),
        )
        return cls(left, top, right - left, bottom - top)

    def off_centre(self, frame: tuple[int, int]) -> float:
        """Return the distance between this box's centre and the frame's, in half diagonals."""
        x, y = 2 * self.left + self.width - frame[0], 2 * self.top + self.height - frame[1]
        return math.hypot(x, y) / math.hypot(*frame)


class Pose(NamedTuple):
    """A square from the brows to the chin: centre, side, and clockwise turn in radians."""

    x: float
    y: float
    size: float
    angle: float = 0.0

    @classmethod
    def filling(cls, frame: tuple[int, int], share: float = 0.9) -> Pose:
        """Return where a face usually is in a crop, if it takes this share of the short side."""
        return cls(frame[0] / 2, frame[1] * 0.55, share * min(frame))

    def share_of(self, frame: tuple[int, int]) -> float:
        """Return the square's area over the frame's."""
        return self.size**2 / math.prod(frame)

    def moved(self, right: float, down: float, grow: float = 0.0, turn: float = 0.0) -> Pose:
        """Shift along the face's own axes by shares of its size, scale by e^grow, and turn."""
        cos, sin = self.size * math.cos(self.angle), self.size * math.sin(self.angle)
        x, y = self.x + right * cos - down * sin, self.y + right * sin + down * cos
        return Pose(x, y, self.size * math.exp(grow), self.angle + turn)

    def scaled(self, factor: float) -> Pose:
        """Return the same square in an image that is `factor` times as large."""
        return Pose(self.x * factor, self.y * factor, self.size * factor, self.angle)

    def is_near(self, other: Pose) -> bool:
        """Say whether each centre lies in the other's face, and the sizes are much the same."""
        small, large = sorted((self.size, other.size))
        return large < 2 * small and math.hypot(self.x - other.x, self.y - other.y) < small / 2

    def overlaps(self, other: Pose) -> bool:
        """Say whether either centre lies in the other's face."""
        return math.hypot(self.x - other.x, self.y - other.y) < max(self.size, other.size) / 2


@dataclass(frozen=True, eq=False, slots=True)
class Detection:
    """Where a detector saw a face, in the upright photo's own pixels."""

    box: Box
    pose: Pose
    confidence: float = 1.0  # From 0 to 1, on the detector's own scale.
    landmarks: Floats | None = None  # (5, 2): the eyes, the nose and the corners of the mouth.
    doubt: Doubt | None = None

    @classmethod
    def at(cls, pose: Pose, frame: tuple[int, int], confidence: float = 1.0) -> Detection:
        """Return the detection whose box is the pose's square, set upright."""
        x, y, half = pose.x, pose.y, pose.size / 2
        return cls(Box.within(frame, x - half, y - half, x + half, y + half), pose, confidence)


@dataclass(frozen=True, eq=False, slots=True)
class Face:
    """A vector, and where in the photo it is from: None for the whole frame."""

    vector: Vectors
    detection: Detection | None = None
    time: float | None = None  # Seconds into a video.
    quality: float | None = None  # On the descriptor's own scale, where it has one.
    sketch: bytes = b""  # The face very small, to tell the copies of one shot.

    @property
    def box(self) -> Box | None:
        """The face's rectangle; None for the whole frame."""
        return self.detection.box if self.detection else None

    @property
    def doubt(self) -> Doubt | None:
        """Why the face must not be named, if it must not."""
        return self.detection.doubt if self.detection else None


@dataclass(frozen=True, eq=False, slots=True)
class Scan:
    """The faces in one photo, from left to right, or why it could not be read.

    A video's faces come frame by frame. If it is cut short, it has both faces and an error.
    """

    file: str
    faces: tuple[Face, ...] = ()
    size: tuple[int, int] = (0, 0)
    digest: str = ""  # Only for labelled samples.
    error: str | None = None
    sketch: Vectors | None = None  # Only if asked for; see `media.near_duplicates`.
    tagged: bool = False  # Whether it holds only the face that somebody tagged.
    embeds_tags: bool | None = None  # Whether the file may hold tagged faces; None if unknown.
    taken: str | None = None  # When, by the camera's clock, as in 2019-07-14T15:30:00.
    fingerprint: bytes = b""  # The picture at 8x8 in grey, by which an answer finds its photo.

    @property
    def identity(self) -> str:
        """What two samples share if they are one: the photo and, if it was tagged, the face."""
        if self.tagged and self.faces:
            return f"{self.digest} {self.faces[0].box}"
        return self.digest

    @property
    def central(self) -> int:
        """The index of the face nearest the centre."""
        offsets = [face.box.off_centre(self.size) if face.box else 0 for face in self.faces]
        return offsets.index(min(offsets))
