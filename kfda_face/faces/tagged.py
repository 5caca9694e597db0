"""Which of the faces in a photo a tag is about."""

from collections.abc import Sequence

from kfda_face.base.errors import ImageError
from kfda_face.faces.face import Detection, Pose
from kfda_face.faces.scanning import Scanner
from kfda_face.media.pictures import Picture
from kfda_face.media.xmp.regions import Size, same_shape
from kfda_face.media.xmp.statements import Statements, regions_of
from kfda_face.media.xmp.tags import TaggedRegion

_REMEDY = "Tag it again in your photo library."


def tagged_face(
    scanner: Scanner, picture: Picture, region: TaggedRegion, found: Sequence[Detection] | None
) -> list[Detection]:
    """Return the detection that a tag means, if any. found: the photo's faces, if known.

    Raises an `ImageError` if the faces leave open which of them it means.
    """
    if scanner.descriptor.traits.detector is None:
        raise ImageError("This descriptor cannot cut out a tagged face.", "Use another.")
    if scanner.detector is None:
        return [_taken_on_trust(region, picture.size)]
    detections = found or scanner.detect(picture)
    faces = regions_of([detection.box for detection in detections], picture.size)
    statements = Statements(region.tags, faces)
    meant = [detections[face] for face, tag in statements.tagged.items() if tag == region]
    if not meant and region.name in statements.doubts:
        doubt = statements.doubts[region.name]
        raise ImageError(f"It is unclear which face is {region.name}. {doubt}", _REMEDY)
    return meant[:1]


def _taken_on_trust(region: TaggedRegion, size: Size) -> Detection:
    """Return the tag's own square, unless the photo has another shape than its tags are for."""
    tags = region.tags
    frames = (tag_list.frame for tag_list in tags.lists if tag_list.frame)
    if not all(same_shape(frame, tags.header.stored_size) for frame in frames):
        raise ImageError("It was cropped or turned after it was tagged.", _REMEDY)
    width, height = size
    side = (region.width * width * region.height * height) ** 0.5
    return Detection.at(Pose(region.x * width, region.y * height, side), size)
