"""Whether a gallery holds crops or whole photos, and the scanner that follows from that."""

from dataclasses import dataclass

from kfda_face.base.arrays import Vectors
from kfda_face.faces.crop_scanning import CropScanner, average_of
from kfda_face.faces.descriptors import Descriptor
from kfda_face.faces.descriptors.crops import CropDescriptor
from kfda_face.faces.scanning import PhotoScanner, Scanner


@dataclass(frozen=True)
class Framing:
    """Whether a gallery holds crops, described whole, or photos, in which faces are found."""

    crop_size: tuple[int, int] | None = None  # The usual width and height; None for photos.

    @property
    def kind(self) -> str:
        """Either "crops" or "photos"."""
        return "crops" if self.crop_size else "photos"

    def scanner(
        self,
        descriptor: Descriptor,
        find_faces: str,
        gallery: Vectors,
        *,
        min_face: int | None = None,
        training: bool = False,
    ) -> Scanner:
        """Return the scanner that prepares an image as the `gallery`'s (n, d) were prepared.

        training: whether its faces are to be enrolled, so that a large image must show one.
        """
        if self.crop_size is None or not isinstance(descriptor, CropDescriptor):
            return PhotoScanner(descriptor, find_faces, min_face)
        return CropScanner(
            descriptor,
            find_faces,
            min_face,
            size=self.crop_size,
            average=average_of(gallery) if len(gallery) else None,
            training=training,
        )
