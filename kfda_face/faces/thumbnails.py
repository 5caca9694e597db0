"""Small pictures of faces, for reports and to train on."""

import math
from collections.abc import Sequence
from contextlib import closing

from PIL import Image, ImageOps

from kfda_face.base.errors import ImageError
from kfda_face.faces.face import Box, Face
from kfda_face.media.pictures import DETAIL, Picture
from kfda_face.media.sources import Source
from kfda_face.media.videos import frames_of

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
        image = image.crop((*first, *map(min, last, image.size, strict=True)))  # type: ignore[arg-type]
    return ImageOps.contain(image, SIZE)


def portraits(source: Source, faces: Sequence[Face], side: int, span: float) -> list[Image.Image]:
    """Return a square around each face in one photo or video frame; none if it cannot be read.

    side: in pixels. span: in face sizes. A face that lies on its side or head is set upright.
    """
    try:
        if (time := faces[0].time) is None:
            picture = source.read()
        else:
            with closing(frames_of(str(source.path), time)) as frames:
                picture = Picture(next(frames)[1])
        return [_portrait(picture, face, side, span) for face in faces]
    except ImageError:
        return []


def _portrait(picture: Picture, face: Face, side: int, span: float) -> Image.Image:
    if face.detection is None:
        return ImageOps.pad(picture.colour, (side, side))
    x, y, size, angle = face.detection.pose
    detail = DETAIL  # Doubled, so that the faces of one photo share a few decodes.
    while detail < max(picture.size) and 2 * span * size * detail < side * max(picture.size):
        detail *= 2
    image = picture.decode("RGB", detail)
    x, y, reach = (image.width / picture.size[0] * value for value in (x, y, span * size / 2))
    cut = image.crop((x - reach, y - reach, x + reach, y + reach)).resize((side, side))
    cut.info.clear()  # Pillow would carry over a JPEG's comment.
    return cut.rotate(90 * round(angle / (math.pi / 2)))
