"""Fit each descriptor's prior, and SFace's population, and write them into the package.

    python datasets/fit_priors.py DATA [DESCRIPTOR...]

For SFace, only half of `utkface` and `lfw-strangers` is used, so that the benchmarks can report
on the other half. No age, sex or origin is read.
"""

import json
import math
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter

sys.path.insert(0, str(Path(__file__).parent.parent))
from benchmarks.galleries import read
from benchmarks.portraits import describe, is_fitted_on
from datasets.ridge_priors import LabelledSet, fit_ridge_prior
from kfda_face.core.open_set.fitting import fit_prior
from kfda_face.core.open_set.prior import Prior
from kfda_face.faces.descriptors.priors import FOLDER

NUMBERS = ("distance", "tail", "near_duplicate", "least_similarity", "same_person")
STUDIO = ("orl", "yalefaces", "CroppedYale")
RIDGE_SETS = {"gabor": ("gabor", STUDIO), "pixels": ("thesis", STUDIO), "dlib": ("dlib", ["lfw62"])}
"""The config and the data sets that each descriptor with no population is fitted on."""
RIDGE_NUMBERS = (*NUMBERS, "width", "decay", "crowded", "own_ratio")
STARTS = {
    "gabor": Prior(0.2, 0.09, 0.07, 0.35, 0.68, width=0.435, decay=0.4, crowded=1.3, own_ratio=2),
    "pixels": Prior(0.12, 0.2, 0.005, 0.5, 0.85, width=0.3, decay=0.4, crowded=1.15, own_ratio=2),
    "dlib": Prior(0.083, 0.06, 0.01, 0.88, 0.93, width=0.144, decay=0.3, crowded=1.1),
}
"""Where the search starts. What `fit_ridge_prior` leaves alone was chosen on the benchmarks."""


def degraded(path, number):
    """Return a grey copy, as in an old print, or a blurred one: these are kinds of face too."""
    with Image.open(path) as image:
        if number % 2:
            return image.convert("L")
        return image.convert("RGB").filter(ImageFilter.GaussianBlur(2 + number // 2 % 6))


def fit_sface(data):
    """Describe each photo, and a degraded copy of every second one."""
    folders = (data / "utkface", data / "lfw-strangers")
    paths = [path for folder in folders for path in sorted(folder.glob("*.jpg"))]
    paths = list(filter(is_fitted_on, paths))
    copies = (degraded(path, number) for number, path in enumerate(paths[::2]))
    faces = [*describe(paths), *describe(copies)]
    people = [*range(len(paths)), *range(0, len(paths), 2)]
    found = [row for row, face in enumerate(faces) if face]
    prior = fit_prior(np.array([faces[row].vector for row in found]), np.array(people)[found])

    np.save(FOLDER / "sface.npy", prior.population.centres.astype(np.float16))
    write("sface", prior, NUMBERS)


def fit_ridge(data, descriptor):
    """Fit a descriptor that has no population."""
    config, names = RIDGE_SETS[descriptor]
    described = [read(data, name, config) for name in names]
    mirror = described[0].setup.settings.describer.traits.mirror
    sets = [LabelledSet(faces.people, mirror) for faces in described]
    write(descriptor, fit_ridge_prior(sets, STARTS[descriptor]), RIDGE_NUMBERS)


def write(descriptor, prior, names):
    """Store these numbers of a prior, to three digits."""
    values = {name: getattr(prior, name) for name in names}
    numbers = {name: float(f"{value:.3g}") for name, value in values.items() if value < math.inf}
    (FOLDER / f"{descriptor}.json").write_text(json.dumps(numbers, indent=2) + "\n")
    print(descriptor, numbers, flush=True)


if __name__ == "__main__":
    for wanted in sys.argv[2:] or ["sface", *RIDGE_SETS]:
        if wanted == "sface":
            fit_sface(Path(sys.argv[1]))
        else:
            fit_ridge(Path(sys.argv[1]), wanted)
