"""The model format: arrays and JSON in a safetensors file. docs/model-format.md specifies it."""

import json
import math
import os
from dataclasses import asdict
from typing import Any

import numpy as np
import xxhash

from kfda_face.base.arrays import Vectors, numbered
from kfda_face.base.errors import ModelError
from kfda_face.core.classifiers import Templates
from kfda_face.core.kernels import KernelTable
from kfda_face.core.open_set.calibration import Estimates
from kfda_face.core.recogniser import Recogniser
from kfda_face.core.subspace import Origin, Outside, Subspace
from kfda_face.faces.framing import Framing
from kfda_face.gallery.migrations import FORMAT_VERSION, upgraded
from kfda_face.gallery.model import Model, Photo, Setup
from kfda_face.media.sources import path_of
from kfda_face.settings.schema import DECLARATIONS, Settings

FORMAT = "kfda-face"

LONGEST_HEADER = 1_000_000
_TYPES = {
    "U8": "u1",
    "I8": "i1",
    "I16": "<i2",
    "I32": "<i4",
    "I64": "<i8",
    "F32": "<f4",
    "F64": "<f8",
}

# Each array's axes. A name that is used twice must have one size.
_AXES = {
    "descriptors": ("photos", "length"),
    "basis": ("basis",),
    "origin_values": ("basis",),
    "origin_weights": ("basis",),
    "weights": ("basis", "dims"),
    "weight_steps": ("dims",),
    "means": ("people", "dims"),
    "outside_factor": ("basis", "factor"),
    "outside_shares": ("dims",),
    "templates": ("templates", "dims"),
    "starts": ("people",),
    "outputs": ("templates", "people"),
}


def encode(model: Model) -> bytes:
    """Return the file's bytes. The same model always gives the same bytes."""
    from safetensors.numpy import save

    subspace, templates = model.recogniser.subspace, model.recogniser.templates
    manifest = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "settings": model.settings.to_mapping(),
        "descriptor_id": model.settings.describer.traits.id,
        "config": model.setup.config,
        "colour_digests": model.setup.colour_digests,
        "crop_size": model.framing.crop_size,
        "photos": model.photos,
        "split": subspace.split,
        "estimates": asdict(model.estimates),
    }
    parts = {
        "manifest": np.frombuffer(json.dumps(manifest, allow_nan=False).encode(), np.uint8),
        "descriptors": model.vectors,
        "basis": subspace.origin.basis,
        "origin_values": subspace.origin.values,
        "origin_weights": subspace.origin.weights,
        "weights": subspace.weights,
        "weight_steps": subspace.steps,
        "means": subspace.means,
        "outside_factor": subspace.outside.factor if subspace.outside else None,
        "outside_shares": subspace.outside.shares if subspace.outside else None,
        "templates": None if templates.points is subspace.means else templates.points,
        "starts": templates.starts,
        "outputs": templates.outputs,
    }
    arrays = {name: np.ascontiguousarray(part) for name, part in parts.items() if part is not None}
    return save(arrays | {"checksum": np.frombuffer(_checksum(arrays), np.uint8)})


def load(path: str | os.PathLike[str]) -> Model:
    """Read a model file of this release or an earlier one. Opening it runs no code.

    Returns:
        A model, with `.people`, `.photo_counts`, `.settings` and `.estimates`.

    Raises:
        KfdaError: If the file is missing, damaged or from a later release.
    """
    if not os.path.exists(path := path_of(path, "a model or the path of one")):
        raise no_model(path)
    if not os.access(path, os.R_OK):
        raise ModelError(f"{path} is not readable by this user.", "Check its permissions.")
    try:
        if not os.path.isfile(path):
            raise ValueError("not a regular file")
        arrays = _read_arrays(path)
        manifest = json.loads(arrays["manifest"].tobytes())
        if manifest["format"] == FORMAT and manifest["format_version"] > FORMAT_VERSION:
            raise ModelError(
                f"{path} has format version {manifest['format_version']}, which is newer than "
                f"this release's {FORMAT_VERSION}.",
                "Upgrade kfda-face.",
            )
        if arrays.pop("checksum").tobytes() != _checksum(arrays):
            raise ValueError("wrong checksum")
        return _assemble(upgraded(manifest), arrays)
    except AttributeError, OSError, ValueError, TypeError, LookupError, RecursionError:
        raise ModelError(
            f"{path} is not a kfda model, or it was cut short or altered.",
            "Check the path, restore a backup, or train again.",
        ) from None


def no_model(path: str | os.PathLike[str]) -> ModelError:
    """Return the error for a model file that is not there."""
    remedy = "Run `kfda train FACES` first, or give --model FILE."
    return ModelError(f"There is no model at {path}.", remedy)


def as_model(model: Model | str | os.PathLike[str]) -> Model:
    """Load a model, unless it is loaded."""
    return model if isinstance(model, Model) else load(model)


def _read_arrays(path: str) -> dict[str, Vectors]:
    """Read a safetensors file once. Its library would take twice the memory."""
    with open(path, "rb") as file:
        length = int.from_bytes(file.read(8), "little")
        if length > LONGEST_HEADER:
            raise ValueError("not a safetensors file")
        header, content = json.loads(file.read(length)), np.fromfile(file, np.uint8)
    return {
        name: content[slice(*entry["data_offsets"])]
        .view(_TYPES[entry["dtype"]])
        .reshape(entry["shape"])
        for name, entry in header.items()
        if name != "__metadata__"
    }


def _checksum(arrays: dict[str, Vectors]) -> bytes:
    state = xxhash.xxh3_128()
    for name, array in sorted(arrays.items()):
        state.update(json.dumps([name, array.dtype.str, array.shape]).encode())
        state.update(array.reshape(-1).view(np.uint8).data)
    return state.digest()


def _assemble(manifest: dict[str, Any], arrays: dict[str, Vectors]) -> Model:
    settings = Settings.from_mapping(manifest["settings"])
    traits = settings.describer.traits
    if manifest["descriptor_id"] != traits.id or manifest["settings"].keys() != DECLARATIONS.keys():
        raise ValueError("the settings are not this version's")
    photos = tuple(Photo(str(a), str(b), str(c), bool(d)) for a, b, c, d in manifest["photos"])
    labels = numbered(photo.person for photo in photos)
    crop = manifest["crop_size"]
    framing = Framing(crop and (int(crop[0]), int(crop[1])))
    if framing.crop_size and min(framing.crop_size) < 1:
        raise ValueError("the crops have no size")
    length = traits.length or math.prod(framing.crop_size or (0, 0))
    arrays.setdefault("templates", arrays["means"])
    people = int(labels.max()) + 1
    sizes = _check(arrays, {"photos": len(photos), "people": people, "length": length})

    origin = Origin(arrays["basis"], arrays["origin_values"], arrays["origin_weights"])
    outside = None
    if "outside_factor" in arrays:
        outside = Outside(arrays["outside_factor"], arrays["outside_shares"])
    subspace = Subspace(
        origin,
        arrays["weights"],
        arrays["means"],
        outside,
        int(manifest["split"]),
        arrays.get("weight_steps"),
    )
    templates = Templates(arrays["templates"], arrays["starts"], arrays.get("outputs"))
    chain = settings.chain(sizes["photos"], sizes["people"])
    table = KernelTable(chain.kernel, arrays["descriptors"], cached=False)
    rows = np.arange(len(photos))
    return Model(
        Setup(settings, framing, manifest["config"], bool(manifest["colour_digests"])),
        photos,
        Recogniser(table, rows, labels, chain.classifier, subspace, templates),
        None if manifest["estimates"] is None else Estimates(**manifest["estimates"]),
        manifest["format_version"],
    )


def _check(arrays: dict[str, Vectors], sizes: dict[str, int]) -> dict[str, int]:
    """Check that the arrays fit together, since another program can write a right checksum."""
    for name in _AXES.keys() & arrays.keys():
        for axis, size in zip(_AXES[name], arrays[name].shape, strict=True):
            if sizes.setdefault(axis, size) != size:
                raise ValueError(f"{name} has the wrong shape")
    indexed = {"basis": "photos", "starts": "people" if "outputs" in arrays else "templates"}
    for name, axis in indexed.items():
        values = arrays[name]
        if values.dtype.kind != "i" or values.min() < 0 or values.max() >= sizes[axis]:
            raise ValueError(f"{name} is out of range")
    if not 0 < sizes["basis"] <= sizes["photos"]:
        raise ValueError("the basis is larger than the gallery")
    return sizes
