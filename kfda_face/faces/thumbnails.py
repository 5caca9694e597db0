"""Small pictures of faces, for reports."""

from PIL import Image, ImageOps

from kfda_face.base.errors import ImageError
from kfda_face.faces.face import Box
from kfda_face.media.sources import Source

SIZE = (112, 128)
MARGIN = 0.2


def thumbnail(source: Source, box: Box | None) -> Image.Image | None:
    """Return the face in `box`, or the whole frame. None if the file can no longer be read."""
    try:
        picture = source.read()
        image = picture.colour
    except ImageError:
        return None
    if box:
        scale, margin = image.width / picture.size[0], MARGIN * box.width
        first = (max(scale * (start - margin), 0) for start in box[:2])
        last = (
            scale * (start + side + margin) for start, side in zip(box[:2], box[2:], strict=True)
        )
        image = image.crop((*first, *map(min, last, image.size)))  # type: ignore[arg-type]
    return ImageOps.contain(image, SIZE)
