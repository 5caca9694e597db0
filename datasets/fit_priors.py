"""Fit SFace's population and prior, and write them into the package.

    python datasets/fit_priors.py DATA

DATA holds `utkface` and `lfw-strangers`. Only half of each is used, so that the benchmarks can
report on the other half. No age, sex or origin is read.
"""

import json
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter

sys.path.insert(0, str(Path(__file__).parent.parent))
from benchmarks.portraits import describe, is_fitted_on
from kfda_face.core.open_set.fitting import fit_prior
from kfda_face.faces.descriptors.priors import FOLDER

NUMBERS = ("distance", "tail", "near_duplicate", "least_similarity", "same_person")


def degraded(path, number):
    """Return a grey copy, as in an old print, or a blurred one: these are kinds of face too."""
    with Image.open(path) as image:
        if number % 2:
            return image.convert("L")
        return image.convert("RGB").filter(ImageFilter.GaussianBlur(2 + number // 2 % 6))


def main(data):
    """Describe each photo, and a degraded copy of every second one."""
    folders = (data / "utkface", data / "lfw-strangers")
    paths = [path for folder in folders for path in sorted(folder.glob("*.jpg"))]
    paths = list(filter(is_fitted_on, paths))
    copies = (degraded(path, number) for number, path in enumerate(paths[::2]))
    faces = [*describe(paths), *describe(copies)]
    people = [*range(len(paths)), *range(0, len(paths), 2)]
    found = [row for row, face in enumerate(faces) if face]
    prior = fit_prior(np.array([faces[row].vector for row in found]), np.array(people)[found])

    numbers = {name: float(f"{getattr(prior, name):.3g}") for name in NUMBERS}
    (FOLDER / "sface.json").write_text(json.dumps(numbers, indent=2) + "\n")
    np.save(FOLDER / "sface.npy", prior.population.centres.astype(np.float16))
    print(f"{len(found):,} faces, {len(prior.population.centres)} centres, {numbers}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
