"""Saving, fitting and obeying 30,000 answers on 200 people, among 100,000 indexed files."""

import os
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.album import LARGE, LIST_AND_STAT
from benchmarks.measure import KFDA, heading, medians, row, timed
from kfda_face.album.index.scans import Index
from kfda_face.base.workers import Workers
from kfda_face.faces.face import Box, Detection, Face, Pose, Scan
from kfda_face.faces.scanning import PhotoScanner
from kfda_face.gallery.answers.answer import answer_about
from kfda_face.gallery.changes import refit
from kfda_face.gallery.storage.live import LiveModel
from kfda_face.media.sources import sources_of

PEOPLE, FEW, MANY, GROUP = 200, 1000, 30_000, 5000


def indexed_album(scratch):
    """Index stand-in files as if each held one face of a made-up person, and return the scans."""
    random = np.random.default_rng(0)
    centres = random.normal(0, 128**-0.5, (PEOPLE, 128))
    noise = random.normal(0, random.uniform(0.035, 0.085, (LARGE, 1)), (LARGE, 128))
    vectors = centres[np.arange(LARGE) % PEOPLE] + noise
    vectors = np.float32(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
    places = random.integers(0, 2500, (LARGE, 2)).tolist()
    fingerprints = random.integers(0, 256, (LARGE, 64), np.uint8)

    class StandIn(PhotoScanner):
        def __call__(self, source):
            number = number_of(source.file)
            left, top = places[number]
            found = Detection(Box(left, top, 400, 400), Pose(left + 200, top + 200, 400))
            face = Face(vectors[number], found, quality=12.0)
            fingerprint = fingerprints[number].tobytes()
            return Scan(
                source.file, (face,), (4000, 3000), fingerprint=fingerprint, embeds_tags=False
            )

    folder = scratch / "large"
    for number in range(0 if folder.exists() else LARGE):
        os.makedirs(folder / str(number // 200), exist_ok=True)
        (folder / str(number // 200) / f"IMG_{number}.jpg").write_text(str(number))
    descriptor = LiveModel(scratch / "none").current().settings.describer
    with Index(str(scratch / "large.index"), StandIn(descriptor)) as index:
        return [scan for _, scan in index.scans(list(sources_of(folder)), Workers(1))]


def number_of(file):
    """Return the number in a stand-in's name."""
    return int(Path(file).stem.removeprefix("IMG_"))


def give(live, scans):
    """Name these faces truthfully, and return the seconds until that is acknowledged."""
    names = [f"person-{number_of(scan.file) % PEOPLE:03}" for scan in scans]
    started = time.perf_counter()
    pairs = zip(scans, names, strict=True)
    live.give([answer_about(scan, scan.faces[0], "is", name) for scan, name in pairs])
    return time.perf_counter() - started


def pending_after_refit(path):
    """Fit the model, in another process."""
    return refit(path).pending


def saving(live, scans):
    """Time answers, with and without a fit under way."""
    heading(f"With {MANY:,} answers on {PEOPLE} people", "", "Median", "Longest")

    def report(label, seconds):
        row(label, f"{statistics.median(seconds):.3f} s", f"{max(seconds):.3f} s")

    spare = iter(scans[MANY + GROUP :])
    report("One answer", [give(live, [next(spare)]) for _ in range(50)])
    during = []
    with ProcessPoolExecutor(1) as pool:
        fit = pool.submit(pending_after_refit, live.path)
        while not fit.done():
            time.sleep(0.2)
            during.append(give(live, [next(spare)]))
    report("One answer, while another process fits", during)
    report(f"{GROUP:,} answers at once", [give(live, scans[MANY : MANY + GROUP])])
    report("The fit", [timed(lambda: refit(live.path), rounds=1)])


def main(_data, scratch):
    """Print the tables."""
    scans = indexed_album(scratch)
    for count in (FEW, MANY):
        live = LiveModel(scratch / f"{count}.kfda")
        give(live, scans[:count])
        refit(live.path)
    saving(live, scans)
    query = (KFDA, "identify", scratch / "large", "--index", scratch / "large.index")
    queries = [(*query, "--format", "paths", "--model", scratch / f"{n}.kfda") for n in (FEW, MANY)]
    listing, *runs = medians(
        [(sys.executable, "-c", LIST_AND_STAT, scratch / "large"), *queries], 3
    )
    heading(f"Naming everybody in {LARGE:,} indexed files", "Answers", "Time", "Over listing")
    for count, done in zip((FEW, MANY + GROUP), runs, strict=True):
        row(f"{count:,}", f"{done.seconds:.1f} s", f"{done.seconds / listing.seconds:.1f}x")
