"""The table of methods by training size, pairs, the comparison's level, and tuning."""

import json
import time
from pathlib import Path

import numpy as np

from benchmarks.measure import KFDA, heading, link, medians, row, run
from benchmarks.peers import pipeline, pixels
from benchmarks.simulation import simulated

METHODS = ("thesis", "eigenfaces", "fisherfaces", "kpca", "kfd", "ckfd", "gabor")
SIZES, SPLITS = range(2, 9), 20


def peers(count, people):
    """Return scikit-learn's thesis, eigenfaces, fisherfaces and kpca."""
    from sklearn.decomposition import PCA, KernelPCA
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.pipeline import make_pipeline

    nearest = KNeighborsClassifier(1)
    return (
        pipeline(),
        make_pipeline(PCA(), nearest),
        make_pipeline(PCA(count - people), LinearDiscriminantAnalysis(), nearest),
        make_pipeline(KernelPCA(kernel="poly", degree=2, gamma=1, coef0=1), nearest),
    )


def grid(data, scratch):
    """Time the whole command beside scikit-learn's fits alone."""
    from sklearn.model_selection import StratifiedShuffleSplit, cross_val_score

    plan = [*(f"--config={method}" for method in METHODS), "--protocol=random:2..8"]
    command = (KFDA, "evaluate", data / "orl", *plan, f"--repeats={SPLITS}")
    table, report = medians([command, (*command, "--report", scratch / "report")], 3)
    paths = sorted(data.glob("orl/*/*.pgm"))
    rows, labels = pixels(paths), [path.parent.name for path in paths]
    started = time.perf_counter()
    for size in SIZES:
        splits = StratifiedShuffleSplit(SPLITS, train_size=40 * size, random_state=0)
        for peer in peers(40 * size, 40):
            cross_val_score(peer, rows, labels, cv=splits)
    theirs = time.perf_counter() - started
    heading("Methods by training size", "Task", "kfda, 7 methods", "scikit-learn, 4", "Ratio")
    for task, ours in (("The table", table.seconds), ("With the plot and LaTeX", report.seconds)):
        row(task, f"{ours:.2f} s", f"{theirs:.0f} s", f"{theirs / ours:.0f}x")


def write_pairs(path, counts, folds, each, disjoint, seed=0):
    """Draw pairs as LFW lists them. disjoint: whether each person is in one fold only."""
    random, lines = np.random.default_rng(seed), [(folds, each)]
    for fold in range(folds):
        names = list(counts)[fold::folds] if disjoint else list(counts)
        for name in random.choice(names, each):
            lines.append((name, *random.choice(counts[name], 2, replace=False) + 1))
        for first, second in (random.choice(names, 2, replace=False) for _ in range(each)):
            numbers = [random.integers(counts[name]) + 1 for name in (first, second)]
            lines.append((first, numbers[0], second, numbers[1]))
    Path(path).write_text("".join("\t".join(map(str, line)) + "\n" for line in lines))


def pairs(data, scratch):
    """Verify 6,000 pairs from lfw62, and again with the photos dealt out at random."""
    paths = sorted(data.glob("lfw62/*/*.jpg"))
    for path, other in zip(paths, np.random.default_rng(0).permutation(paths), strict=True):
        link(other, scratch / "shuffled" / path.parent.name / path.name)
    heading("Pairs", "Photos", "People in several folds", "Accuracy", "EER", "Time")
    for folder, disjoint in (
        (data / "lfw62", True),
        (data / "lfw62", False),
        (scratch / "shuffled", False),
    ):
        write_pairs(scratch / "pairs.txt", {p.parent.name: 20 for p in paths}, 10, 300, disjoint)
        done = run(
            KFDA, "evaluate", folder, f"--protocol=pairs:{scratch}/pairs.txt", "--format=json"
        )
        (record,) = json.loads(done.output)
        accuracy = f"{100 * record['accuracy']:.2f} ± {100 * record['accuracy_std']:.2f}%"
        eer = f"{100 * record['equal_error_rate']:.2f}%"
        row(folder.name, "no" if disjoint else "yes", accuracy, eer, f"{done.seconds:.1f} s")


def level(runs=1000):
    """Count how often each test finds a difference at 5%, when there is none and when there is."""
    tests = "t over people", "t over splits", "Corrected t over splits"
    heading("The comparison", "People x photos", "K", "Splits", "Mean lead", *tests)
    for name, counts, trained, rounds, lead in (
        ("40 x 10", [10] * 40, 3, 10, 0),
        ("40 x 10", [10] * 40, 8, 20, 0),
        ("40 x 10", [10] * 40, 5, 1, 0),
        ("15 x 11", [11] * 15, 3, 50, 0),
        ("5 x 20", [20] * 5, 2, 10, 0),
        ("38 x 64", [64] * 38, 3, 10, 0),
        ("30 x 4 to 120", [3 + 117 // n for n in range(1, 31)], 2, 10, 0),
        ("40 x 10", [10] * 40, 3, 10, 0.3),
        ("38 x 64", [64] * 38, 3, 10, 0.3),
    ):
        ours, older = zip(*simulated(counts, trained, lead, runs, rounds), strict=True)
        rates = np.mean(np.column_stack([[c.p_value for c in ours], older]) < 0.05, axis=0)
        cells = [f"{100 * rate:.1f}%" for rate in rates[: 3 if rounds > 1 else 1]]
        mean = f"{100 * np.mean([c.difference for c in ours]):.1f} points" if lead else "none"
        row(name, trained, rounds, mean, *cells, *[""] * (3 - len(cells)))


def tuning(data, scratch):
    """Time `tune` on 3,000 made-up photos."""
    from benchmarks.scale import write_set

    faces = write_set(data, scratch / "large", [10] * 300)
    done = run(KFDA, "tune", faces, "--output", scratch / "tuned.toml")
    heading("Tuning", "Photos", "Time", "Memory")
    row("300 people x 10", f"{done.seconds:.1f} s", f"{done.mib:.0f} MiB")


def main(data, scratch):
    """Run each part."""
    grid(data, scratch)
    if (data / "lfw62").is_dir():
        pairs(data, scratch)
    level()
    tuning(data, scratch)
