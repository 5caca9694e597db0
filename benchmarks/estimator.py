"""The estimator and the Python API beside scikit-learn's KernelPCA and LDA, in one process."""

from functools import partial

import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import (
    LeaveOneOut,
    StratifiedKFold,
    StratifiedShuffleSplit,
    cross_val_score,
)

import kfda_face
from benchmarks.measure import heading, row, timed
from benchmarks.peers import pipeline, pixels
from kfda_face.estimator import KernelFisherDiscriminant


def load(paths):
    """Return 48x56 pixels and folder names."""
    paths = sorted(paths)
    return pixels(paths), np.array([path.parent.name for path in paths])


def compare(task, ours, theirs, rounds=5):
    """Print one row."""
    mine, peer = timed(ours, rounds), timed(theirs, rounds)
    row(task, f"{mine:.3g} s", f"{peer:.3g} s", f"{peer / mine:.1f}x")


def main(data, scratch):
    """Time fitting, predicting and cross-validation, and score the digits."""
    orl, yale = load(data.glob("orl/*/*.pgm")), load(data.glob("CroppedYale/*/*E[+-]??.pgm"))
    digits = load_digits(return_X_y=True)
    heading("In one process", "Task", "kfda", "scikit-learn", "Ratio")
    for name, (rows, labels) in (("ORL", orl), ("digits", digits), ("Yale B", yale)):
        both = KernelFisherDiscriminant(), pipeline()
        compare(
            f"Fit {name} ({len(rows):,})", *(partial(model.fit, rows, labels) for model in both)
        )
        compare(f"Predict {name}", *(partial(model.predict, rows) for model in both))
    for task, protocol, repeats, splitter in (
        (
            "ORL, 50 random splits",
            "random:5",
            50,
            StratifiedShuffleSplit(50, test_size=0.5, random_state=0),
        ),
        ("ORL, leave one out", "loo", None, LeaveOneOut()),
    ):
        theirs = timed(
            partial(cross_val_score, pipeline(), *orl, cv=splitter), 1 if protocol == "loo" else 3
        )
        for config in ("thesis", "gabor"):
            mine = timed(
                partial(
                    kfda_face.evaluate, data / "orl", config, protocol=protocol, repeats=repeats
                )
            )
            row(
                f"{task}, `evaluate` with {config}",
                f"{mine:.3g} s",
                f"{theirs:.3g} s",
                f"{theirs / mine:.1f}x",
            )
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    scores = (
        cross_val_score(m, *digits, cv=folds).mean()
        for m in (KernelFisherDiscriminant(), pipeline())
    )
    row("Accuracy on digits, 5 folds", *(f"{100 * score:.1f}%" for score in scores), "")
