"""Open labelled data, in whichever form it comes."""

import os
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from kfda_face.base.errors import DataError
from kfda_face.base.text import person_name
from kfda_face.media.dataset import Dataset
from kfda_face.media.folders import LAYOUT, list_folder
from kfda_face.media.label_lists import list_lines
from kfda_face.media.matlab import list_matrix
from kfda_face.media.pictures import is_image
from kfda_face.media.sources import PathLike, Photos, path_of, sources_of

Labelled: TypeAlias = PathLike | Mapping[str, Photos]
"""A folder, a list of paths and labels, a .mat file, or each person's photos by name."""


def open_dataset(faces: Labelled, exclude: Sequence[str]) -> Dataset:
    """List the photos and their people, without decoding any."""
    if isinstance(faces, Mapping):
        dataset = list_people(faces, exclude)
        if not dataset.sources:
            raise DataError("No photos were given.", "Give some photos for each name.")
        return dataset
    path = path_of(faces, "a folder, a list, a .mat file or a mapping from names to photos")
    if os.path.isdir(path):
        return list_folder(path, exclude)
    if not os.path.isfile(path):
        raise DataError(f"There is no folder or file {path}.", "Check the path.")
    if path.lower().endswith(".mat"):
        return list_matrix(path)
    if is_image(path):
        raise DataError(f"{path} is a single image.", LAYOUT)
    return list_lines(path, exclude)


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
    return "the given photos" if isinstance(faces, Mapping) else os.fspath(faces)
