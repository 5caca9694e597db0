"""Small pictures of faces, for reports and to train on."""

import math
from collections.abc import Sequence
from contextlib import closing

import numpy as np
from PIL import Image, ImageOps

from kfda_face.base.errors import ImageError
from kfda_face.faces.face import Box, Detection, Face, Pose
from kfda_face.media.frames import frames_of
from kfda_face.media.pictures import DETAIL, Picture
from kfda_face.media.sources import Source

SIDE = 112
SPAN = 1.5


def picture_at(source: Source, time: float | None) -> Picture:
    """Return a photo, or a video's frame at this time. Raises an `ImageError` if there is none."""
    content = source.content
    if time is None or not isinstance(content, str | bytes):
        return source.read()
    with closing(frames_of(content, time)) as frames:
        return next(frames)[1]


def portraits(
    source: Source, faces: Sequence[Face], side: int = SIDE, span: float = SPAN
) -> list[Image.Image]:
    """Return a square around each face in one photo or video frame; none if it cannot be read.

    side: in pixels. span: in face sizes. A face that lies on its side or head is set upright.
    """
    try:
        picture = picture_at(source, faces[0].time)
        return [_portrait(picture, face, side, span) for face in faces]
    except ImageError:
        return []


def thumbnail(source: Source, box: Box | None) -> Image.Image | None:
    """Return the portrait of the face in `box`, or of the whole frame, if it can be read."""
    detection = None
    if box:
        pose = Pose(box.left + box.width / 2, box.top + box.height / 2, box.width)
        detection = Detection(box, pose)
    return next(iter(portraits(source, [Face(np.empty(0), detection)])), None)


def _portrait(picture: Picture, face: Face, side: int, span: float) -> Image.Image:
    if face.detection is None:
        return ImageOps.pad(picture.colour, (side, side))
    x, y, size, angle = face.detection.pose
    detail = DETAIL  # Doubled, so that the faces of one photo share a few decodes.
    while detail < max(picture.size) and 2 * span * size * detail < side * max(picture.size):
        detail *= 2
    image = picture.decode("RGB", detail)
    x, y, size, _ = face.detection.pose.scaled(image.width / picture.size[0])
    reach = span * size / 2
    crop = image.crop((x - reach, y - reach, x + reach, y + reach)).resize((side, side))
    crop.info.clear()  # Pillow would carry over a JPEG's comment.
    return crop.rotate(90 * round(angle / (math.pi / 2)))
