"""Splits on disk: Deng Cai's .mat files, and the JSON that a report saves."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from kfda_face.base.arrays import Indices, numbered
from kfda_face.base.errors import DataError
from kfda_face.base.text import count_of, read_text, some_of
from kfda_face.evaluation.protocols.samples import Samples
from kfda_face.evaluation.protocols.splitting import Split
from kfda_face.media.datasets.matching import samples_called
from kfda_face.media.datasets.matlab import read_mat
from kfda_face.media.walking import natural_key

LARGEST_FILE = 2_000_000_000
_REMEDY = "Give a report's folder, or a folder of .mat files with trainIdx and testIdx."
_OTHER_DATA = "Give the data set that they were made for."


class _Saved(NamedTuple):
    """The splits of one JSON file, as indices into the data set at hand."""

    same_pixels: bool
    files: int
    splits: list[Split]


def splits_to_json(samples: Samples, splits: Sequence[Split]) -> str:
    """Return the text that `read_splits` reads. Indices count from 0 in `files`."""
    saved = {
        "data_hash": samples.fingerprint,
        "files": samples.dataset.short_names,
        "people": samples.dataset.people,
        "digests": samples.digests,
        "splits": [
            {"round": split.round, "train": split.train.tolist(), "test": split.probes.tolist()}
            for split in splits
        ],
    }
    return json.dumps(saved)


def read_splits(folder: str, samples: Samples) -> list[Split]:
    """Read the splits for this data set from a folder or one file, exactly as they were saved."""
    place = Path(folder, "splits") if Path(folder, "splits").is_dir() else Path(folder)
    inside = [place] if place.is_file() else place.glob("[!.]*")
    paths = sorted(inside, key=lambda path: natural_key(path.name))
    matrices = [path for path in paths if path.suffix.lower() == ".mat"]
    if matrices:
        return _from_matrices(folder, matrices, samples)
    read = {path: _from_json(path, samples) for path in paths if path.suffix == ".json"}
    if not read:
        raise DataError(f"There are no split files in {folder}.", _REMEDY)
    # The same pixels if possible; else the same file names, as after re-encoding the images.
    fitting = {path: saved for path, saved in read.items() if saved}
    fitting = {path: saved for path, saved in fitting.items() if saved.same_pixels} or fitting
    if not fitting:
        problem = (
            f"The splits in {folder} name files that {samples.name} lacks or labels otherwise."
        )
        raise DataError(problem, _OTHER_DATA)
    path, saved = next(iter(fitting.items()))
    if len({splits_to_json(samples, own.splits) for own in fitting.values()}) > 1:
        raise DataError(
            f"{folder} has several sets of splits: {some_of([own.name for own in fitting], 20)}.",
            f"Name one, as in splits:{path}.",
        )
    if saved.files < len(samples.labels):
        unused = count_of(len(samples.labels) - saved.files, "sample")
        samples.dataset.notes.append(
            f"The splits in {folder} leave out {unused} of {samples.name}."
        )
    return saved.splits


def _from_matrices(folder: str, paths: Sequence[Path], samples: Samples) -> list[Split]:
    count = len(samples.labels)
    splits = []
    for number, path in enumerate(paths):
        train, probes = read_mat(str(path), "trainIdx", "testIdx")
        splits.append(_split(path, train.ravel() - 1.0, probes.ravel() - 1.0, number, count))
    used = np.unique(np.concatenate([np.append(split.train, split.probes) for split in splits]))
    if len(used) == used[-1] + 1 < count:
        problem = (
            f"The splits in {folder} are of {len(used):,} samples; {samples.name} has {count:,}."
        )
        raise DataError(problem, _OTHER_DATA)
    return splits


def _from_json(path: Path, samples: Samples) -> _Saved | None:
    """Return None if the splits are of other data."""
    try:
        saved = json.loads(read_text(path, LARGEST_FILE, DataError))
        count = len(saved["files"])
        splits = [
            _split(path, split["train"], split["test"], int(split["round"]), count)
            for split in saved["splits"]
        ]
        same_pixels = saved["data_hash"] == samples.fingerprint
        found = _located(saved, samples, same_pixels)
    except ValueError, TypeError, LookupError, AttributeError, RecursionError:
        raise DataError(f"{path} is not a split file.", _REMEDY) from None
    if found is None or not splits:
        return None
    moved = [Split(found[split.train], found[split.probes], split.round) for split in splits]
    return _Saved(same_pixels, count, moved)


def _located(saved: dict[str, Any], samples: Samples, same_pixels: bool) -> Indices | None:
    """Return the sample behind each saved file: by pixels if they are the same, else by name."""
    dataset = samples.dataset
    if same_pixels and "digests" in saved:
        by_content = defaultdict(list)
        for index, key in enumerate(zip(dataset.people, samples.digests, strict=True)):
            by_content[key].append(index)
        choices = [by_content[key] for key in zip(saved["people"], saved["digests"], strict=True)]
    else:
        choices = samples_called(saved["files"], dataset)
    # A file that is listed twice is two samples, which are taken in turn.
    taken: Counter[int] = Counter()
    found = []
    for own in choices:
        if not own or taken[own[0]] == len(own):
            return None
        found.append(own[taken[own[0]]])
        taken[own[0]] += 1
    people = [dataset.people[index] for index in found]
    # People may be renamed, but not regrouped.
    if not np.array_equal(numbered(people), numbered(saved.get("people", people))):
        return None
    if samples.are_anonymous and len(found) != len(samples.labels):
        return None
    return np.array(found, np.intp)


def _split(path: Path, train: Any, probes: Any, number: int, count: int) -> Split:
    split = Split(_indices(path, train, count), _indices(path, probes, count), number)
    shared = np.intersect1d(split.train, split.probes)
    if shared.size:
        raise DataError(
            f"{path} both trains on and tests {count_of(shared.size, 'sample')}.",
            "Keep the training and the test indices apart.",
        )
    return split


def _indices(path: Path, numbers: Any, count: int) -> Indices:
    values = np.asarray(numbers, float)
    if values.ndim != 1 or not len(values) or not np.isin(values, np.arange(count)).all():
        raise DataError(
            f"{path} does not hold indices into {count} images.",
            "Give the data set that it was made for.",
        )
    return values.astype(np.intp)
