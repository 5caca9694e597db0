"""Find the samples that another file names, wherever the data set lay when that was written."""

import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence

from kfda_face.media.datasets.dataset import Dataset

type _Parts = tuple[str, ...]


def samples_named(names: Sequence[str], dataset: Dataset, folder: str = "") -> list[list[int]]:
    """Return the samples that each name means: usually one, but a photo may be listed twice.

    A name is a path from `folder`, or the end of a sample's path, or its path with the first
    folders changed. That change must be the same for all names, or bob/7.png would match ann/7.png.
    """
    by_path = defaultdict(list)
    endings: dict[_Parts, set[_Parts]] = defaultdict(set)
    for index, source in enumerate(dataset.sources):
        path = _parts(source.path or dataset.short_names[index])
        by_path[path].append(index)
        for start in range(len(path)):
            endings[path[start:]].add(path)
        endings[_parts(dataset.short_names[index])].add(path)

    wanted = [_parts(name) for name in names]
    old, new = _usual_move(wanted, endings)
    found = []
    for name, parts in zip(names, wanted, strict=True):
        tries = [_parts(os.path.abspath(os.path.join(folder, name.replace("\\", "/"))))]
        if len(endings.get(parts, ())) == 1:
            tries += endings[parts]
        if parts[: len(old)] == old:
            tries.append(new + parts[len(old) :])
        found.append(next((by_path[path] for path in tries if path in by_path), []))
    return found


def _parts(path: str) -> _Parts:
    composed = unicodedata.normalize("NFC", path).replace("\\", "/")
    return tuple(part for part in composed.split("/") if part not in ("", "."))


def _usual_move(
    names: Sequence[_Parts], endings: dict[_Parts, set[_Parts]]
) -> tuple[_Parts, _Parts]:
    """Return the first folders of most names, and those that stand in their place in the data."""
    moves: Counter[tuple[_Parts, _Parts]] = Counter()
    for name in names:
        longest = next((name[i:] for i in range(len(name)) if name[i:] in endings), None)
        if longest and len(endings[longest]) == 1:
            (path,) = endings[longest]
            moves[name[: -len(longest)], path[: -len(longest)]] += 1
    return max(moves, key=moves.__getitem__, default=((), ()))
