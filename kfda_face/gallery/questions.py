"""Which faces are worth asking the user about, the most useful first."""

from collections.abc import Sequence

import numpy as np

from kfda_face.base.arrays import Indices
from kfda_face.faces.face import Face
from kfda_face.gallery.judging import Judge
from kfda_face.gallery.verdicts import NOBODY, Verdicts


def questions(judge: Judge, faces: Sequence[Face], verdicts: Verdicts) -> Indices:
    """Return the positions of the unsure faces. Ask whether each is its `verdicts.candidates`."""
    open_faces = np.flatnonzero(~verdicts.settled & (verdicts.candidates != NOBODY))
    return open_faces[np.argsort(np.abs(verdicts.margins[open_faces]), kind="stable")]
