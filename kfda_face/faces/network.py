"""Run a pretrained network on ONNX Runtime."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from kfda_face.base.arrays import Floats
from kfda_face.base.atomic import write_whole
from kfda_face.faces.weights import Weights, cache_folder


class Network:
    """A graph that is loaded at its first use. Threads share it, each on a core of its own.

    prepare: turns the maker's file into a graph that runs well. That takes a while, so the result
    is kept, under a `revision` that must change whenever `prepare` does.
    """

    def __init__(self, weights: Weights, prepare: Callable[[Path], bytes], revision: int) -> None:
        self._weights, self._prepare, self._revision = weights, prepare, revision
        self._lock = threading.Lock()
        self._session: Any = None

    def __call__(self, pixels: Floats) -> list[Floats]:
        """Return the outputs for one image, (height, width, 3) uint8 RGB."""
        return list(self._loaded().run(None, {"pixels": pixels[None]}))

    def load_ahead(self) -> None:
        """Start loading on another core. A failure is left for the first use to report."""

        def load() -> None:
            with suppress(Exception):
                self._loaded()

        if self._session is None:
            threading.Thread(target=load).start()

    def _loaded(self) -> Any:
        with self._lock:
            self._session = self._session or self._load()
        return self._session

    def _load(self) -> Any:
        original = self._weights.locate()
        name = f".{original.stem}.prepared-{self._revision}.onnx"
        places = original.parent / name, cache_folder() / name  # The first may be read-only.
        for place in filter(os.path.isfile, places):
            with suppress(Exception):  # ONNX Runtime's errors have no common class.
                return open_session(place.read_bytes())
        graph = self._prepare(original)
        for place in places:
            with suppress(OSError):
                place.parent.mkdir(parents=True, exist_ok=True)
                write_whole(place, graph)
                break
        return open_session(graph)


def open_session(graph: bytes) -> Any:
    """Load a serialised graph, to run on one core with no telemetry."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read at import. Nothing may leave the machine.
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
