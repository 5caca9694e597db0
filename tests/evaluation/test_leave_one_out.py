"""The shortcut for leaving one out, against a whole fit for each probe."""

import numpy as np
import pytest

import kfda_face
from kfda_face.evaluation.running import leave_one_out


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"distance": "euclidean"},
        {"distance": "euclidean", "outside": False, "ridge": 1.0},
        {"kernel": "linear"},
        {"kernel": "gaussian", "gamma": 0.01},
    ],
)
@pytest.mark.parametrize("length", [4, 400])
def test_the_shortcut_scores_as_a_fit_for_each_probe_does(settings, length, monkeypatch):
    random = np.random.default_rng(0)
    labels = np.repeat(range(7), [1, 2, 3, 5, 8, 9, 12])
    rows = random.normal(size=(7, length))[labels] + random.normal(size=(40, length))
    rows *= random.uniform(9.8, 10.2, (40, 1)) / np.linalg.norm(rows, axis=1, keepdims=True)
    rows[-1] = rows[-2]  # These leave together, and so need a whole fit.
    np.savez("set.npz", x=rows, y=labels)
    (quick,) = kfda_face.evaluate("set.npz", protocol="loo", **settings)
    folds = [quick.scanned.fold(split) for split in quick.splits]
    assert len(leave_one_out.quick_outcomes(rows, folds, quick.settings)) == len(folds) - 2
    monkeypatch.setattr(leave_one_out, "FEWEST_FOLDS", 1000)
    (slow,) = kfda_face.evaluate("set.npz", protocol="loo", **settings)
    assert quick.scores.matrix == pytest.approx(slow.scores.matrix, abs=1e-6)
