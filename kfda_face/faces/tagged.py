"""Which of the faces in a photo a tag is about."""

from collections.abc import Sequence

from kfda_face.base.errors import ImageError
from kfda_face.faces.face import Detection, Pose
from kfda_face.faces.scanning import Scanner
from kfda_face.media.pictures import Picture
from kfda_face.media.xmp.regions import Region


def tagged_face(
    scanner: Scanner, picture: Picture, region: Region, found: Sequence[Detection] | None
) -> list[Detection]:
    """Return the detection that best fits a tag, if any does. found: the faces, if known."""
    width, height = picture.size
    if scanner.descriptor.traits.detector is None:
        raise ImageError("This descriptor cannot cut out a tagged face.", "Use another.")
    if scanner.detector is None:
        side = (region.width * width * region.height * height) ** 0.5
        return [Detection.at(Pose(region.x * width, region.y * height, side), picture.size)]

    def fit(detection: Detection) -> float:
        return region.agreement(Region.around("", detection.box, picture.size))

    fitting = filter(fit, found or scanner.detect(picture))
    return sorted(fitting, key=fit, reverse=True)[:1]
