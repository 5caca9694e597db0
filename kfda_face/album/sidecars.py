"""Write the names in a photo to photo.jpg.xmp, for a photo library to read."""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from kfda_face.base.atomic import write_whole
from kfda_face.base.errors import ImageError
from kfda_face.faces.face import Box
from kfda_face.gallery.identification import Match
from kfda_face.media.xmp.packet import COPIED, NAMED, Packet
from kfda_face.media.xmp.regions import Region
from kfda_face.media.xmp.tags import read_sidecar, read_tags, sidecar_at


def write_sidecar(matches: Sequence[Match], people: Collection[str]) -> bool:
    """Bring one photo's sidecar up to date, and say whether it changed.

    people: those who were looked for. What kfda wrote earlier about anybody else is kept.
    Raises an `ImageError`, with nothing changed, if any of the photo's XMP cannot be read.
    """
    photo, size = matches[0].file, (matches[0].width or 1, matches[0].height or 1)
    named = [(match.name, match.box) for match in matches if match.name and match.name in people]
    if not (existing := sidecar_at(photo)) and not named:
        return False
    packet = read_sidecar(existing) if existing else Packet()
    given, orientation = read_tags(photo)
    found = [
        Region.around(name, box or Box(0, 0, *size), size).stored(orientation)
        for name, box in named
    ]
    earlier = [
        region
        for region in packet.listed(NAMED)
        if region.name not in people and not any(map(region.agreement, found))
    ]
    ours = [
        region
        for region in earlier + found
        if not any(region.agreement(tag) or region.name == tag.name for tag in given)
    ]
    # Libraries take a sidecar's regions in place of the photo's, which must not vanish that way.
    listed = packet.listed()
    hidden = [tag for tag in given if ours and not any(map(tag.agreement, listed))]
    stored = size[::-1] if orientation in (5, 6, 7, 8) else size
    if changed := packet.replace(NAMED, ours, stored) | packet.replace(COPIED, hidden, stored):
        _write(existing or f"{photo}.xmp", packet.to_bytes(), existing or photo)
    return changed


def _write(path: str, content: bytes, like: str) -> None:
    """Replace a sidecar whole. It is no more public than the file that it is `like`."""
    target, name = Path(os.path.realpath(path)), os.path.basename(path)
    remedy = "Check its permissions, its folder's, and the free space."
    try:
        mode = os.stat(like).st_mode & 0o666
        if like == path and not mode & 0o222:
            raise ImageError(f"Its sidecar {name} is read-only.", remedy)
        write_whole(target, content, private=True)
    except OSError as error:
        raise ImageError(f"Cannot write its sidecar {name}: {error.strerror}.", remedy) from None
    with suppress(OSError):  # Some drives have no permissions.
        target.chmod(mode | 0o200)
