"""The faces that people have named in a photo: in its sidecars, or in the file itself."""

import os
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from PIL import Image

from kfda_face.base.errors import ImageError
from kfda_face.media.decoding import orientation_of
from kfda_face.media.pictures import Picture
from kfda_face.media.xmp.regions import Region

if TYPE_CHECKING:
    from kfda_face.media.xmp.packet import Packet

LARGEST_XMP = 16_000_000
SMALL_FILE = 1 << 17
"""A file of this size is searched for XMP faster than its header is parsed."""
_EXTENSION = b"http://ns.adobe.com/xmp/extension/\0"  # Then a 32-byte id, a length and an offset.


class Tags(NamedTuple):
    """Named faces in the stored orientation, and EXIF's number for that orientation."""

    regions: list[Region]
    orientation: int


def tagged_faces(photo: str) -> list[Region]:
    """Return the faces that people named, upright. Raises an `ImageError` for broken XMP."""
    if not (sidecars_of(photo) or _may_embed(photo)):
        return []
    regions, orientation = read_tags(photo)
    return [region.upright(orientation) for region in regions]


def read_tags(photo: str) -> Tags:
    """Read photo.jpg.xmp, photo.xmp and the photo. For each face, the first name found counts."""
    packets = [read_sidecar(path) for path in sidecars_of(photo)]
    with Picture(photo).opened() as image:
        embedded, orientation = _metadata(image)
    packets += [_parsed(content, "The XMP in it") for content in embedded if b"Region" in content]
    regions: list[Region] = []
    for packet in packets:
        earlier = list(regions)
        for region in packet.given():
            rivals = earlier + [other for other in regions if other.name == region.name]
            if not any(map(region.agreement, rivals)):
                regions.append(region)
    return Tags(regions, orientation)


def sidecars_of(photo: str) -> list[str]:
    """Return the sidecars that are there: as digiKam names them, then as Lightroom does."""
    stems = dict.fromkeys((photo, os.path.splitext(photo)[0]))
    return [path for stem in stems if (path := sidecar_at(stem))]


def sidecar_at(stem: str) -> str | None:
    """Return stem.xmp, in either case, if it is there."""
    return next(filter(_exists, (f"{stem}.xmp", f"{stem}.XMP")), None)


def read_sidecar(path: str) -> Packet:
    """Parse a sidecar, or raise an `ImageError` that names it."""
    name = f"Its sidecar {os.path.basename(path)}"
    if not os.path.isfile(path):
        raise ImageError(f"{name} is not a regular file.", "Move it away.")
    try:
        with open(path, "rb") as file:
            return _parsed(file.read(min(os.path.getsize(path), LARGEST_XMP) + 1), name)
    except OSError as error:
        problem = f"{name} cannot be read: {error.strerror}."
        raise ImageError(problem, "Check its permissions.") from None


def _exists(path: str) -> bool:
    return os.access(path, os.F_OK)  # Unlike os.path.exists, it raises nothing inside.


def _parsed(content: bytes, name: str) -> Packet:
    from kfda_face.media.xmp.packet import Packet

    remedy = "Have your photo library write it again, or remove it."
    if len(content) > LARGEST_XMP:
        raise ImageError(f"{name} is over {LARGEST_XMP // 10**6} MB.", remedy)
    try:
        return Packet(content)
    except ValueError as error:
        raise ImageError(f"{name} is damaged ({error}).", remedy) from None


def _may_embed(photo: str) -> bool:
    if photo.lower().endswith((".pgm", ".ppm", ".bmp")) or not os.path.isfile(photo):
        return False
    with suppress(OSError), open(photo, "rb", buffering=0) as file:
        start = file.read(SMALL_FILE)
        return len(start) == SMALL_FILE or b"adobe" in start
    return False


def _metadata(image: Image.Image) -> tuple[list[bytes], int]:
    """Return the XMP packets and the orientation, without decoding any pixels."""
    # The HEIF reader turns the pixels itself, and keeps the orientation under another name.
    orientation = image.info.get("original_orientation") or orientation_of(image)
    packets = [image.info.get("xmp") or b"", _extension(getattr(image, "applist", ()))]
    encoded = [packet.encode() if isinstance(packet, str) else bytes(packet) for packet in packets]
    return encoded, orientation if isinstance(orientation, int) else 1


def _extension(segments: Iterable[tuple[str, bytes]]) -> bytes:
    """Join the XMP that did not fit into a JPEG's first segment."""
    parts = sorted(data for _, data in segments if data.startswith(_EXTENSION))
    return b"".join(part[len(_EXTENSION) + 40 :] for part in parts)
