"""The common kinds of face, so that two faces get no credit for being of one kind.

A network puts all infants, say, in one small region, where any two are as alike as two photos of
one adult. What tells them apart is how each differs from the usual face of that region.
"""

from dataclasses import dataclass

import numpy as np

from kfda_face.base.arrays import Floats, blocks, squared_lengths

SHARPNESS = 10
"""How quickly a centre's weight falls with its distance from a face."""
SHARE = 0.92
"""How much of the usual face is taken away. Being of one kind is still some evidence."""
AT_ONCE = 8192


@dataclass(frozen=True, eq=False)
class Population:
    """Means of many people's unit vectors: (k, d). They carry no labels of any sort."""

    centres: Floats

    def residuals(self, faces: Floats) -> Floats:
        """Return what is peculiar to each unit vector x: (n, d) -> (n, d).

        That is x - SHARE sum_j w_j c_j, with w = softmax(-SHARPNESS |x - c_j|^2 / 2). It is not
        scaled to unit length, since a face that lies near a centre says little of who it is.
        """
        offsets = squared_lengths(self.centres) / 2
        residuals = faces.copy()
        for part in blocks(len(faces), AT_ONCE):
            weights = np.exp(SHARPNESS * (faces[part] @ self.centres.T - offsets))
            weights *= SHARE / weights.sum(axis=1, keepdims=True)
            residuals[part] -= weights @ self.centres
        return residuals
