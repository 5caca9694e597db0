"""From an image file, in any layout that is really met, to upright 8-bit grey or RGB pixels."""

import io
import math
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from kfda_face.base.arrays import Floats, Vectors
from kfda_face.base.errors import ImageError
from kfda_face.media.formats import require
from kfda_face.media.heic import is_cut_short, reduced_heic
from kfda_face.media.raw import open_raw

MOST_PIXELS = 250_000_000
SHORTEST_SIDE = 8

# Naming the formats keeps Pillow from handing a file to another program.
_COMMON_FORMATS = ("JPEG", "PNG", "PPM", "GIF", "BMP")
_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_JXL_STARTS = (b"\xff\x0a", b"\0\0\0\x0cJXL ")
_FULL_SCALES = (2, 255, 1023, 4095, 16383, 65535)
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def open_image(file: BinaryIO) -> Image.Image:
    """Read the header. Takes a file object because, by path, Pillow scrambles turned TIFFs."""
    start = file.read(10)
    if start.startswith(_TIFF_STARTS):
        return _open_tiff(file, start)
    if start.startswith(_JXL_STARTS):
        return _open_jxl(file)
    # Other formats make Pillow load all its plug-ins, which a stray README should not cost.
    formats: tuple[str, ...] = ("WEBP",) if start.startswith(b"RIFF") else _COMMON_FORMATS
    if start[4:8] == b"ftyp":
        from pillow_heif import register_heif_opener

        register_heif_opener()
        formats = ("AVIF", "HEIF")
    return Image.open(file, formats=formats)


def orientation_of(image: Image.Image) -> int:
    """Return the EXIF orientation, from 1 to 8. A broken block, or any other value, counts as 1."""
    try:
        # Not PNG's own method, which decodes the image in case the block comes after it.
        value = Image.Image.getexif(image).get(ExifTags.Base.Orientation)
    except Exception:  # Pillow's parser fails with many kinds of exception.
        return 1
    return int(value) if isinstance(value, int) and value in _UPRIGHT else 1


def upright_size(image: Image.Image) -> tuple[int, int]:
    """Return the width and height as the photo is shown, or refuse them."""
    width, height = image.size
    if width * height > MOST_PIXELS:
        raise ImageError(
            f"It has {width * height / 1e6:.0f} megapixels.",
            f"Scale it down to {MOST_PIXELS // 10**6} or fewer.",
        )
    if min(width, height) < SHORTEST_SIDE:
        raise ImageError(
            f"At {width}x{height} pixels it is too small to hold a face.",
            f"Use an image of at least {SHORTEST_SIDE}x{SHORTEST_SIDE}.",
        )
    turned = image.format != "TIFF" and orientation_of(image) > 4  # Pillow turns TIFFs itself.
    return (height, width) if turned else (width, height)


def decode(image: Image.Image, mode: str, detail: int) -> tuple[Image.Image, tuple[int, int]]:
    """Return the upright pixels, and the photo's own size.

    mode: "RGB" or "L", which becomes "F" for grey of more than 8 bits.
    detail: the image is reduced by the largest whole factor that keeps so long a side.
    """
    width, height = upright_size(image)
    negative = getattr(image, "tag_v2", {}).get(ExifTags.Base.PhotometricInterpretation) == 0
    image = _loaded(image, mode, max(max(width, height) // detail, 1))
    if (orientation := orientation_of(image)) != 1:
        image = image.transpose(_UPRIGHT[orientation])
    if (image.width > image.height) != (width > height):
        width, height = height, width
    factor = max(max(image.size) // detail, 1)
    if image.has_transparency_data and image.mode[0] not in "IF":
        image = _filled(image, mode, factor)
    else:
        image = _plain(image, mode, negative)
        image = image.reduce(factor) if factor > 1 else image
    extrema = np.reshape(image.getextrema(), (-1, 2))
    if (extrema[:, 0] == extrema[:, 1]).all():
        raise ImageError("The image is blank: every pixel is the same.", "Use a photo of a face.")
    return image, (width, height)


def to_byte_scale(samples: Vectors) -> Floats:
    """Scale samples of any depth to float32 from 0 to 255, by the least usual range that fits."""
    values = np.nan_to_num(samples.astype(np.float32), copy=False, posinf=0, neginf=0)
    if np.count_nonzero(np.abs(values - 0.5) > 1) <= values.size / 100:
        return np.clip(values, 0, 1) * np.float32(255)  # From 0 to 1, but for some overshoot.
    values -= values.min(initial=0)
    top = next((scale for scale in _FULL_SCALES if values.max() <= scale), values.max())
    return values * np.float32(255 / top)


def _open_tiff(file: BinaryIO, start: bytes) -> Image.Image:
    """Open a TIFF. Most RAW formats are TIFFs too, which begin with a small preview."""
    if start[8:] == b"CR":
        return open_raw(file)
    try:
        image = Image.open(file, formats=("TIFF",))
    except UnidentifiedImageError:
        raise ImageError(
            "It is a TIFF that is damaged, or in a layout that is not read, such as 64-bit or "
            "floating-point colour.",
            "Save it with 8 or 16 bits a channel.",
        ) from None
    tags = getattr(image, "tag_v2", {})
    preview = tags.get(ExifTags.Base.NewSubfileType) == 1 and ExifTags.Base.SubIFDs in tags
    if preview or ExifTags.Base.DNGVersion in tags:
        return open_raw(file)
    return image


def _open_jxl(file: BinaryIO) -> Image.Image:
    """Use the library's decoder itself, since its plug-in drops XMP and decodes a JPEG whole."""
    require("jxl")
    from pillow_jxl import Decoder

    file.seek(0)
    is_jpeg, header, content, _, boxes = Decoder()(file.read())
    if is_jpeg:
        return Image.open(io.BytesIO(content), formats=("JPEG",))
    mode = "F" if header.mode == "F;16" else header.mode
    image = Image.frombytes(mode, (header.width, header.height), content)
    metadata = {bytes(box.box_type): bytes(box.data) for box in boxes}
    if b"xml " in metadata:
        image.info["xmp"] = metadata[b"xml "]
    if b"Exif" in metadata:
        block = metadata[b"Exif"]  # It should start with an offset, which some writers leave out.
        image.info["exif"] = block if block.startswith(_TIFF_STARTS) else block[4:]
    if orientation_of(image) != 1:  # The decoder has turned the pixels.
        del image.getexif()[ExifTags.Base.Orientation]
    return image


def _loaded(image: Image.Image, mode: str, factor: int) -> Image.Image:
    """Decode, at a fraction of the size if the format can."""

    def load(opened: Image.Image) -> Image.Image:
        if factor > 1:  # A draft's greys differ a little, which would hide a lossless copy.
            opened.draft(
                mode, (math.ceil(opened.width / factor), math.ceil(opened.height / factor))
            )
        opened.load()
        return opened

    file = getattr(image, "fp", None)
    if file and image.format == "HEIF" and is_cut_short(file):
        raise ImageError("The image is damaged (it is cut short).", "Copy or export it again.")
    # Not for grey, which is a photo's identity and so must not depend on an extra.
    if file and image.format == "HEIF" and mode == "RGB" and factor > 1:
        return reduced_heic(image, file, factor) or load(image)
    try:
        return load(image)
    except OSError:
        if not (file and image.format in ("JPEG", "MPO")):
            raise
        # A JPEG may lack only its end marker. Then no filling of the gap can change a pixel.
        file.seek(0)
        content = file.read().removesuffix(b"\xff")
        first, second = (
            load(open_image(io.BytesIO(content + _jpeg_end(fill)))) for fill in b"\x12\xa7"
        )
        if first.tobytes() != second.tobytes():
            raise
        return first


def _jpeg_end(fill: int) -> bytes:
    """Return filler, also after each restart marker that a decoder may wait for, and the end."""
    filler = bytes([fill]) * 256
    return (
        b"".join(filler + bytes([0xFF, marker]) for marker in range(0xD0, 0xD8))
        + filler
        + b"\xff\xd9"
    )


def _plain(image: Image.Image, mode: str, negative: bool) -> Image.Image:
    if image.mode[0] in "IF":  # At these depths, Pillow leaves a TIFF whose zero is white as it is.
        values = to_byte_scale(np.asarray(image.convert("F")))
        deep = Image.fromarray(255 - values if negative else values)
        return deep.convert(mode) if mode == "RGB" else deep
    if image.mode == "LAB":
        image = image.convert("RGB")
    return image if image.mode == mode else image.convert(mode)


def _filled(image: Image.Image, mode: str, factor: int) -> Image.Image:
    """Give what is transparent the mean of the rest, and reduce. Strips keep the memory low."""
    from PIL import ImageStat

    def strip(top: int) -> tuple[Image.Image, Image.Image]:
        part = image.crop((0, top, image.width, min(top + tops.step, image.height))).convert("RGBA")
        return part.convert(mode), part.getchannel("A")

    tops = range(0, image.height, 256 * factor)
    counts = np.sum([visible.histogram(alpha) for visible, alpha in map(strip, tops)], axis=0)
    mean = ImageStat.Stat(counts.tolist()).mean if counts.any() else [0] * len(mode)
    result = Image.new(mode, (math.ceil(image.width / factor), math.ceil(image.height / factor)))
    for top, (visible, alpha) in zip(tops, map(strip, tops), strict=True):
        backdrop = Image.new(mode, visible.size, tuple(map(round, mean)))
        result.paste(Image.composite(visible, backdrop, alpha).reduce(factor), (0, top // factor))
    return result
