"""Sidecar files: which belong to a photo, and reading and replacing them safely."""

import os
import re
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import xxhash

from kfda_face.base.atomic import rewrite, write_whole
from kfda_face.base.errors import ImageError
from kfda_face.media.formats import RAW_SUFFIXES

if TYPE_CHECKING:
    from kfda_face.media.xmp.packet import Packet

LARGEST_XMP = 16_000_000
_SEAL = b"<!-- Only kfda has named faces here, while the text above has the digest %s. -->\n"
"""Ends a sidecar that need not be parsed for people's tags, which takes ten times as long."""
_ANY_SEAL = re.compile(_SEAL.strip() % b"[0-9a-f]{16}")
_SEAL_LENGTH = len(_SEAL % bytes(16))
_WRITE_REMEDY = "Check its permissions, its folder's, and the free space."


def sidecar_at(stem: str) -> str | None:
    """Return stem.xmp, in either case, if it is there."""
    return next(filter(_exists, (f"{stem}.xmp", f"{stem}.XMP")), None)


def short_sidecar(photo: str) -> Packet | None:
    """Return the photo.xmp of photo.jpg, unless it belongs to another file of that stem."""
    stem, suffix = os.path.splitext(photo)
    path = sidecar_at(stem) if suffix else None
    # Beside a.dng, a.dng.xmp is that file's own sidecar, and not the short one of a.dng.jpg.
    if path is None or os.path.isfile(stem):
        return None
    from kfda_face.media.xmp.rdf import tag

    packet = read_sidecar(path)
    raw_suffix = os.path.splitext(packet.text(tag("crs:RawFileName")))[1]
    owner = packet.text(tag("photoshop:SidecarForExtension")) or raw_suffix
    if owner:
        is_own = _format(owner) == _format(suffix)
    else:
        raws = (stem + case for raw in RAW_SUFFIXES for case in (raw, raw.upper()))
        is_own = suffix.lower() in RAW_SUFFIXES or not any(map(_exists, raws))
    return packet if is_own else None


def read_sidecar(path: str) -> Packet:
    """Parse a sidecar, or raise an `ImageError` that names it."""
    content = _ANY_SEAL.sub(b"", _read(path))
    return parsed(content, f"Its sidecar {os.path.basename(path)}")


def is_sealed(path: str) -> bool:
    """Say whether a sidecar is just as kfda left it, with nothing in it that a person said."""
    content = _read(path)
    return content == _sealed(content[:-_SEAL_LENGTH])


def parsed(content: bytes, name: str) -> Packet:
    """Parse a packet, or raise an `ImageError` that starts with `name`."""
    from kfda_face.media.xmp.packet import Packet

    remedy = "Have your photo library write it again, or remove it."
    if len(content) > LARGEST_XMP:
        raise ImageError(f"{name} is over {LARGEST_XMP // 10**6} MB.", remedy)
    try:
        return Packet(content)
    except ValueError as error:
        raise ImageError(f"{name} is damaged ({error}).", remedy) from None


@contextmanager
def locked(path: str) -> Iterator[None]:
    """Keep other runs from the sidecars in the folder of `path`, between reading and writing."""
    folder = os.path.dirname(os.path.realpath(path))
    with ExitStack() as held:
        with suppress(OSError):  # On a drive that has no locks, one run must still work.
            if sys.platform == "win32":
                from filelock import FileLock

                held.enter_context(FileLock(os.path.join(folder, ".kfda-xmp.lock")))
            else:
                import fcntl

                # A lock on the folder itself leaves no file in the album.
                descriptor = os.open(folder, os.O_RDONLY)
                held.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


def replace_sidecar(path: str, packet: Packet) -> None:
    """Write over a sidecar, which stays the same file to its owner and its links."""
    target = Path(os.path.realpath(path))
    with _explained(path):
        if not target.stat().st_mode & 0o222:
            name = os.path.basename(path)
            raise ImageError(f"Its sidecar {name} is read-only.", _WRITE_REMEDY)
        rewrite(target, _content(packet))


def create_sidecar(photo: str, packet: Packet) -> None:
    """Write photo.jpg.xmp, with the photo's owner, and no more public than the photo."""
    target = Path(os.path.realpath(f"{photo}.xmp"))
    with _explained(f"{photo}.xmp"):
        status = os.stat(photo)
        write_whole(target, _content(packet), private=True)
    if sys.platform != "win32":
        with suppress(OSError):
            os.chown(target, -1, status.st_gid)
            os.chown(target, status.st_uid, -1)  # Only root may.
    with suppress(OSError):  # Some drives have no permissions.
        # What the photo allows its group is not for another group.
        allowed = 0o666 if target.stat().st_gid == status.st_gid else 0o606
        if status.st_mode & stat.S_IROTH:
            allowed |= stat.S_IRGRP
        target.chmod(status.st_mode & allowed | stat.S_IWUSR)


def _read(path: str) -> bytes:
    name = f"Its sidecar {os.path.basename(path)}"
    if not os.path.isfile(path):
        raise ImageError(f"{name} is not a regular file.", "Move it away.")
    try:
        with open(path, "rb") as file:
            return file.read(min(os.path.getsize(path), LARGEST_XMP) + 1)
    except OSError as error:
        problem = f"{name} cannot be read: {error.strerror}."
        raise ImageError(problem, "Check its permissions.") from None


def _content(packet: Packet) -> bytes:
    from kfda_face.media.xmp.layers import Layer

    content = packet.to_bytes()
    may_seal = b"<?xpacket" not in content  # Nothing may follow the end of such a wrapper.
    return _sealed(content) if may_seal and Layer(packet).is_untouched else content


def _sealed(content: bytes) -> bytes:
    return content + _SEAL % xxhash.xxh3_64_hexdigest(content).encode()


@contextmanager
def _explained(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        problem = f"Cannot write its sidecar {os.path.basename(path)}: {error.strerror}."
        raise ImageError(problem, _WRITE_REMEDY) from None


def _format(suffix: str) -> str:
    suffix = suffix.lower().lstrip(".")
    return {"jpeg": "jpg", "tiff": "tif", "heif": "heic"}.get(suffix, suffix)


def _exists(path: str) -> bool:
    return os.access(path, os.F_OK)  # Unlike os.path.exists, it raises nothing inside.
