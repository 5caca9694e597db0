"""Each descriptor's prior, as `datasets/fit_priors.py` wrote it."""

import json
from functools import cache
from pathlib import Path

import numpy as np

from kfda_face.core.open_set.population import Population
from kfda_face.core.open_set.prior import Prior

FOLDER = Path(__file__).parent


@cache
def prior_of(name: str) -> Prior:
    """Return a descriptor's numbers, with its population if it has one."""
    numbers = json.loads((FOLDER / f"{name}.json").read_bytes())
    centres = FOLDER / f"{name}.npy"
    population = Population(np.load(centres).astype(np.float32)) if centres.exists() else None
    return Prior(**numbers, population=population)
