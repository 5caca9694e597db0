"""Find the samples that another file names, wherever the data set lay when that was written."""

import filecmp
import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence

from kfda_face.media.datasets.dataset import Dataset
from kfda_face.media.sources import Source

type _Parts = tuple[str, ...]


def samples_named(names: Sequence[str], dataset: Dataset, folder: str) -> list[list[int]]:
    """As `samples_called`, but a name that is a file never means a photo with other bytes."""
    found = samples_called(names, dataset, folder)
    return [
        [index for index in samples if not _is_another_file(name, folder, dataset.sources[index])]
        for name, samples in zip(names, found, strict=True)
    ]


def _is_another_file(name: str, folder: str, photo: Source) -> bool:
    """Say whether a path, from `folder` or else the current one, is a file unlike the photo's."""
    if not (photo.path and os.path.isfile(photo.path)):
        return False
    places = (os.path.join(base, name.replace("\\", "/")) for base in (folder, ""))
    file = next(filter(os.path.isfile, places), None)
    if file is None or os.path.samefile(file, photo.path):
        return False
    try:
        return not filecmp.cmp(file, photo.path, shallow=False)
    except OSError:
        return True


def is_moved(name: str, photo: Source) -> bool:
    """Say whether a name has first folders that the photo's path has not."""
    parts = tuple(part for part in _parts(name) if part != "..")
    return photo.path is not None and _parts(photo.path)[-len(parts) :] != parts


def samples_called(names: Sequence[str], dataset: Dataset, folder: str = "") -> list[list[int]]:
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
    """Return the first folders of most names, and those that stand in their place in the data.

    A tie goes to the move that changes least: old/test to test, and not old/train to test.
    """
    moves: Counter[tuple[_Parts, _Parts]] = Counter()
    for name in dict.fromkeys(names):
        longest = next((name[i:] for i in range(len(name)) if name[i:] in endings), None)
        if longest and len(endings[longest]) == 1:
            (path,) = endings[longest]
            moves[name[: -len(longest)], path[: -len(longest)]] += 1
    return max(moves, key=lambda move: (moves[move], -len(move[1])), default=((), ()))
