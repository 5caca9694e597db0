"""A camera RAW file as the preview that the camera put in it. Needs the [raw] extra."""

import io
from contextlib import suppress
from typing import TYPE_CHECKING, BinaryIO

from PIL import ExifTags, Image

from kfda_face.base.errors import ImageError
from kfda_face.media.formats import require

if TYPE_CHECKING:
    from rawpy._rawpy import RawPy

ENOUGH_SIDE = 1600
"""A preview with a side this long, or half the sensor's, is as good as the photo."""
_ORIENTATION_OF_FLIP = (1, 2, 4, 3, 5, 8, 6, 7)  # LibRaw numbers them in its own way.


def open_raw(file: BinaryIO) -> Image.Image:
    """Return the photo as it is stored, with the RAW file's orientation, date and XMP."""
    require("raw")
    import rawpy

    file.seek(0)
    try:
        with rawpy.imread(file) as raw:
            flip = raw.sizes.flip
            image = _preview(raw) or _developed(raw)
    except rawpy.LibRawError:
        problem = "It is a camera RAW file that is damaged, or from a camera that is not known."
        raise ImageError(problem, "Export it as JPEG.") from None
    _copy_tags(file, image)
    image.getexif()[ExifTags.Base.Orientation] = _ORIENTATION_OF_FLIP[flip % 8]
    return image


def _preview(raw: RawPy) -> Image.Image | None:
    import rawpy

    try:
        content = raw.extract_thumb().data
    except rawpy.LibRawNoThumbnailError, rawpy.LibRawUnsupportedThumbnailError:
        return None
    if isinstance(content, bytes):
        image: Image.Image = Image.open(io.BytesIO(content), formats=("JPEG",))
    else:
        image = Image.fromarray(content)
    sensor_side = max(raw.sizes.width, raw.sizes.height)
    return image if max(image.size) >= min(ENOUGH_SIDE, sensor_side // 2) else None


def _developed(raw: RawPy) -> Image.Image:
    half = max(raw.sizes.width, raw.sizes.height) >= 2 * ENOUGH_SIDE
    return Image.fromarray(raw.postprocess(half_size=half, use_camera_wb=True, user_flip=0))


def _copy_tags(file: BinaryIO, image: Image.Image) -> None:
    """Most RAW formats are TIFFs, with tags that their previews lack."""
    with suppress(Exception):  # Pillow's parser fails with many kinds of exception.
        file.seek(0)
        tags = Image.Exif()
        tags.load_from_fp(file)
        if packet := tags.get(ExifTags.Base.XMLPacket):
            image.info["xmp"] = packet.encode() if isinstance(packet, str) else bytes(packet)
        camera = tags.get_ifd(ExifTags.IFD.Exif)
        original = ExifTags.Base.DateTimeOriginal
        if date := camera.get(original, tags.get(original)):
            image.getexif()[original] = date
