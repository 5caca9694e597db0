"""Large galleries and long batches, made by warping the faces at hand."""

import json

import numpy as np
from joblib import Parallel, delayed
from PIL import Image
from scipy.linalg import cholesky

from benchmarks.measure import KFDA, heading, row, run, timed

SIZE = (92, 112)


def warped(image, random, strength):
    """Move the corners by about `strength` of the size."""
    corners = np.array([[0, 0], [0, 1], [1, 1], [1, 0]]) + random.normal(0, strength, (4, 2))
    quad = (corners * image.size).ravel().tolist()
    return image.transform(
        SIZE, Image.Transform.QUAD, quad, Image.Resampling.BILINEAR, fillcolor=60
    )


def write_person(folder, count, faces, seed):
    """Make up a person as a blend of two warped faces, and write jittered photos of them."""
    random = np.random.default_rng(seed)
    base = Image.blend(*(warped(Image.open(p), random, 0.05) for p in random.choice(faces, 2)), 0.5)
    folder.mkdir(parents=True)
    for number in range(count):
        warped(base, random, 0.025).save(folder / f"{number}.pgm")


def write_set(data, folder, counts):
    """Write a person for each count."""
    faces = sorted(data.glob("orl/*/*.pgm"))
    jobs = (delayed(write_person)(folder / f"p{i}", n, faces, i) for i, n in enumerate(counts))
    Parallel(-1)(jobs)
    return folder


def gram_and_cholesky(count, length=7168):
    """Return the seconds for the least work that an exact fit must do."""
    rows = np.random.default_rng(0).standard_normal((count, length), np.float32)

    def work():
        gram = rows @ rows.T
        gram.flat[:: count + 1] += length
        cholesky(gram.T, lower=True, overwrite_a=True, check_finite=False)

    return timed(work, 1)


def report(task, *command):
    """Run a kfda command and print its row."""
    done = run(KFDA, *command, allowed=(0, 1) if command[0] == "verify" else (0,))
    row(task, f"{done.seconds:.1f} s", f"{done.mib:,.0f} MiB")


def main(data, scratch):
    """Train at scale, identify long batches, and measure what the approximation loses."""
    model = ("--model", scratch / "big.kfda")
    train = ("--find-faces", "never", "--force", *model)
    heading("Scale", "Task", "Time", "Peak memory")
    row("One float32 Gram matrix and Cholesky, 13,000", f"{gram_and_cholesky(13_000):.1f} s", "")
    counts = [1] * 4040 + [2] * 760 + [4] * 600 + [10] * 249 + [50] * 51  # As in all of LFW.
    report(
        "Train, 13,000 photos of 5,700 people",
        "train",
        write_set(data, scratch / "13k", counts),
        *train,
    )
    report("Identify one against that", "identify", data / "orl/s1/1.pgm", *model)
    faces = write_set(data, scratch / "100k", [100] * 1000)
    for each in (25, 50, 100):
        left_out = [f"--exclude={number}.pgm" for number in range(each, 100)]
        report(f"Train, {each},000 photos of 1,000 people", "train", faces, *train, *left_out)
    report("Identify one against that", "identify", data / "orl/s1/1.pgm", *model)

    run(KFDA, "train", data / "orl", *train)
    for people in (20, 200):
        report(
            f"Identify {people * 100:,} against ORL",
            "identify",
            *(faces / f"p{i}" for i in range(people)),
            *model,
        )

    heading("Yale B, half for training", "Training", "Accuracy")
    for name, options in (
        ("Exact", ()),
        ("402 landmarks", ("--exact-limit", 1000, "--landmarks", 402)),
    ):
        (record,) = json.loads(
            run(KFDA, "evaluate", data / "CroppedYale", "--format", "json", *options).output
        )
        row(name, f"{100 * record['accuracy']:.2f}%")
