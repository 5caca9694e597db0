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

    def detect(
        self, picture: Picture, *, guess: bool, smallest: int | None = None
    ) -> list[Detection]:
        """Return the faces in any order.

        guess: take a harder look, at what is likely to be a portrait.
        smallest: the narrowest face to look for, in the photo's pixels, if not the usual.
        """
