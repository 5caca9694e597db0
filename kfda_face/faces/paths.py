"""Files and folders as callers give them."""

import os
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from kfda_face.faces.folders import is_excluded, walk
from kfda_face.faces.listing import Skipped

PathLike: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = PathLike | Iterable[PathLike]


def paths_in(given: Paths) -> list[str]:
    """Accept one path or several."""
    several = [given] if isinstance(given, str | os.PathLike) else given
    return [os.fspath(path) for path in several]


def expand(photos: Paths, exclude: Sequence[str], output: str | None = None) -> list[str | Skipped]:
    """Replace each folder by the images in it. A file that is named is never passed over.

    output: a folder that is being written to, and is left out where it lies inside another.
    """
    found: list[str | Skipped] = []
    for given in paths_in(photos):
        if not os.path.isdir(given):
            found.append(given)
            continue
        start = len(os.path.join(given, ""))
        inside = [
            item
            for item in walk(given)
            if isinstance(item, Skipped) or not is_excluded(item[start:], exclude)
        ]
        if output and (below := os.path.relpath(output, given)).split(os.sep)[0] not in (".", ".."):
            written = os.path.join(given, below, "")
            inside = [
                item for item in inside if isinstance(item, Skipped) or not item.startswith(written)
            ]
        found += inside or [Skipped(given, "There are no images in this folder. Check the path.")]
    return found
