"""What is known in advance about strangers, under given settings."""

import math
from dataclasses import replace

from kfda_face.core.threshold import Prior
from kfda_face.faces.descriptors import Descriptor
from kfda_face.settings.schema import Settings

_SHAPING = ("kernel", "degree", "gamma", "coef0", "method", "components", "ridge")
_SCORING = ("classifier", "distance", "outside")


def prior_of(settings: Settings) -> Prior:
    """Return the descriptor's prior. Its cosine was measured with the default chain alone."""
    prior = Prior(*settings.describer.traits.strangers)
    usual = all(getattr(settings, name) == getattr(Settings, name) for name in _SHAPING + _SCORING)
    return prior if usual or settings.describer.traits.weights else replace(prior, cosine=None)


def pair_line(descriptor: Descriptor, false_accept: float) -> float:
    """Return the likeness between two single photos that this share of strangers reach."""
    known = descriptor.traits.strangers
    return known.stranger + known.slope * math.log(0.01 / false_accept)
