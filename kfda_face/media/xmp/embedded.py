"""The XMP inside a photo, and how its pixels are turned."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from PIL import Image

from kfda_face.base.errors import ImageError
from kfda_face.media.decoding import orientation_of, upright_size
from kfda_face.media.heic import primary_item
from kfda_face.media.pictures import Picture
from kfda_face.media.xmp.files import parsed
from kfda_face.media.xmp.regions import Region, Size, turned_size

if TYPE_CHECKING:
    from kfda_face.media.xmp.packet import Packet

HEAD = 1 << 17
"""Files that are read from their start announce their XMP within so many bytes."""

_APP1, _START_OF_SCAN = 0xE1, 0xDA
_XMP = b"http://ns.adobe.com/x"  # How a JPEG's main packet and its extension both start.
_EXTENSION = b"http://ns.adobe.com/xmp/extension/\0"  # Then a 32-byte id, a length and an offset.
_WEBP_HAS_XMP = 0x04


class Header(NamedTuple):
    """How a photo's pixels are stored."""

    stored_size: Size
    orientation: int  # EXIF's number for the way from the stored picture to the shown one.
    exif_orientation: int  # In a HEIC this may differ, and then only some programs obey it.


def may_embed_tags(photo: str) -> bool:
    """Say quickly whether it is worth parsing a file's header for named regions."""
    if photo.lower().endswith((".pgm", ".ppm", ".bmp")):
        return False
    try:
        with open(photo, "rb", buffering=4096, opener=_without_waiting) as file:
            start = file.read(2)
            return _jpeg_has_tags(file) if start == b"\xff\xd8" else _may_have_xmp(start, file)
    except OSError:
        return False


@contextmanager
def with_metadata(photo: str) -> Iterator[Image.Image]:
    """Open a photo so that all its XMP and EXIF can be read. Only a PNG is decoded for that."""
    with Picture(photo).opened() as image:
        if image.format == "PNG":  # Its metadata may come after its pixels.
            upright_size(image)  # Refuses one that is too large to decode.
            image.load()
        yield image


def packets_in(image: Image.Image) -> list[Packet]:
    """Return an opened photo's XMP. Raises an `ImageError` if any with regions is damaged."""
    main = image.info.get("xmp") or b""
    contents = [main.encode() if isinstance(main, str) else bytes(main)]
    contents.append(_extension(getattr(image, "applist", ())))
    packets = []
    for content in filter(None, contents):
        try:
            packets.append(parsed(content, "The XMP in it"))
        except ImageError:
            if b"Region" in content:
                raise
    return packets


def header_of(image: Image.Image) -> Header:
    """Return an opened photo's size and orientation."""
    if image.format == "HEIF":
        orientation = _heif_orientation(image)
        exif_orientation = image.info.get("original_orientation") or 1
    else:
        orientation = exif_orientation = orientation_of(image)
    stored_size = turned_size(upright_size(image), orientation)
    return Header(stored_size, orientation, exif_orientation)


def _without_waiting(path: str, flags: int) -> int:
    """Open a file so that a pipe of the photo's name cannot hold the run up."""
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0))


def _jpeg_has_tags(file: BinaryIO) -> bool:
    """Step from one segment's header to the next, and read only the XMP."""
    while True:
        header = file.read(4)
        if len(header) < 4 or header[1] == _START_OF_SCAN:
            return False
        length = int.from_bytes(header[2:]) - 2
        if header[0] != 0xFF or header[1] == 0xFF or length < 0:
            return True  # Padding or damage, which the decoder may know how to pass.
        if header[1] == _APP1 and length > len(_XMP):
            length -= len(_XMP)
            if file.read(len(_XMP)) == _XMP:
                content = file.read(length)
                if b"Region" in content or b"kfda" in content:
                    return True
                continue
        file.seek(length, os.SEEK_CUR)


def _may_have_xmp(start: bytes, file: BinaryIO) -> bool:
    head = start + (file.read(HEAD) or b"")
    if head.startswith(b"RIFF"):
        return head[12:16] == b"VP8X" and len(head) > 20 and bool(head[20] & _WEBP_HAS_XMP)
    if head[4:8] == b"ftyp" and head[8:11] != b"crx":
        return b"application/rdf+xml" in head
    if head.startswith(b"\x89PNG") and b"IDAT" in head:
        return b"XML:com.adobe.xmp" in head
    return len(head) > HEAD or b"adobe" in head or b"brob" in head  # JPEG XL may compress it.


def _extension(segments: Iterable[tuple[str, bytes]]) -> bytes:
    """Join the XMP that did not fit into a JPEG's first segment."""
    parts = sorted(data for _, data in segments if data.startswith(_EXTENSION))
    return b"".join(part[len(_EXTENSION) + 40 :] for part in parts)


def _heif_orientation(image: Image.Image) -> int:
    """Return EXIF's number for what the irot and imir boxes do. They alone turn a HEIC."""
    probe = Region("", 0.125, 0.25, 0, 0)
    turned = probe
    for kind, value, *_ in primary_item(image).transformations:
        if kind == "irot":
            turned = turned.upright({90: 8, 180: 3, 270: 6}.get(value, 1))
        elif kind == "imir":
            turned = turned.upright(2 if value else 4)
    return next(number for number in range(1, 9) if probe.upright(number) == turned)
