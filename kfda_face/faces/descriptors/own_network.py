"""A user's own face network: an ONNX file that turns an aligned 112x112 face into a vector."""

import hashlib
import os
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from kfda_face.base.arrays import Floats, Vectors
from kfda_face.base.errors import ImageError, SettingError
from kfda_face.base.text import some_of
from kfda_face.faces.descriptors import Traits
from kfda_face.faces.descriptors.features import Features
from kfda_face.faces.descriptors.own_statistics import Statistics
from kfda_face.faces.descriptors.sface import SIDE, aligned_crop
from kfda_face.faces.detectors.yunet import YuNet
from kfda_face.faces.face import Detection, Face
from kfda_face.faces.network import open_session
from kfda_face.faces.weights import folder
from kfda_face.media.pictures import Picture

ONNX = "onnx"
CHANNELS = ("rgb", "bgr")
LARGEST_FILE = 2**31
SHORTEST_VECTOR, LONGEST_VECTOR = 8, 16_384
_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16, "tensor(double)": np.float64}
_WANTED = (
    f"Give a face recognition network in one ONNX file, with one input of floats, "
    f"1x3x{SIDE}x{SIDE} or 1x{SIDE}x{SIDE}x3, and a vector as its first output."
)
_LOADING = threading.Lock()


@dataclass(frozen=True)
class OwnNetwork:
    """Vectors of unit length. The network's input is (pixels - pixel_mean) / pixel_scale."""

    network: str = field(repr=False)  # An index must not depend on where the file lies.
    channels: str
    pixel_mean: float
    pixel_scale: float
    statistics: str = field(repr=False)

    def __post_init__(self) -> None:
        _ = self._stored  # Reading checks it.

    @cached_property
    def traits(self) -> Traits:
        """Those of a tuned network come from its statistics, and so need no file."""
        known = self._stored
        if known:
            name = f"{ONNX}-{known.sha256}"
            return Traits(name, known.length, known.squared_distance, known.prior, YuNet())
        # Until then, no two faces are known to be of one person, and `check` refuses a threshold.
        unknown = replace(Features.traits, squared_distance=2.0, detector=YuNet(), item_bytes=4)
        if not self.network:
            return unknown
        return replace(unknown, id=f"{ONNX}-{self.sha256}", length=self.graph.length)

    @property
    def sha256(self) -> str:
        """The hash of the file."""
        return self._stored.sha256 if self._stored else self.graph.sha256

    @property
    def preprocessing(self) -> str:
        """All but the file that decides the vectors."""
        return f"{self.channels}/{self.pixel_mean:.12g}/{self.pixel_scale:.12g}"

    @property
    def graph(self) -> _Graph:
        """The file, loaded once. If it has moved, the weights folder is tried."""
        if not self.network:
            raise SettingError(f"The descriptor '{ONNX}' needs a file.", "Give --network FILE.")
        places = (self.network, os.path.join(folder(), os.path.basename(self.network)))
        path = next(filter(os.path.isfile, places), None)
        if path is None:
            remedy = f"Check the setting 'network', or put the file in {folder()}."
            raise SettingError(f"There is no network file {self.network}.", remedy)
        status = os.stat(path)
        with _LOADING:
            return _loaded(path, status.st_size, status.st_mtime_ns)

    def check(self, *, threshold: bool) -> None:
        """Raise an error unless the file is usable, and tuned if a `threshold` is needed."""
        graph = self.graph
        known = self._stored
        if known and known.sha256 != graph.sha256:
            raise SettingError(
                f"{graph.path} is not the file that these settings were tuned with.",
                "Put that file back, or run `kfda tune` and `kfda train` again.",
            )
        if threshold and not (known and known.preprocessing == self.preprocessing):
            raise SettingError(
                f"It is not yet known how strangers score with {graph.path}.",
                "Run `kfda tune FACES` with these settings on a folder of labelled people, then "
                "give --config tuned.toml.",
            )

    def describe(self, picture: Picture, detections: Sequence[Detection]) -> list[Face]:
        """Return a face for each detection."""
        graph = self.graph
        faces = []
        for detection in detections:
            crop = aligned_crop(picture, detection).astype(np.float32)
            if self.channels == "bgr":
                crop = crop[..., ::-1]
            vector = graph.run((crop - self.pixel_mean) / self.pixel_scale)
            length = np.linalg.norm(vector)
            if not 0 < length < np.inf:
                problem = f"{graph.path} gave a vector that is zero or not finite."
                raise ImageError(problem, "Check 'pixel_mean' and 'pixel_scale'.")
            faces.append(Face((vector / length).astype(np.float32), detection))
        return faces

    @cached_property
    def _stored(self) -> Statistics | None:
        return Statistics.parse(self.statistics) if self.statistics else None


class _Graph:
    """An ONNX file that has been checked, ready to run."""

    def __init__(self, path: str, content: bytes) -> None:
        self.path = path
        self.sha256 = hashlib.sha256(content).hexdigest()
        try:
            self._session = open_session(content)
            if len(self._session.get_inputs()) > 1:
                self._session = open_session(_without_false_inputs(content))
        except Exception as error:  # ONNX Runtime's errors have no common class.
            raise SettingError(f"Cannot load {path}: {_cause(error)}.", _WANTED) from None
        inputs = self._session.get_inputs()
        self._channels_first = len(inputs) == 1 and _fits(inputs[0].shape, (1, 3, SIDE, SIDE))
        channels_last = len(inputs) == 1 and _fits(inputs[0].shape, (1, SIDE, SIDE, 3))
        if not (self._channels_first or channels_last) or inputs[0].type not in _TYPES:
            taken = some_of([f"{_spelled(own.shape)} {own.type}" for own in inputs], 3)
            raise SettingError(f"{path} takes {taken or 'no input'}.", _WANTED)
        self._input = inputs[0]
        output = self._output(np.zeros((SIDE, SIDE, 3)))
        self.length = output.size
        if np.squeeze(output).ndim != 1 or not SHORTEST_VECTOR <= self.length <= LONGEST_VECTOR:
            raise SettingError(f"{path} gives {_spelled(output.shape)} numbers a face.", _WANTED)

    def run(self, pixels: Floats) -> Floats:
        """Return the vector of one face: (112, 112, 3) -> (length,)."""
        return np.asarray(self._output(pixels).ravel(), np.float64)

    def _output(self, pixels: Floats) -> Vectors:
        planes = pixels.transpose(2, 0, 1) if self._channels_first else pixels
        batch: Vectors = np.ascontiguousarray(planes[None], _TYPES[self._input.type])
        try:
            return np.asarray(self._session.run(None, {self._input.name: batch})[0])
        except Exception as error:
            raise SettingError(f"Cannot run {self.path}: {_cause(error)}.", _WANTED) from None


@lru_cache(maxsize=4)
def _loaded(path: str, size: int, _modified: int) -> _Graph:
    if size >= LARGEST_FILE:
        raise SettingError(f"{path} is over 2 GB, which no single ONNX file is.", _WANTED)
    try:
        with open(path, "rb") as file:
            content = file.read()
    except OSError as error:
        problem = f"Cannot read {path}: {error.strerror}."
        raise SettingError(problem, "Check its permissions.") from None
    return _Graph(path, content)


def _without_false_inputs(content: bytes) -> bytes:
    """Drop the inputs that nothing uses, which quantising tools leave in place of weights."""
    import onnx

    model = onnx.load_model_from_string(content)
    graph = model.graph
    needed = {name for node in graph.node for name in node.input}
    needed -= {tensor.name for tensor in graph.initializer}
    real = [own for own in graph.input if own.name in needed]
    del graph.input[:]
    graph.input.extend(real)
    return bytes(model.SerializeToString())


def _fits(shape: Sequence[Any], wanted: Sequence[int]) -> bool:
    """Say whether an input can take this shape. An axis of any size has a name, or None."""
    if len(shape) != len(wanted):
        return False
    sizes = zip(shape, wanted, strict=True)
    return all(size == needed or not isinstance(size, int) for size, needed in sizes)


def _spelled(shape: Sequence[Any]) -> str:
    return "x".join(str(size) if isinstance(size, int) else "N" for size in shape) or "1"


def _cause(error: Exception) -> str:
    return " ".join(str(error).rpartition(" : ")[2].split())[:200].rstrip(".")
