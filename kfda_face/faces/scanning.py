"""From one file to its faces' descriptors, the same way for galleries and for probes."""

import os
from dataclasses import dataclass

from PIL import Image

from kfda_face.arrays import Floats, Vectors, likeness
from kfda_face.errors import ImageError
from kfda_face.faces import finder, learned
from kfda_face.faces.descriptors import Describer
from kfda_face.faces.geometry import Box, Pose
from kfda_face.faces.images import Picture, picture_from, read_picture

CROP_SIDE = 200
"""Training images with no longer side than this are crops, and need no detector."""
CROP_SLACK = 1.25
"""Among smaller crops, an image this many times their size gets a look all the same."""
PHOTO_SIDE = 400
"""Training images with a longer side than this must show a face."""
CROP_SHARE = 0.5
"""A lone face that covers this much of its image makes the image a crop."""
CROP_LIKENESS = 0.5
"""A frame this like a gallery's average crop is one such crop, and needs no detector."""


@dataclass(frozen=True, eq=False, slots=True)
class Source:
    """An image to read. `file` is how the user knows it."""

    file: str
    path: str = ""  # Absolute, because workers may have another current folder.
    pixels: Vectors | None = None  # In place of a path.

    @classmethod
    def at(cls, file: str) -> "Source":
        """Return the source for a path as the user gave it."""
        return cls(file, file if os.path.isabs(file) else os.path.join(os.getcwd(), file))

    def read(self, *, colour: bool = False) -> Picture:
        """Decode the image, or raise an `ImageError`."""
        if self.pixels is None:
            return read_picture(self.path, colour=colour)
        return picture_from(self.pixels, colour=colour)


@dataclass(frozen=True, eq=False, slots=True)
class Face:
    """A descriptor, and where in the photo it is from: None for the whole frame."""

    descriptor: Vectors
    box: Box | None = None


@dataclass(frozen=True, eq=False, slots=True)
class Scan:
    """What one image holds, or why it could not be read."""

    file: str
    faces: tuple[Face, ...] = ()
    size: tuple[int, int] = (0, 0)
    digest: str = ""
    error: str | None = None

    @property
    def central(self) -> int:
        """The index of the face nearest the centre."""
        offsets = [face.box.off_centre(self.size) if face.box else 0 for face in self.faces]
        return offsets.index(min(offsets))


@dataclass(frozen=True)
class Framing:
    """Whether a gallery holds crops, described whole, or photos, from which faces are cut."""

    crop_size: tuple[int, int] | None = None  # The usual width and height; None for photos.

    @property
    def kind(self) -> str:
        """Either "crops" or "photos"."""
        return "crops" if self.crop_size else "photos"


@dataclass(frozen=True, eq=False)
class Scanner:
    """Reads an image and describes its faces as a gallery's framing requires.

    While `framing` is None, each image is described as whichever it seems to be.
    """

    describer: Describer
    find_faces: str
    framing: Framing | None = None
    average: Floats | None = None  # The mean descriptor of a gallery of crops.
    training: bool = False

    def __call__(self, source: Source) -> Scan:
        """Scan one image. A bad one gives a `Scan` with an error."""
        try:
            picture = source.read(colour=self.describer.learned)
            return Scan(source.file, self._faces(picture), picture.size, picture.digest)
        except ImageError as error:
            return Scan(source.file, error=str(error))

    @property
    def least_seconds(self) -> float:
        """What one image is sure to take, where that is enough to plan by."""
        return 0.07 if self.describer.learned else 0

    def takes_whole(self, size: tuple[int, int]) -> bool:
        """Say whether an image of this size is a crop without a look, unless it joins photos."""
        crop = self.framing.crop_size if self.framing else None
        small = min(CROP_SIDE, CROP_SLACK * max(crop)) if crop else CROP_SIDE
        by_setting = {"never": True, "always": False, "auto": max(size) <= small}
        return self.describer.kind == "raw" or by_setting[self.find_faces]

    def _faces(self, picture: Picture) -> tuple[Face, ...]:
        photos = self.framing is not None and self.framing.crop_size is None
        if photos and self.find_faces == "never":
            return self._cut(picture, [Pose.filling(picture.image.size)])
        if not photos and self.takes_whole(picture.size):
            return self._whole(picture)
        if photos or self.find_faces == "always":
            return self._cut(picture, self._find(picture.image, guess=True))
        return self._crop_or_photo(picture)

    def _crop_or_photo(self, picture: Picture) -> tuple[Face, ...]:
        whole = None
        if self.average is not None and not self.describer.learned:
            whole = self._whole(picture)
            alike = likeness(whole[0].descriptor[None], self.average[None], self.describer.mirror)
            if alike[0, 0] >= CROP_LIKENESS:
                return whole
        image, large = picture.image, max(picture.size) > PHOTO_SIDE
        poses = self._find(image, guess=large)
        if not poses and large and self.training:
            return ()  # A photo whose face was missed: do not enrol its scenery.
        if not poses or (len(poses) == 1 and poses[0].share_of(image.size) >= CROP_SHARE):
            return whole or self._whole(picture)
        return self._cut(picture, poses)

    def _check_own_size(self, picture: Picture) -> None:
        wanted = (self.framing.crop_size if self.framing else None) or picture.image.size
        if picture.size != wanted:
            raise ImageError(
                "It is {}x{} pixels, where the 'raw' descriptor needs {}x{}.".format(
                    *picture.size, *wanted
                ),
                "Resize it, or use descriptor 'pixels'.",
            )

    def _whole(self, picture: Picture) -> tuple[Face, ...]:
        image = picture.image
        if self.describer.kind == "raw":
            self._check_own_size(picture)
        if not self.describer.learned:
            return (Face(self.describer.describe(image)),)
        # The network gives even noise the embedding of some face, so there must be one to see.
        unchecked = self.find_faces == "never"
        poses = [Pose.filling(image.size)] if unchecked else learned.find(image, guess=True)
        return tuple(Face(learned.embed(image, pose)) for pose in poses[:1])

    def _find(self, image: Image.Image, *, guess: bool) -> list[Pose]:
        find = learned.find if self.describer.learned else finder.find
        return find(image, guess=guess)

    def _cut(self, picture: Picture, poses: list[Pose]) -> tuple[Face, ...]:
        """Describe the faces at `poses`, from left to right."""
        image, scale = picture.image, picture.size[0] / picture.image.width
        return tuple(
            Face(self._describe(image, pose), pose.box(scale, picture.size))
            for pose in sorted(poses)
        )

    def _describe(self, image: Image.Image, pose: Pose) -> Vectors:
        if self.describer.learned:
            return learned.embed(image, pose)
        if self.framing and self.framing.crop_size and self.average is not None:
            width, height = self.framing.crop_size
            return finder.describe_as_crop(
                image, pose, self.describer, self.average, height / width
            )
        return finder.describe_aligned(image, pose, self.describer)
