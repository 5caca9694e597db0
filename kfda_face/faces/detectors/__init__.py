"""Detectors: a picture in; boxes, landmarks and confidence out."""

from typing import Protocol

from kfda_face.faces.face import Detection
from kfda_face.faces.weights import Weights
from kfda_face.media.pictures import Picture


class Detector(Protocol):
    """Finds faces. It needs no gallery, and its answer depends on the picture alone."""

    @property
    def weights(self) -> tuple[Weights, ...]:
        """The pretrained files that it needs."""

    @property
    def holds_gil(self) -> bool:
        """Whether it needs processes, rather than threads, to use several cores."""

    def detect(self, picture: Picture, *, guess: bool) -> list[Detection]:
        """Return the faces in any order. `guess` asks for a harder look at a likely portrait."""
