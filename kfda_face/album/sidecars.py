"""Hand the names in a photo to a photo library, and take a name back from a whole album."""

import os
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from kfda_face.base.errors import ImageError
from kfda_face.gallery.identification import Match
from kfda_face.media.walking import Skipped, is_hidden, natural_key
from kfda_face.media.xmp.files import locked, read_sidecar, replace_sidecar, sidecar_at
from kfda_face.media.xmp.items import writable
from kfda_face.media.xmp.own_regions import erase_name
from kfda_face.media.xmp.statements import regions_of
from kfda_face.media.xmp.updating import Verdict, update_sidecar


class Removal(NamedTuple):
    """What became of an album's sidecars when a name was taken out."""

    changed: list[str]
    remaining: list[str]  # The name is still in these, because a person wrote it.
    failed: list[Skipped]


def write_sidecar(matches: Sequence[Match], people: Collection[str]) -> bool:
    """Bring one photo's sidecar up to date, and say whether it changed.

    matches: all the photo's records. people: those who were looked for. What kfda wrote earlier
    about anybody else is kept. Raises an `ImageError`, with nothing changed, if any of the photo's
    XMP cannot be read.
    """
    size = (matches[0].width or 1, matches[0].height or 1)
    faces = [match for match in matches if match.status in ("known", "unknown")]
    regions = regions_of([face.box for face in faces], size)
    verdicts = [
        Verdict(region._replace(name=face.name or ""), _is_answered(face))
        for face, region in zip(faces, regions, strict=True)
    ]
    return update_sidecar(matches[0].file, verdicts, people)


def remove_name(name: str, album: Sequence[str]) -> Removal:
    """Take the regions that kfda wrote for a name out of the sidecars of folders and photos."""
    removal = Removal([], [], [])
    for path in _sidecars_in(album, removal.failed):
        try:
            with locked(path):
                packet = read_sidecar(path)
                before = packet.to_bytes()
                erase_name(packet, name)
                if packet.to_bytes() != before:
                    replace_sidecar(path, packet)
                    removal.changed.append(path)
        except ImageError as error:
            removal.failed.append(Skipped(path, str(error)))
            continue
        if any(item.name == writable(name) for item in packet.mwg() + packet.microsoft()):
            removal.remaining.append(path)
    return removal


def _is_answered(match: Match) -> bool:
    return match.named_by == "user" or match.reason in ("rejected", "ignored")


def _sidecars_in(album: Sequence[str], failed: list[Skipped]) -> Iterator[str]:
    """Yield the sidecars at any depth, also those whose photos are gone."""
    seen: set[str] = set()

    def report(error: OSError) -> None:
        failed.append(Skipped(str(error.filename), f"{error.strerror}. Check the path."))

    for path in album:
        if os.path.isfile(path):
            sidecar = path if _is_sidecar(path) else sidecar_at(path)
            if sidecar:
                yield sidecar
            continue
        for folder, folders, files in os.walk(path, onerror=report, followlinks=True):
            if os.path.realpath(folder) in seen:
                folders.clear()
                continue
            seen.add(os.path.realpath(folder))
            folders[:] = sorted((name for name in folders if not is_hidden(name)), key=natural_key)
            for name in sorted(filter(_is_sidecar, files), key=natural_key):
                if not is_hidden(name):
                    yield os.path.join(folder, name)


def _is_sidecar(path: str) -> bool:
    return path.lower().endswith(".xmp")
