"""A fitted recogniser as named arrays, and back. docs/model-format.md specifies them."""

import numpy as np

from kfda_face.base.arrays import Indices, Vectors
from kfda_face.core.classifiers import Templates
from kfda_face.core.kernels import KernelTable
from kfda_face.core.recogniser import Recogniser
from kfda_face.core.subspace import Origin, Outside, Subspace
from kfda_face.settings.schema import Settings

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


def arrays_of(recogniser: Recogniser) -> dict[str, Vectors | None]:
    """Return the recogniser's arrays. Those that it does without are None."""
    subspace, templates = recogniser.subspace, recogniser.templates
    return {
        "descriptors": recogniser.table.vectors,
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


def recogniser_from(
    arrays: dict[str, Vectors], labels: Indices, settings: Settings, split: int
) -> Recogniser:
    """Put the arrays together again. Raises a `ValueError` if they do not fit each other."""
    arrays = {"templates": arrays["means"]} | arrays
    people = int(labels.max()) + 1
    _check(arrays, {"photos": len(labels), "people": people})

    origin = Origin(arrays["basis"], arrays["origin_values"], arrays["origin_weights"])
    outside = None
    if "outside_factor" in arrays:
        outside = Outside(arrays["outside_factor"], arrays["outside_shares"])
    steps = arrays.get("weight_steps")
    subspace = Subspace(origin, arrays["weights"], arrays["means"], outside, split, steps)
    templates = Templates(arrays["templates"], arrays["starts"], arrays.get("outputs"))
    chain = settings.chain(len(labels), people)
    table = KernelTable(chain.kernel, arrays["descriptors"], cached=False)
    return Recogniser(table, np.arange(len(labels)), labels, chain.classifier, subspace, templates)


def _check(arrays: dict[str, Vectors], sizes: dict[str, int]) -> None:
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
