"""The numbers behind a name: each face's descriptor, and its place in a model's subspace."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kfda_face.base.arrays import Floats, blocks, widen
from kfda_face.base.errors import DataError, SettingError
from kfda_face.base.workers import Workers
from kfda_face.core.kernels import BLOCK
from kfda_face.faces.face import Box
from kfda_face.gallery.choosing import choose
from kfda_face.gallery.model import Model
from kfda_face.gallery.owners import reason_unused
from kfda_face.gallery.storage.model_file import as_model
from kfda_face.gallery.training import describe_dataset
from kfda_face.media.datasets.dataset import Dataset
from kfda_face.media.sources import PathLike, Photos, sources_of
from kfda_face.media.walking import Skipped
from kfda_face.settings.presets import DEFAULT, Config, Request
from kfda_face.settings.schema import Settings


@dataclass(frozen=True, eq=False)
class Embedding:
    """One row for each face, in the order of the photos and then from left to right."""

    files: list[str]
    boxes: list[Box | None]  # None where the whole image was taken for the face.
    descriptors: Floats  # (faces, length)
    projections: Floats | None  # (faces, axes), if there was a model.
    skipped: list[Skipped]  # The photos that gave no face.
    descriptor: str


def embed(
    photos: Photos,
    model: Model | PathLike | None = None,
    *,
    config: Config | None = None,
    workers: Workers | None = None,
    **overrides: Any,
) -> Embedding:
    """Describe every face in these photos and, given a model, project it onto the model's axes.

    Args:
        photos: Paths, folders, images, arrays, bytes or open files. They need no labels.
        model: A model or its path. Faces are then prepared exactly as `identify` prepares them.
        config: Without a model, the preset, TOML file or settings whose descriptor to use.
        workers: Where the work runs; by default on every core.
        **overrides: Without a model, settings such as descriptor="pixels".

    Returns:
        The `.descriptors` and `.projections`, with each row's `.files` and `.boxes`.

    Example:
        >>> embed("album", "model.kfda").projections.shape
        (12, 2)
    """
    if model is not None and (config or overrides):
        raise SettingError("A model has its own settings.", "Give either a model or settings.")
    loaded, workers = None if model is None else as_model(model), workers or Workers()
    if loaded:
        settings = loaded.settings
        scans = list(loaded.scanner().scan(sources_of(photos, Settings.exclude), workers))
    else:
        request, dataset = Request.of(config or DEFAULT, overrides), Dataset()
        for source in sources_of(photos, request.exclude):
            dataset.add(source, "", source.file)
        if not dataset.sources:
            raise DataError("No photos were given.", "Give at least one.")
        # Nothing is fitted, so the memory that an exact fit would need must not count.
        least = replace(request, overrides={**overrides, "exact_limit": 2, "landmarks": 2})
        setup, scans = describe_dataset(dataset, choose([least], dataset)[0], workers)
        settings = setup.settings
    faces = [(scan.file, face) for scan in scans for face in scan.faces]
    length = loaded.vectors.shape[1] if loaded else settings.describer.traits.length or 0
    vectors = np.array([face.vector for _, face in faces]) if faces else np.empty((0, length))
    projections = None
    if loaded:
        parts = blocks(max(len(vectors), 1), BLOCK)
        projections = np.concatenate([loaded.recogniser.embed(vectors[part]) for part in parts])
    return Embedding(
        [file for file, _ in faces],
        [face.box for _, face in faces],
        widen(vectors).astype(np.float32, copy=False),
        projections,
        [Skipped(scan.file, reason_unused(scan)) for scan in scans if not scan.faces],
        settings.descriptor,
    )
