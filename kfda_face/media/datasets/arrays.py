"""Data sets that are one array and its labels: pictures or features in .mat, .npz or CSV files."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from PIL import Image

from kfda_face.base.errors import DataError, ImageError, SettingError, suggest
from kfda_face.base.text import count_of, person_name, some_of
from kfda_face.media.datasets.dataset import Dataset
from kfda_face.media.datasets.pixel_scale import PixelScale
from kfda_face.media.datasets.rows import as_pictures, picture_shapes
from kfda_face.media.decoding import SHORTEST_SIDE
from kfda_face.media.sources import Source

LARGEST_FEATURE = 1e30
_NO_PICTURE = ImageError("It is a feature vector.", "It has no picture.")


@dataclass(frozen=True)
class Layout:
    """What a user has said about a file of arrays, where the file itself leaves doubt."""

    variables: tuple[str, ...] = ()  # The data, then the labels: variables, or a table's columns.
    shape: tuple[int, int] | None = None  # The width and height of the picture in each row.
    features: bool = False  # Whether the rows are feature vectors, whatever they look like.
    probes: bool = False  # Whether the pictures are to be scored, and so must not set their scale.
    scale: PixelScale | None = None  # That of the training pictures, if they were numbers too.
    feature_columns: tuple[str, ...] = ()  # Those of the training table, if there was one.

    def for_probes_of(self, training: Dataset) -> Layout:
        """Return the layout in which probes mean what the training samples do."""
        return replace(
            self, probes=True, scale=training.scale, feature_columns=training.feature_columns
        )

    @classmethod
    def of(cls, variables: Any, shape: Any, features: bool) -> Layout:
        """Read "x,label" and "92x112", or the same as sequences."""
        names = variables.split(",") if isinstance(variables, str) else variables or ()
        text = shape if isinstance(shape, str) or shape is None else "x".join(map(str, shape))
        sides = None if text is None else re.fullmatch(r"(\d{1,5})x(\d{1,5})", text)
        if text is not None and (features or not sides):
            remedy = "Give WIDTHxHEIGHT, as in 92x112, and not with the descriptor 'features'."
            raise SettingError(f"'shape' cannot be {shape!r}.", remedy)
        size = (int(sides[1]), int(sides[2])) if sides else None
        return cls(tuple(str(name).strip() for name in names), size, features)


def list_variables(path: str, variables: Mapping[str, Any], layout: Layout) -> Dataset:
    """Find the data and the labels among a file's arrays. Samples lie on the first or last axis."""
    data, labels = (variables[name] for name in _pair(path, variables, layout.variables))
    matlab = path.lower().endswith(".mat")
    if data.shape[-1] == len(labels) and (len(data) != len(labels) or (matlab and data.ndim > 2)):
        data = np.moveaxis(data, -1, 0)
    people = [f"{n:.15g}" if isinstance(n, int | float) else n for n in labels.tolist()]
    return list_array(path, data, [_text(person) for person in people], layout, by_columns=matlab)


def list_array(
    path: str, data: Any, people: list[str], layout: Layout, *, by_columns: bool
) -> Dataset:
    """List samples (n, d), (n, height, width) or (n, height, width, 3).

    by_columns: whether the file's maker would have put a picture in a row column by column.
    """
    usable = np.isfinite(data).reshape(len(data), -1).all(axis=1) & (np.array(people) != "")
    if not usable.all():
        raise DataError(
            f"In {path}, sample {usable.argmin() + 1} has no label, or a value that is not finite.",
            "Remove it, or fill it in.",
        )
    dataset = Dataset()
    size = _picture_size(path, data, layout) if data.ndim == 2 and not layout.features else None
    if size:
        data = as_pictures(data, size, by_columns=by_columns, settled=layout.shape is not None)
    contents: Any = [_NO_PICTURE] * len(data)
    if data.ndim == 2 or layout.features:
        dataset.vectors = np.ascontiguousarray(data.reshape(len(data), -1), np.float64)
        if np.abs(dataset.vectors).max() > LARGEST_FEATURE:
            raise DataError(f"{path} holds values over 1e30.", "Scale the features down.")
        counts = count_of(len(data), "feature vector"), dataset.vectors.shape[1]
        dataset.notes.append("{} holds {} of {:,} numbers, used as they are.".format(path, *counts))
    else:
        dataset.scale = _scale(path, data, layout)
        contents = _images(path, data, dataset.scale)
        if layout.probes and (not layout.scale or dataset.scale.clipped(data)):
            note = f"The pixels of {path} were read on a scale of {dataset.scale}, clipped to it."
            dataset.notes.append(note)
        if size and size[0] != size[1] and not layout.shape:
            found = f"{data.shape[2]}x{data.shape[1]}"
            dataset.notes.append(f"The rows of {path} were taken for pictures of {found} pixels.")
    for number, (content, person) in enumerate(zip(contents, people, strict=True), 1):
        dataset.add(Source(f"{path}#{number}", content), person, f"#{number}")
    return dataset


def _pair(path: str, variables: Mapping[str, Any], named: tuple[str, ...]) -> tuple[str, str]:
    """Return the names of the data and of the labels, if only one choice fits those `named`."""
    for name in set(named) - set(variables):
        raise DataError(f"{path} has no variable '{name}'.", suggest(name, [*variables]))
    pairs = [
        (data, labels)
        for data, array in variables.items()
        for labels, column in variables.items()
        if _are_labels(column, array) and set(named) <= {data, labels}
    ]
    # File names and serial numbers never repeat. `fea` and `gnd` are the field's usual names.
    pairs = [p for p in pairs if len(set(variables[p[1]].tolist())) < len(variables[p[1]])] or pairs
    if len(pairs) == 1 or ("fea", "gnd") in pairs:
        return pairs[0] if len(pairs) == 1 else ("fea", "gnd")
    held = [f"{name} ({'x'.join(map(str, a.shape)) or 1})" for name, a in variables.items()]
    listing = f"{path} holds {some_of(held, 30) or 'no variables'}"
    if not pairs:
        raise DataError(
            f"{listing}, and no labels {'that were named ' * bool(named)}fit any data.",
            "It needs N finite labels, and an array of pictures or rows whose first or last axis "
            "is N.",
        )
    raise DataError(
        f"{listing}, so it is not clear which are the data and which the labels.",
        f"Keep only those two, or name them to `evaluate` or `tune`, as in --variables "
        f"{','.join(pairs[0])}.",
    )


def _are_labels(labels: Any, data: Any) -> bool:
    kind = labels.dtype.kind
    named = kind in "US" or (kind in "biuf" and np.isfinite(labels).all())
    shaped = 2 <= data.ndim <= 4 and data.size and data.dtype.kind in "biuf"
    return bool(named and shaped and labels.shape in (data.shape[:1], data.shape[-1:]))


def _text(label: str | bytes) -> str:
    return person_name(label.decode(errors="replace") if isinstance(label, bytes) else label)


def _picture_size(path: str, rows: Any, layout: Layout) -> tuple[int, int] | None:
    """Return the size of the picture in each row, as `as_pictures` takes it; None for features."""
    if layout.shape:
        if layout.shape[0] * layout.shape[1] != rows.shape[1]:
            problem = f"The rows of {path} have {rows.shape[1]:,} numbers."
            raise DataError(problem, "Give a --shape with as many pixels.")
        return layout.shape
    shapes = picture_shapes(rows)
    if shapes is None or len(shapes) == 1:
        return shapes[0] if shapes else None
    raise DataError(
        f"It is not clear whether the rows of {path}, of {rows.shape[1]:,} numbers, are pictures.",
        "Tell `evaluate` or `tune`: --shape WIDTHxHEIGHT for pictures, or --descriptor features. "
        "Other commands take square or oblong pictures as a height x width x N array.",
    )


def _scale(path: str, pictures: Any, layout: Layout) -> PixelScale:
    if layout.scale:
        layout.scale.check(path, pictures)
        return layout.scale
    return PixelScale.usual(pictures) if layout.probes else PixelScale.fitted(pictures)


def _images(path: str, pictures: Any, scale: PixelScale) -> list[Image.Image]:
    """Bring all the pictures to a scale of 0 to 255 together, so that their lighting stays."""
    if pictures.ndim == 4 and pictures.shape[1] == 3:
        pictures = np.moveaxis(pictures, 1, -1)
    if pictures.shape[3:] not in ((), (3,)) or min(pictures.shape[1:3]) < SHORTEST_SIDE:
        raise DataError(
            f"Each sample in {path} is {'x'.join(map(str, pictures.shape[1:]))}, which is not a "
            f"grey or RGB picture of at least {SHORTEST_SIDE}x{SHORTEST_SIDE}.",
            "For feature vectors, give `evaluate` or `tune` --descriptor features.",
        )
    levels = scale.grey_levels(pictures)
    if levels.ndim == 4:  # Pillow has no deep colour.
        return [Image.fromarray(own) for own in np.rint(levels).astype(np.uint8)]
    return [Image.fromarray(own) for own in levels]
