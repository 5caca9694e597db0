"""The descriptors by name. Adding one takes a file in this folder and a line here."""

from importlib.util import find_spec
from typing import Any

from kfda_face.base.errors import SettingError
from kfda_face.base.extras import how_to_install
from kfda_face.faces.descriptors import Descriptor
from kfda_face.faces.descriptors.dlib_resnet import DlibResnet
from kfda_face.faces.descriptors.gabor import Gabor
from kfda_face.faces.descriptors.own_network import ONNX, OwnNetwork
from kfda_face.faces.descriptors.pixels import Pixels, Raw
from kfda_face.faces.descriptors.sface import SFace
from kfda_face.faces.weights import Weights, obtain

DESCRIPTORS: dict[str, Any] = {
    "gabor": Gabor,
    "pixels": Pixels,
    "raw": Raw,
    "sface": SFace,
    "dlib": DlibResnet,
    ONNX: OwnNetwork,
}


def weights_of(descriptor: Descriptor) -> tuple[Weights, ...]:
    """Return the files that a descriptor and its detector need."""
    traits = descriptor.traits
    return (*(traits.detector.weights if traits.detector else ()), *traits.weights)


def hashes_of(descriptor: Descriptor) -> list[tuple[str, str]]:
    """Return the name and SHA-256 of each file of weights behind a descriptor."""
    hashes = [(weights.path.name, weights.sha256) for weights in weights_of(descriptor)]
    if isinstance(descriptor, OwnNetwork):
        hashes.append((descriptor.network, descriptor.sha256))
    return hashes


def make_ready(descriptor: Descriptor, *, threshold: bool = True) -> None:
    """Download any weights that are missing, or raise an error that says what to run.

    threshold: whether strangers are to be told from people, and not only people from each other.
    """
    if isinstance(descriptor, OwnNetwork):
        descriptor.check(threshold=threshold)
    extra = descriptor.traits.extra
    if extra and find_spec(extra) is None:
        raise SettingError(
            f"These settings need {extra}, which is not installed.",
            how_to_install(extra),
        )
    obtain(weights_of(descriptor))
