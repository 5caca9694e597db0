"""The threshold between a person and strangers. docs/strangers.md explains it.

The chain says who a probe is most like. The threshold says whether it is that person, from the
vectors alone, so no setting of the chain can move it. A rule gives each probe a chance, the share
of strangers who would do as well, and the probe is accepted if

    chance <= calibration * false_accept
"""

import numpy as np

from kfda_face.base.arrays import Floats, Indices, Mask, Vectors
from kfda_face.core.open_set.kernel_ridge import KernelRidge
from kfda_face.core.open_set.prior import Prior
from kfda_face.core.open_set.similarity import Similarities
from kfda_face.core.open_set.templates import Templates

WIDEST_MARGIN = 30


class Threshold:
    """Judges probes against a gallery.

    vectors: (n, d). labels: (n,) from 0, or -1 for rows that are not in the gallery.
    between: the similarities among all the vectors, if they are at hand.
    calibration: the factor on the rate that held-out strangers call for.
    """

    def __init__(
        self,
        prior: Prior,
        vectors: Vectors,
        labels: Indices,
        mirror: bool,
        between: Similarities | None = None,
        calibration: float = 1.0,
    ) -> None:
        self._calibration = calibration
        self.rule: Templates | KernelRidge
        if prior.population:
            self.rule = Templates(prior, prior.population, vectors, labels)
        else:
            self.rule = KernelRidge(prior, vectors, labels, mirror, between)

    def margins(self, probes: Vectors, people: Indices, false_accept: float | Floats) -> Floats:
        """Return the powers of ten by which each probe (p, d) passes as the person given for it."""
        ratios = self.rule.chances(probes, people) / (self._calibration * false_accept)
        return np.asarray(-np.log10(ratios.clip(10.0**-WIDEST_MARGIN, 10.0**WIDEST_MARGIN)))

    def accepts(self, probes: Vectors, people: Indices, false_accept: float) -> Mask:
        """Say whether each probe (p, d) is the person given for it."""
        return self.margins(probes, people, false_accept) >= 0
