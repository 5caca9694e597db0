"""The estimator and the Python API beside scikit-learn's KernelPCA and LDA, in one process."""

import time
from functools import partial

import numpy as np
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import (
    LeaveOneOut,
    RepeatedStratifiedKFold,
    StratifiedShuffleSplit,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import kfda_face
from benchmarks.measure import heading, row, timed
from benchmarks.peers import pipeline, pixels
from kfda_face.estimator import KernelFisherDiscriminant


def load(paths):
    """Return 48x56 pixels and folder names."""
    paths = sorted(paths)
    return pixels(paths), np.array([path.parent.name for path in paths])


def rested(function, rounds):
    """Time a call once the BLAS threads that the last one left spinning have gone to sleep."""
    time.sleep(0.3)
    return timed(function, rounds)


def compare(task, ours, theirs, rounds=5):
    """Print one row."""
    mine, peer = (rested(function, rounds) for function in (ours, theirs))
    row(task, f"{mine:.3g} s", f"{peer:.3g} s", f"{peer / mine:.1f}x")


def accuracy(shuffles=10):
    """Score the default beside LDA and SVC, on scaled features, over several 5-fold splits."""
    heading("The estimator's accuracy", "Data", "kfda", "LDA", "SVC")
    for load_set in (load_wine, load_iris, load_breast_cancer, load_digits):
        folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=shuffles, random_state=0)
        scores = (
            cross_val_score(
                make_pipeline(StandardScaler(), model), *load_set(return_X_y=True), cv=folds
            )
            for model in (KernelFisherDiscriminant(), LinearDiscriminantAnalysis(), SVC())
        )
        name = load_set.__name__.removeprefix("load_").replace("_", " ")
        row(name, *(f"{100 * own.mean():.1f}% ({100 * own[:5].mean():.1f})" for own in scores))


def speed(data):
    """Time fitting and predicting, and return the ORL faces."""
    orl, yale = load(data.glob("orl/*/*.pgm")), load(data.glob("CroppedYale/*/*E[+-]??.pgm"))
    sets = {"wine": load_wine(return_X_y=True), "ORL": orl}
    sets |= {"digits": load_digits(return_X_y=True), "Yale B": yale}
    heading("In one process", "Task", "kfda", "scikit-learn", "Ratio")
    for name, (rows, labels) in sets.items():
        both = KernelFisherDiscriminant(), pipeline()
        compare(f"Fit {name} ({len(rows):,})", *(partial(m.fit, rows, labels) for m in both))
        compare(f"Predict {name}", *(partial(model.predict, rows) for model in both), rounds=11)
    return orl


def main(data, scratch):
    """Time fitting, predicting and cross-validation, and score some classic sets."""
    orl = speed(data)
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
    accuracy()
