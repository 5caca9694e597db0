"""Make the alignment template that ships with the package: make_average_face.py ORL_DIR.

It is the mean Gabor energy of the ORL faces (AT&T Laboratories Cambridge) and their mirror
images, with its derivatives by shift, scale and rotation. Changing it changes every descriptor
cut from a whole photo, and so needs a new model format version.
"""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from kfda_face.faces.detectors.align import AVERAGE_FACE, Aligner, view
from kfda_face.faces.face import Pose
from kfda_face.faces.geometry import Patch

START = Pose(46, 62.5, 84)  # Where the cascade puts the average ORL face.
DIFFERENCES = np.diag([0.06, 0.06, 0.12, 0.12])
ROUNDS = 3


def average(patches: list[Patch], poses: list[Pose]) -> np.ndarray:
    """Return the mean view and its four central differences."""

    def mean_view(move: np.ndarray) -> np.ndarray:
        views = [view(patch, pose.moved(*move)) for patch, pose in zip(patches, poses, strict=True)]
        return np.mean(views, axis=0)

    slopes = [(mean_view(move) - mean_view(-move)) / (2 * move.sum()) for move in DIFFERENCES]
    return np.array([mean_view(np.zeros(4)), *slopes], np.float32)


def main() -> None:
    """Average the faces, align them to that, and average again."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("orl_dir", type=Path)
    faces = [
        Image.open(path).copy() for path in sorted(parser.parse_args().orl_dir.glob("*/*.pgm"))
    ]
    patches = [Patch(face, START) for face in faces + [ImageOps.mirror(face) for face in faces]]
    poses = [START] * len(patches)
    for _ in range(ROUNDS):
        aligner = Aligner.from_average(average(patches, poses))
        aligned = np.array([aligner.align(patch, START)[0] for patch in patches])
        poses = [Pose(*pose) for pose in aligned - aligned.mean(axis=0) + START]  # No drift.
    np.save(AVERAGE_FACE, average(patches, poses).astype(np.float16))
    print(f"Wrote {AVERAGE_FACE} from {len(faces)} faces.")


if __name__ == "__main__":
    main()
