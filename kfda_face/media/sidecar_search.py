"""Tell which of many photos have a sidecar, with one look at each folder."""

import os
import time
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

WORTH_LISTING = 16
"""For fewer photos of one folder, it is quicker to ask for each name."""
SETTLED = 3e9
"""A folder's time of change is trusted once it is this many nanoseconds old."""


def sidecar_names(photo: str) -> list[str]:
    """Return the paths at which a photo may have a sidecar."""
    stem = os.path.splitext(photo)[0]
    return [f"{photo}.xmp", f"{photo}.XMP", f"{stem}.xmp", f"{stem}.XMP"]


def have_sidecars(photos: Sequence[str]) -> list[bool]:
    """Say of each photo whether it may have a sidecar."""
    plain = [photo.replace(os.altsep, os.sep) for photo in photos] if os.altsep else photos
    places = [photo.rpartition(os.sep) for photo in plain]
    counts = Counter(folder + separator for folder, separator, _ in places)
    stems = {folder: _stems(folder) for folder, count in counts.items() if count >= WORTH_LISTING}
    found = []
    for photo, (folder, separator, name) in zip(photos, places, strict=True):
        listed = stems.get(folder + separator)
        if listed is None:
            found.append(any(map(os.path.lexists, sidecar_names(photo))))
        else:
            names = (name.lower(), name.lower().rpartition(".")[0]) if listed else ()
            found.append(not listed.isdisjoint(names))
    return found


def _stems(folder: str) -> frozenset[str] | None:
    """Return the names of a folder's sidecars without their ending, or None if it is unreadable."""
    try:
        changed = os.stat(folder or os.curdir).st_mtime_ns
        stamp = changed if time.time_ns() - changed > SETTLED else time.time_ns()
        return _listed(os.path.abspath(folder), stamp)
    except OSError, ValueError:
        return None


@lru_cache(maxsize=20_000)
def _listed(folder: str, _stamp: int) -> frozenset[str]:
    names = map(str.lower, os.listdir(folder))
    return frozenset(name.removesuffix(".xmp") for name in names if name.endswith(".xmp"))
