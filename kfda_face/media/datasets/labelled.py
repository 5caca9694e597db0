"""Open labelled data, in whichever form it comes."""

import os
from collections.abc import Mapping, Sequence

from kfda_face.base.errors import DataError
from kfda_face.base.text import person_name
from kfda_face.media.datasets.arrays import Layout, list_variables
from kfda_face.media.datasets.dataset import Dataset
from kfda_face.media.datasets.folders import LAYOUT, list_folder
from kfda_face.media.datasets.lists import list_lines
from kfda_face.media.datasets.matlab import mat_variables, npz_variables
from kfda_face.media.datasets.sheets import read_sheet
from kfda_face.media.datasets.tables import is_table, list_table, unused_features
from kfda_face.media.pictures import is_image
from kfda_face.media.sources import PathLike, Photos, path_of, sources_of

type Labelled = PathLike | Mapping[str, Photos] | Dataset
"""A folder, a list of paths and labels, a file of arrays, or each person's photos by name."""


def open_dataset(faces: Labelled, exclude: Sequence[str]) -> Dataset:
    """List the photos and their people, without decoding any."""
    return photos_only(name_of(faces), open_samples(faces, exclude, Layout()))


def photos_only(name: str, dataset: Dataset) -> Dataset:
    """Return the data set, or raise an error if it holds feature vectors."""
    if dataset.vectors is not None:
        raise DataError(
            f"{name} holds feature vectors, where photos are needed.",
            "Use it with `evaluate` (without --model), `tune` or the scikit-learn estimator. "
            "If its rows are pictures, save them as a height x width x N array.",
        )
    return dataset


def open_samples(faces: Labelled, exclude: Sequence[str], layout: Layout) -> Dataset:
    """As `open_dataset`, for a caller that also takes feature vectors."""
    if isinstance(faces, Dataset):
        return faces
    if isinstance(faces, Mapping):
        dataset = list_people(faces, exclude)
        if not dataset.sources:
            raise DataError("No photos were given.", "Give some photos for each name.")
        return dataset
    path = name_of(faces)
    if os.path.isdir(path):
        return list_folder(path, exclude)
    if os.path.exists(path) and not os.path.isfile(path):
        return _list_sheet(path, exclude, layout)  # A pipe can be read only once.
    if not os.path.isfile(path):
        raise DataError(f"There is no folder or file {path}.", "Check the path.")
    if read := {".mat": mat_variables, ".npz": npz_variables}.get(path[-4:].lower()):
        return list_variables(path, read(path), layout)
    if path.lower().endswith(".npy"):
        raise DataError(f"{path} has no labels.", "Save both with numpy.savez(file, x=x, y=y).")
    if is_image(path):
        raise DataError(f"{path} is a single image.", LAYOUT)
    return _list_sheet(path, exclude, layout)


def _list_sheet(path: str, exclude: Sequence[str], layout: Layout) -> Dataset:
    sheet = read_sheet(path)
    if is_table(sheet, layout):
        return list_table(sheet, layout)
    dataset = list_lines(sheet, exclude)
    dataset.notes += unused_features(sheet)
    return dataset


def list_people(photos: Mapping[str, Photos], exclude: Sequence[str]) -> Dataset:
    """List each person's photos, which may be anything that `sources_of` takes."""
    dataset = Dataset()
    for given, theirs in photos.items():
        if not (isinstance(given, str) and (name := person_name(given))):
            raise DataError(f"{given!r} is not a name.", "Give each name as text.")
        for source in sources_of(theirs, exclude):
            # Not the real folder, whose name may be of somebody who is later forgotten.
            dataset.add(source, name, f"{name}/{os.path.basename(source.file)}")
    return dataset


def name_of(faces: Labelled) -> str:
    """Return what messages and records call a data set."""
    if isinstance(faces, Mapping | Dataset):
        return "the given photos"
    return path_of(faces, "a folder, a list, a file of arrays or a mapping from names to photos")
