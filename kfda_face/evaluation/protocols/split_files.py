"""Splits on disk: Deng Cai's .mat files, and the JSON that a report saves."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from kfda_face.base.arrays import Indices
from kfda_face.base.errors import DataError
from kfda_face.base.text import read_text, some_of
from kfda_face.evaluation.protocols.samples import Samples
from kfda_face.evaluation.protocols.splitting import Split
from kfda_face.media.datasets.matlab import read_mat
from kfda_face.media.walking import natural_key

LARGEST_FILE = 2_000_000_000
_REMEDY = "Give a report's folder, or a folder of .mat files with trainIdx and testIdx."


def splits_to_json(samples: Samples, splits: Sequence[Split]) -> str:
    """Return the text that `read_splits` reads. Indices count from 0 in `files`."""
    listed = [
        {"round": split.round, "train": split.train.tolist(), "test": split.probes.tolist()}
        for split in splits
    ]
    saved = {"data_hash": samples.fingerprint, "files": samples.dataset.short_names}
    return json.dumps(saved | {"splits": listed})


def read_splits(folder: str, samples: Samples) -> list[Split]:
    """Read the splits for this data set from a folder or one file, exactly as they were saved."""
    place = Path(folder, "splits") if Path(folder, "splits").is_dir() else Path(folder)
    inside = [place] if place.is_file() else place.glob("[!.]*")
    paths = sorted(inside, key=lambda path: natural_key(path.name))
    if matrices := [path for path in paths if path.suffix.lower() == ".mat"]:
        return [_from_matrix(path, number, samples) for number, path in enumerate(matrices)]
    saved = {path: _from_json(path, samples) for path in paths if path.suffix == ".json"}
    if not saved:
        raise DataError(f"There are no split files in {folder}.", _REMEDY)
    # The same pixels if possible; else the same file names, as after re-encoding the images.
    fitting = [path for path, (_, splits) in saved.items() if splits]
    fitting = [path for path in fitting if saved[path][0] == samples.fingerprint] or fitting
    if not fitting:
        raise DataError(
            f"The splits in {folder} name files that {samples.name} lacks.",
            "Give the data set that they were made for.",
        )
    if len({splits_to_json(samples, saved[path][1]) for path in fitting}) > 1:
        raise DataError(
            f"{folder} has several sets of splits: {some_of([path.name for path in fitting], 20)}.",
            f"Name one, as in splits:{fitting[0]}.",
        )
    return saved[fitting[0]][1]


def _from_matrix(path: Path, number: int, samples: Samples) -> Split:
    count = len(samples.labels)
    parts = read_mat(str(path), "trainIdx", "testIdx")
    train, probes = (_indices(path, part.ravel().astype(float) - 1, count) for part in parts)
    return Split(train, probes, number)


def _from_json(path: Path, samples: Samples) -> tuple[str, list[Split]]:
    """Return the saved hash and splits; no splits if they are of other files."""
    positions = defaultdict(list)
    for index, name in reversed(list(enumerate(samples.dataset.short_names))):
        positions[name].append(index)
    try:
        saved = json.loads(read_text(path, LARGEST_FILE, DataError))
        found = np.array([(positions[name] or [-1]).pop() for name in saved["files"]])
        splits = [
            Split(
                found[_indices(path, split["train"], len(found))],
                found[_indices(path, split["test"], len(found))],
                int(split["round"]),
            )
            for split in saved["splits"]
        ]
        return saved["data_hash"], splits if found.min() >= 0 else []
    except ValueError, TypeError, LookupError, RecursionError:
        raise DataError(f"{path} is not a split file.", _REMEDY) from None


def _indices(path: Path, numbers: Any, count: int) -> Indices:
    values = np.asarray(numbers, float)
    if values.ndim != 1 or not len(values) or not np.isin(values, np.arange(count)).all():
        raise DataError(
            f"{path} does not hold indices into {count} images.",
            "Give the data set that it was made for.",
        )
    return values.astype(np.intp)
