"""The model format: arrays and JSON in a safetensors file. docs/model-format.md specifies it."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import xxhash

from kfda_face.base.arrays import Vectors, numbered
from kfda_face.base.errors import ModelError
from kfda_face.core.open_set.calibration import Estimates
from kfda_face.faces.framing import Framing
from kfda_face.gallery.answers.answer import Answers, answer_from
from kfda_face.gallery.answers.teaching import answers_from_enrolled
from kfda_face.gallery.model import Model, Photo, Setup
from kfda_face.gallery.storage.journal import replayed, whole_lines
from kfda_face.gallery.storage.migrations import FORMAT_VERSION, upgraded
from kfda_face.gallery.storage.model_arrays import arrays_of, recogniser_from
from kfda_face.media.sources import path_of
from kfda_face.settings.schema import DECLARATIONS, Settings

FORMAT = "kfda-face"

LONGEST_HEADER = 1_000_000
CHECKSUM_BYTES = 16
FIRST_WITH_ANSWERS = 3
_TYPES = {
    "U8": "u1",
    "I8": "i1",
    "I16": "<i2",
    "I32": "<i4",
    "I64": "<i8",
    "F32": "<f4",
    "F64": "<f8",
}


class Layout(NamedTuple):
    """Where the arrays are in a file, and the whole lines that follow them."""

    header: dict[str, Any]
    start: int
    end: int
    checksum: bytes
    space: str | None  # Of its vectors; None in the formats that have no journal.
    journal: bytes


class Snapshot(NamedTuple):
    """A model as it was read, and what it takes to read only the answers saved since."""

    model: Model
    checksum: bytes  # Of the arrays.
    journal_start: int
    journal: bytes  # The whole lines after the arrays.


def encode(model: Model) -> bytes:
    """Return the file's bytes. The same model always gives the same bytes."""
    from safetensors.numpy import save

    estimates = model.stored_estimates
    manifest = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "settings": model.settings.to_mapping(),
        "descriptor_id": model.settings.describer.traits.id,
        "config": model.setup.config,
        "colour_digests": model.setup.colour_digests,
        "former_names": model.setup.former_names,
        "crop_size": model.framing.crop_size,
        "photos": model.photos,
        "set_aside": [photo for photo, _ in model.set_aside],
        "split": model.fitted.subspace.split if model.fitted else 0,
        "estimates": estimates and asdict(estimates),
    }
    parts = {
        "manifest": np.frombuffer(json.dumps(manifest, allow_nan=False).encode(), np.uint8),
        "set_aside": np.array([row for _, row in model.set_aside]) if model.set_aside else None,
        "answers": _as_lines(model.answers) if model.answers else None,
        "answered": model.answers.vectors if model.answers else None,
        **(arrays_of(model.fitted) if model.fitted else {}),
    }
    arrays = {name: np.ascontiguousarray(part) for name, part in parts.items() if part is not None}
    return save(
        arrays | {"checksum": np.frombuffer(_checksum(arrays), np.uint8)},
        {"space": model.setup.space},
    )


def load(path: str | os.PathLike[str]) -> Model:
    """Read a model file of this release or an earlier one. Opening it runs no code.

    Returns:
        A model, with `.people`, `.photo_counts`, `.answers`, `.settings` and `.estimates`.

    Raises:
        KfdaError: If the file is missing, damaged or from a later release.
    """
    return read(path).model


def read(path: str | os.PathLike[str], earlier: Snapshot | None = None) -> Snapshot:
    """Read a model file or, if it has only grown since an `earlier` reading, its new answers."""
    with _opened(path) as file:
        layout = _layout(file)
        journal = layout.journal
        same = earlier and earlier.checksum == layout.checksum
        if earlier and same and journal.startswith(earlier.journal):
            model = earlier.model
            new_lines = journal[len(earlier.journal) :]
        else:
            file.seek(layout.start)
            content = np.fromfile(file, np.uint8, layout.end - layout.start)
            model = _decode(layout.header, content, file.name)
            new_lines = journal
        if new_lines:
            model = model.with_unfitted(replayed(model.answers, new_lines), new_lines.count(b"\n"))
            _check_lengths(model)
    return Snapshot(model, layout.checksum, layout.end, journal)


def layout_of(path: str | os.PathLike[str]) -> Layout:
    """Read what it takes to add to a file's journal, which is far less than the model."""
    with _opened(path) as file:
        return _layout(file)


def no_model(path: str | os.PathLike[str]) -> ModelError:
    """Return the error for a model file that is not there."""
    remedy = "Run `kfda train FACES` first, or give --model FILE."
    return ModelError(f"There is no model at {path}.", remedy)


def as_model(model: Model | str | os.PathLike[str]) -> Model:
    """Load a model, unless it is loaded."""
    return model if isinstance(model, Model) else load(model)


@contextmanager
def _opened(given: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a model file, and explain whatever goes wrong in reading it."""
    path = path_of(given, "a model or the path of one")
    if not os.path.exists(path):
        raise no_model(path)
    if not os.access(path, os.R_OK):
        raise ModelError(f"{path} is not readable by this user.", "Check its permissions.")
    try:
        if not os.path.isfile(path):
            raise ValueError("not a regular file")
        with open(path, "rb") as file:
            yield file
    except AttributeError, OSError, ValueError, TypeError, LookupError, RecursionError:
        raise ModelError(
            f"{path} is not a kfda model, or it was cut short or altered.",
            "Check the path, restore a backup, or train again.",
        ) from None


def _layout(file: BinaryIO) -> Layout:
    """Read a safetensors header. Its library would take twice the memory, and has no journal."""
    length = int.from_bytes(file.read(8), "little")
    if length > LONGEST_HEADER:
        raise ValueError("not a safetensors file")
    header = json.loads(file.read(length))
    space = header.pop("__metadata__", {}).get("space")
    start = file.tell()
    end = start + max(entry["data_offsets"][1] for entry in header.values())
    if end > os.fstat(file.fileno()).st_size:
        raise ValueError("cut short")
    file.seek(start + header["checksum"]["data_offsets"][0])
    checksum = file.read(CHECKSUM_BYTES)
    file.seek(end)
    return Layout(header, start, end, checksum, space, whole_lines(file.read()))


def _decode(header: dict[str, Any], content: Vectors, path: str) -> Model:
    arrays = {
        name: content[slice(*entry["data_offsets"])]
        .view(_TYPES[entry["dtype"]])
        .reshape(entry["shape"])
        for name, entry in header.items()
    }
    manifest = json.loads(arrays["manifest"].tobytes())
    if manifest["format"] == FORMAT and manifest["format_version"] > FORMAT_VERSION:
        raise ModelError(
            f"{path} has format version {manifest['format_version']}, which is newer than "
            f"this release's {FORMAT_VERSION}.",
            "Upgrade kfda-face.",
        )
    if arrays.pop("checksum").tobytes() != _checksum(arrays):
        raise ValueError("wrong checksum")
    model = _assemble(upgraded(manifest), arrays)
    _check_lengths(model)
    return model


def _as_lines(answers: Answers) -> Vectors:
    """One document for each, since parsing them as one would stall every other thread."""
    return np.frombuffer("\n".join(map(json.dumps, answers)).encode(), np.uint8)


def _checksum(arrays: dict[str, Vectors]) -> bytes:
    state = xxhash.xxh3_128()
    for name, array in sorted(arrays.items()):
        state.update(json.dumps([name, array.dtype.str, array.shape]).encode())
        state.update(array.reshape(-1).view(np.uint8).data)
    return state.digest()


def _assemble(manifest: dict[str, Any], arrays: dict[str, Vectors]) -> Model:
    setup = _setup_from(manifest)
    traits = setup.settings.describer.traits
    photos = tuple(map(_photo_from, manifest["photos"]))
    recogniser = None
    if photos or "descriptors" in arrays:
        labels = numbered(photo.person for photo in photos)
        recogniser = recogniser_from(arrays, labels, setup.settings, int(manifest["split"]))

    set_aside = zip(
        map(_photo_from, manifest["set_aside"]), arrays.get("set_aside", ()), strict=True
    )
    if manifest["format_version"] < FIRST_WITH_ANSWERS:
        answers = answers_from_enrolled(traits, photos, arrays["descriptors"])
    else:
        lines = arrays["answers"].tobytes().decode().splitlines() if "answers" in arrays else []
        answers = Answers(traits, map(answer_from, map(json.loads, lines)), arrays.get("answered"))
    estimates = None if manifest["estimates"] is None else Estimates(**manifest["estimates"])
    return Model(
        setup, photos, recogniser, estimates, answers, tuple(set_aside), manifest["format_version"]
    )


def _setup_from(manifest: dict[str, Any]) -> Setup:
    settings = Settings.from_mapping(manifest["settings"])
    same_descriptor = manifest["descriptor_id"] == settings.describer.traits.id
    if not same_descriptor or manifest["settings"].keys() != DECLARATIONS.keys():
        raise ValueError("the settings are not this version's")
    crop = manifest["crop_size"]
    framing = Framing(crop and (int(crop[0]), int(crop[1])))
    if framing.crop_size and min(framing.crop_size) < 1:
        raise ValueError("the crops have no size")
    colour_digests = bool(manifest["colour_digests"])
    former_names = dict(manifest.get("former_names", {}))
    return Setup(settings, framing, manifest["config"], colour_digests, former_names)


def _photo_from(fields: list[Any]) -> Photo:
    person, digest, source, enrolled = fields
    return Photo(str(person), str(digest), str(source), bool(enrolled))


def _check_lengths(model: Model) -> None:
    """Check that every face has a vector, of the descriptor's length."""
    length = model.setup.length
    for faces, vectors in (
        (model.photos, model.vectors),
        (model.answers, model.answers.vectors),
        (model.set_aside, np.array([row for _, row in model.set_aside])),
    ):
        if len(faces) != len(vectors) or (len(faces) and vectors.shape[1:] != (length,)):
            raise ValueError("the vectors do not fit their faces")
