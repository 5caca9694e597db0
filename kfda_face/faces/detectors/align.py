"""Refine a face's shift, scale and rotation against a fixed average face.

Faces are compared as Gabor energy, which lighting hardly changes. The average is that of the
ORL faces (AT&T Laboratories Cambridge), made by datasets/make_average_face.py.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from kfda_face.base.arrays import Floats
from kfda_face.faces import gabor_energy as gabor
from kfda_face.faces.face import Pose
from kfda_face.faces.geometry import Patch

AVERAGE_FACE = Path(__file__).with_name("average_face.npy")
EXTENT = (gabor.WIDTH / gabor.HEIGHT, 1.0)
STEPS = 7
LONGEST_STEP = 0.12
SETTLED = 0.008
BAND_WEIGHTS = (1.0, 1.0, 0.5, 0.1)  # Long waves see the hair and the background.
SPREAD = 0.3


def view(patch: Patch, pose: Pose) -> Floats:
    """Return the Gabor energy of the face at this pose, as `gabor.SHAPE`."""
    return gabor.gabor_energy(np.asarray(patch.cut(pose, EXTENT, (gabor.WIDTH, gabor.HEIGHT))))


@dataclass(frozen=True, eq=False)
class Aligner:
    """Gauss-Newton on view(pose) = gain (t + J error), weighted towards the middle of the face."""

    weights: Floats  # (d,)
    template: Floats  # (d,) weighted t, of unit length
    solver: Floats  # (5, d) from a weighted view to [gain, gain error]

    @classmethod
    def from_average(cls, average: Floats) -> Aligner:
        """Take t and its derivatives by the four arguments of `Pose.moved`: (5, *gabor.SHAPE)."""
        y, x = (np.linspace(-0.5, 0.5, cells) for cells in gabor.SHAPE[2:])
        near = np.exp(-0.5 * (np.square(y / 1.15)[:, None] + np.square(x * EXTENT[0])) / SPREAD**2)
        weights = np.broadcast_to(np.reshape(BAND_WEIGHTS, (-1, 1, 1, 1)) * near, gabor.SHAPE)
        weights = np.sqrt(weights).ravel().astype(np.float32)
        model = average.reshape(5, -1) * weights
        solver = np.linalg.solve(model @ model.T, model)
        return cls(weights, model[0] / np.linalg.norm(model[0]), solver)

    def align(self, patch: Patch, pose: Pose) -> tuple[Pose, float]:
        """Return the refined pose, and the face's correlation with the average there."""
        for _ in range(STEPS):
            seen = view(patch, pose).ravel() * self.weights
            gain, *error = (self.solver @ seen).tolist()
            step = np.clip(np.divide(error, -max(gain, 0.3)), -LONGEST_STEP, LONGEST_STEP)
            pose = pose.moved(*step.tolist())
            if np.abs(step).max() < SETTLED:
                break
        return pose, float(seen @ self.template / (np.linalg.norm(seen) + 1e-12))


@cache
def aligner() -> Aligner:
    """Return the aligner for the average face that ships with the package."""
    return Aligner.from_average(np.load(AVERAGE_FACE).astype(np.float32))
